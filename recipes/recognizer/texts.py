"""What synthetic lines say: prose, terms, rare characters, numbers and codes."""

import random
import re
import string
import sysconfig
from pathlib import Path

import foreign

FULL_WIDTH, HALF_WIDTH = "，：；（）？！～￥", ",:;()?!~¥"
TO_HALF_WIDTH = str.maketrans(FULL_WIDTH, HALF_WIDTH)
PLAIN_LETTERS = {
    c: c - 0xFEE0 for r in ((0xFF10, 0xFF1A), (0xFF21, 0xFF3B), (0xFF41, 0xFF5B)) for c in range(*r)
}

# A row of dots is drawn for LEADER and labelled " ... ". Its dots lie closer than CTC's frames, so
# a label with all of them crowds out the page number.
LEADER = "\t"
ROW_OF_DOTS = re.compile(r" ?(?:(?:[.·] ?){8,}|(?:… ?){4,})")

# 9 = digit, A = capital, a = small letter, X = capital or digit, W = word, Z = Chinese term.
TEMPLATES = [
    "2099-19-29", "29/19/2099", "19/9/99", "1999.19.29", "2099年9月29日", "1999年19月9日", "19:59",
    "19:59:59", "9:59 \\AM", "9:59pm", "¥999.99", "￥9,999.99", "$99.99", "£9.99", "€999,99",
    "RM9.99", "9.99", "99.99", "0.00", "9.00", "99.90", "-9.99", "9,999,999", "99%", "9.9%", "9",
    "99", "999", "9999", "999999", "99999999", "1999999999", "99999919991929999X",
    "9999 9999 9999 9999", "(999) 999-9999", "0999-99999999", "400-999-9999", "+86 199 9999 9999",
    "No.9999999", "#9999", "AA99999999", "XXXXXXXX", "XXXXXXXXXXXXXXXXXX", "A-999", "AAA-9999-XX",
    "AAA", "AA", "A", "A.", "(a)", "(9)", "9.", "9.9.9", "9、Z", "（9）Z", "[99]", "v9.9.99",
    "199.199.9.99", "99kg", "999ml", "9.9mm", "99℃", "9×99", "9 x 9.99", "99元", "999.00元",
    "9.9折", "第99页", "99号", "Z：", "Z:", "Z：Z", "Z: 999", "Z：9999999", "□Z □Z", "Z/Z",
    "Z（Z）", "【Z】", "《Z》", "Z9999", "Z W", "W Z", "Z·Z", "W: 9.99", "W:", "W W", "W/W", "W-W",
    "W & W", "W's", "(W)", '"W"', "W_W", "W.W()", "W=99", "W@W.com", "W99@qq.com", "www.W.com",
    "https://W.org/W?W=99", "W.pdf", "*9999", "****9999", "9/9", "9+9=99", "W......99", "Z……99",
    "• W", "<W>", "{W}", "W;", "• Z", "● Z", "■ W W", "– W W", "W — W", "W – W", "Z——Z", "99–99",
    "-999", "W’s", "“W”", "‘W’", "'W'", "“Z”", "$ W -a", "# W --W", ">>> W", "/W/W/W.W", "~/.W",
    "I", "II", "III", "Il", "1l", "1000000", "0.000", "9900099", "1111", "00009999", "A0O9",
    "9.99 - 9.99", "9 < 9", "a = a + 9", "a(a, a)", "9.9 aaaa/A",
]  # fmt: skip
CELLS = [
    "9", "9", "9", "9", "1", "1", "0", "7", "99", "99", "11", "19", "999", "9.9", "9.99", "-9",
    "9%", "99%", "(9)", "9.", "A", "A", "a", "AA", "A9", "N/\\A", "9,999", "$9", "Z", "W",
]  # fmt: skip
BULLETS = [
    *"•••••–––—--*·●●○■□◆▶★✓√→①②③", "9.", "9.", "1.", "9)", "(9)", "a)", "(a)", "i.", "ii.",
    "iii.", "(i)", "(ii)", "I.", "II.", "III.", "IV.", "[9]", "9.9", "9.9.9",
]  # fmt: skip

# Share of each source on running lines, and on single words or signs.
MIXES = {
    "line": {
        "zh": 24,
        "zh_terms": 8,
        "rare": 11,
        "zh_hant": 4,
        "en": 20,
        "words": 7,
        "latin": 3,
        "template": 14,
        "ascii": 3,
        "symbols": 2,
        "code": 4,
        "mixed": 4,
        "item": 3.5,
        "contents": 2,
        "alike": 2,
        "foreign": 2,
    },
    "word": {
        "zh": 5,
        "zh_terms": 20,
        "rare": 7,
        "zh_hant": 1,
        "en": 10,
        "words": 52,
        "latin": 2,
        "template": 8,
        "ascii": 3,
        "alike": 1,
        "foreign": 1.2,
    },
    "cell": {"cell": 1},
}


def is_han(character: str) -> bool:
    return character >= "\u2e80" and character not in foreign.LETTERS


class TextSource:
    def __init__(self, corpus: Path, alphabet: list[str]) -> None:
        unknown = re.compile("[^\n" + re.escape("".join(alphabet)) + "]+")

        def read(name: str) -> str:
            text = (corpus / f"{name}.txt").read_text("utf-8").translate(PLAIN_LETTERS)
            return re.sub(" {2,}", " ", unknown.sub("", text))

        self.prose = {name: read(name) for name in ("zh", "zh_hant", "en", "latin")}
        self.terms, self.words = (read(name).split("\n")[:-1] for name in ("zh_terms", "en_words"))
        self.alike = [w for w in self.words[:30000] if re.search("^[il]|[il]{2}|f[fil]|rn", w)]
        sources = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-s]*.py"))
        lines = (
            " ".join(unknown.sub("", line).split())
            for file in sources
            for line in file.read_text("utf-8").split("\n")
        )
        self.code = [line for line in lines if len(line) > 5 and not re.search(r"(\W)\1{4}", line)]
        self.han = [c for c in alphabet[2:] if "\u3400" <= c <= "\u9fff"]
        self.symbols = [c for c in alphabet[2:] if not "\u3400" <= c <= "\u9fff"]

    def sample(self, mix: str, ems: float) -> str:
        """Text that is at least about `ems` wide where its source allows; the renderer cuts it."""
        kind = random.choices(list(MIXES[mix]), list(MIXES[mix].values()))[0]
        count = int(ems * 1.3) + 1
        if kind in ("zh", "zh_hant"):
            text = self.passage(kind, count + 4).replace("\n", "")
            return text.translate(TO_HALF_WIDTH) if random.random() < 0.08 else text
        if kind in ("en", "latin"):
            text = self.passage(kind, count * 2 + 24).replace("\n", " ").partition(" ")[2]
            return self.recase(text.partition(" ")[0] if mix == "word" else text, 0.14, 0.06)
        if kind == "cell":
            return self.fill(random.choice(CELLS))
        if kind == "item":
            return f"{self.fill(random.choice(BULLETS))} {self.phrase(count)}"
        if kind == "contents":
            title = self.fill(random.choice(["", "", "9 ", "9.9 ", "9.9.9 "]))
            title += self.phrase(random.randint(2, max(int(ems / 3), 2)))
            page = self.fill(random.choice(["9", "9", "1", "99", "99", "199", "iii", "iv", "9.99"]))
            return title * (random.random() < 0.9) + LEADER + page * (random.random() < 0.9)
        if kind == "alike":  # only the word, or the number, tells l from I from 1
            return " ".join(
                self.recase(random.choice(self.alike), 0.15, 0.4)
                if mix == "word" or random.random() < 0.7
                else self.fill(random.choice(["I", "I'll", "\\AI", "ID", "1", "11", "19", "1st"]))
                for _ in range(1 if mix == "word" else count // 2 + 1)
            )
        if kind == "foreign":
            return self.foreign(count)
        if kind == "code":
            return " ".join(random.choices(self.code, k=int(ems / 16) + 1))
        if kind == "mixed":  # Chinese around Latin words and numbers, set with or without spaces
            parts = []
            for _ in range(count // 4 + 1):
                parts.append(
                    "".join(c for c in self.passage("zh", random.randint(1, 7)) if is_han(c))
                )
                parts.append(
                    self.fill(random.choice(["W", "W", "AAA", "99", "9.99", "W 99", "W W"]))
                )
            return random.choice(["", " "]).join(parts[random.randrange(2) :])
        if kind == "rare":
            return "".join(random.choices(self.han, k=count))
        if kind == "ascii":
            pool = random.choice(
                [
                    string.ascii_letters,
                    string.ascii_uppercase + string.digits,
                    string.printable[:94],
                ]
            )
            return "".join(random.choices(pool + " " * (0 if mix == "word" else 6), k=count * 2))
        if kind == "symbols":
            return "".join(
                random.choice(self.symbols) + self.fill(random.choice("9ZWa")) for _ in range(count)
            )
        pieces = 1 if mix == "word" and random.random() < 0.9 else int(ems / 3) + 1
        if kind == "words":
            return self.recase(" ".join(self.word() for _ in range(pieces)), 0.45, 0.3)
        if kind == "zh_terms":
            return random.choice(["", " ", " ", "、", "，"]).join(
                random.choices(self.terms, k=pieces)
            )
        return " ".join(self.fill(template) for template in random.choices(TEMPLATES, k=pieces))

    def phrase(self, ems: int) -> str:
        """Chinese or English prose from the start of a word."""
        if random.random() < 0.4:
            return self.passage("zh", ems).replace("\n", "").lstrip("，。、；：）”")
        text = " ".join(self.passage("en", ems * 2 + 10).split()[1:-1]) or self.word()
        return text[0].upper() + text[1:]

    def foreign(self, count: int) -> str:
        """Words of another script, with the odd number, Latin word or kanji that is to be read."""
        if random.random() < 0.35:
            return "".join(
                "".join(filter(is_han, self.passage("zh_hant", random.randint(0, 3))))
                + foreign.letters(foreign.KANA, 1, 5)
                for _ in range(count // 3 + 1)
            )
        return " ".join(
            self.fill(random.choice(["W", "99", "1999"])) if random.random() < 0.1 else word
            for word in foreign.words(count // 2 + 1)
        )

    def passage(self, name: str, length: int) -> str:
        start = random.randrange(len(self.prose[name]) - length)
        return self.prose[name][start : start + length]

    def word(self) -> str:
        return self.words[int(len(self.words) * random.random() ** 3)]

    @staticmethod
    def recase(text: str, upper: float, title: float) -> str:
        draw = random.random()
        return (
            text.upper()
            if draw < upper
            else string.capwords(text)
            if draw < upper + title
            else text
        )

    def fill(self, template: str) -> str:
        def replace(match: re.Match[str]) -> str:
            token = match[0]
            if token == "W":
                return self.recase(self.word(), 0.25, 0.25)
            if token == "Z":
                return random.choice(self.terms)[:8]
            pools = {"9": string.digits, "A": string.ascii_uppercase, "a": string.ascii_lowercase}
            return (
                token[1]
                if len(token) == 2
                else random.choice(pools.get(token, pools["9"] * 2 + pools["A"]))
            )

        return re.sub(r"\\.|[9AaXWZ]", replace, template)
