"""Samples text from a corpus and from templates: prose, terms, rare characters and numbers."""

import random
import re
import string
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from inkread.core.characters import is_hanzi, is_hanzi_or_kana, is_kana, is_wide
from inkread.core.errors import InputError
from inkread.synthesis import amounts, foreign
from inkread.synthesis.random_values import chance, letters, scaled, weighted
from inkread.synthesis.templates import (
    BULLETS,
    CELLS,
    INSERTS,
    NOTATION,
    OPENERS,
    SCRIPTS,
    TEMPLATES,
)
from inkread.synthesis.texts import (
    BLANK,
    FULL_WIDTH,
    HALF_WIDTH,
    LEADER,
    LOWERED,
    RAISED,
    WHOLE_LINES,
    TextSampler,
    TextUnit,
)
from inkread.system.files import read_text

BUILT_IN = Path(__file__).with_name("corpus")
TO_HALF_WIDTH = str.maketrans(FULL_WIDTH, HALF_WIDTH)
TO_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
LOOK_ALIKE_MARKS = frozenset("'\"“”‘’–—「」『』（）()；;")
CLOSING_MARKS = "，。、；：！？”）》"
SPACED_MARK = re.compile(" ?([，。、；：！？（）《》]) ?")  # its glyph includes the space
POOLS = {
    "9": string.digits,
    "A": string.ascii_uppercase,
    "a": string.ascii_lowercase,
    "X": string.digits * 2 + string.ascii_uppercase,
    "ⁿ": RAISED[:10] + "¹²³",
    "ₙ": LOWERED + "₁₂₂₂₃₃₄",
    "Ⅹ": "ⅠⅡⅢⅣ" * 3 + "ⅤⅥⅦⅧⅨⅩⅪⅫ",
    "⑩": "①②③④⑤" * 2 + "".join(map(chr, range(ord("①"), ord("⑳") + 1))),
    "☐": "□□□☑☑☒",
}
TOKEN = re.compile(rf"\\.|[WZ{''.join(POOLS)}]")
LATIN_NOTATION = [each for each in NOTATION if "Z" not in each and not any(map(is_wide, each))]

# The weight of each source for text lines, and for single words or signs.
MIX: dict[str, tuple[float, float]] = {
    "zh": (20, 5), "zh_hant": (9, 1), "terms": (8, 20), "rare": (14, 8), "en": (17, 10),
    "latin": (6, 2), "words": (7, 56), "template": (11, 8), "ascii": (3, 3), "symbols": (2, 0),
    "code": (7, 0), "mixed": (4, 0), "item": (3.5, 0), "contents": (2, 0), "alike": (2, 1),
    "foreign": (2, 1.2), "ja": (4.5, 1), "pinyin": (1.5, 0.3), "notation": (9, 2),
    "annotated": (4, 0), "amount": (2.5, 0), "clauses": (3, 0), "marks": (12, 0),
    "scripts": (2, 0.3),
}  # fmt: skip
# People write common hanzi by hand, and so few of them in one set of prose that most are random.
NOTE_MIX: dict[str, float] = {
    "zh": 22, "zh_hant": 4, "terms": 13, "rare": 9, "common": 28, "en": 11, "words": 3,
    "template": 8, "amount": 3,
}  # fmt: skip
# A model soon memorizes the small built-in corpus, which also covers little of the alphabet.
BUILT_IN_MIX = MIX | {
    "zh": (12, 3), "zh_hant": (2, 1), "terms": (5, 10), "rare": (28, 20), "en": (12, 6),
    "words": (12, 45), "symbols": (5, 3), "code": (6, 0),
}  # fmt: skip


class CorpusSampler(TextSampler):
    def __init__(
        self,
        characters: str,
        unread: frozenset[str],
        corpus: Path | None,
        factors: Mapping[str, float],
    ) -> None:
        """`factors` multiply the weights of the kinds of text."""
        super().__init__(characters, unread)
        names = "zh", "zh_hant", "en", "latin", "zh_terms", "en_words"
        self._prose = {name: read_corpus(corpus or BUILT_IN, name) for name in names}
        self._terms = self._prose.pop("zh_terms").split()
        self._words = self._prose.pop("en_words").split()
        self._hanzi = "".join(filter(is_hanzi, characters))
        self._common = "".join(filter(_is_common, self._hanzi))
        self._symbols = "".join(c for c in characters if not is_hanzi_or_kana(c))
        self._kana = "".join(filter(is_kana, characters))
        self._code = _lines_of_python()
        for name in "code", "ja", "pinyin":  # optional
            own = corpus if corpus and (corpus / f"{name}.txt").exists() else BUILT_IN
            self._prose[name] = read_corpus(own, name)
        self._other_code = self._prose.pop("code").splitlines()
        if corpus is None:
            self._words += _more_words(self._prose["en"], self._code)
            self._hanzi += self._common
        alike = re.compile("^[il]|[il]{2}|f[fil]|rn")
        self._alike = list(filter(alike.search, self._words[:30000])) or self._words
        mix = MIX if corpus else BUILT_IN_MIX
        self._mixes = {
            "line": scaled({kind: weights[0] for kind, weights in mix.items()}, factors),
            "word": scaled({kind: weights[1] for kind, weights in mix.items()}, factors),
            "note": scaled(NOTE_MIX, factors),
            **{unit: {unit: 1.0} for unit in ("cell", "amount", "meter")},
        }

    def sample(self, unit: TextUnit, ems: float, plain: bool = False) -> str:
        whole = unit in WHOLE_LINES

        def make() -> str:
            kind = weighted(self._mixes[unit])
            if kind == "ja" and not self._kana:
                kind = "zh"
            if kind == "foreign":
                return "" if plain else self._foreign(int(ems * 1.3) + 1)
            return self._of_kind(kind, ems, single=not whole)

        return self._fitting(make, ems if whole else min(ems, 4))

    def passage(self, chinese: bool, ems: int, terse: bool = False) -> str:
        make = self._chinese_passage if chinese and self._hanzi else self._latin_passage
        return self._fitting(lambda: make(ems, terse), ems)

    def pattern(self, templates: Sequence[str]) -> str:
        return self._fitting(lambda: self._fill(random.choice(templates)), 3)

    def _fitting(self, make: Callable[[], str], ems: float) -> str:
        """Retries until the alphabet covers most of the text; falls back to random characters."""
        for _ in range(6):
            text = make()
            fitted = self.fit(text)
            if len(fitted) - fitted.count(" ") > 0.7 * (len(text) - text.count(" ")):
                return fitted
        return letters(self.characters, int(ems) + 1, int(2 * ems) + 1)

    def _of_kind(self, kind: str, ems: float, single: bool) -> str:
        count = int(ems * 1.3) + 1
        pieces = 1 if single and chance(0.9) else int(ems / 3) + 1
        match kind:
            case "ja" if chance(0.12):
                return letters(self._kana, count, count)
            case "zh" | "zh_hant" | "ja":
                text = self._span(kind, count + 4).replace("\n", "")
                return text.translate(TO_HALF_WIDTH) if chance(0.08) else text
            case "en" | "latin" | "pinyin":
                text = self._span(kind, count * 2 + 24).replace("\n", " ").partition(" ")[2]
                upper = 0.14 * (kind != "pinyin")
                return _recase(text.partition(" ")[0] if single else text, upper, 0.06)
            case "amount":
                return " ".join(amounts.amount() for _ in range(1 if single else pieces))
            case "meter":
                return amounts.meter_reading()
            case "notation" | "scripts":
                gap = random.choice([" ", " ", "，", ", "])
                patterns = NOTATION if kind == "notation" else SCRIPTS
                return gap.join(map(self._fill, random.choices(patterns, k=pieces)))
            case "annotated":
                return self._annotated(count)
            case "clauses":
                return self._clauses(count)
            case "marks":
                return self._rich_in_marks(count)
            case "common":
                return letters(self._common or self.characters, count, count)
            case "cell":
                return self._fill(random.choice(CELLS))
            case "item":
                return f"{self._fill(random.choice(BULLETS))} {self._phrase(count)}"
            case "contents":
                return self._contents_entry(ems)
            case "alike":
                return self._look_alikes(1 if single else count // 2 + 1, single)
            case "code":
                code = self._code if self._code and chance(0.35) else self._other_code
                text = " ".join(random.choices(code, k=int(ems / 16) + 1))
                return self._fill(random.choice(OPENERS)) * chance(0.2) + text
            case "mixed":
                return self._mixed(count)
            case "rare":
                return letters(self._hanzi or self.characters, count, count)
            case "ascii":
                capitals = string.ascii_uppercase + string.digits
                pool = random.choice([string.ascii_letters, capitals, string.printable[:94]])
                return letters(pool + " " * (0 if single else 6), count * 2, count * 2)
            case "symbols":
                symbols = random.choices(self._symbols or self.characters, k=count)
                return "".join(each + self._fill(random.choice("9ZWa")) for each in symbols)
            case "words":
                return _recase(" ".join(self._word() for _ in range(pieces)), 0.45, 0.3)
            case "terms":
                gap = random.choice(["", " ", " ", "、", "，"])
                return gap.join(random.choices(self._terms, k=pieces))
            case _:
                return " ".join(map(self._fill, random.choices(TEMPLATES, k=pieces)))

    def _contents_entry(self, ems: float) -> str:
        title = self._fill(random.choice(["", "", "9 ", "9.9 ", "9.9.9 "]))
        title += self._phrase(random.randint(2, max(int(ems / 3), 2)))
        page = self._fill(random.choice(["9", "9", "1", "99", "99", "199", "iii", "iv", "9.99"]))
        return title * chance(0.9) + LEADER + page * chance(0.9)

    def _look_alikes(self, count: int, single: bool) -> str:
        """Words and numbers in which only the context distinguishes l, I and 1."""
        return " ".join(
            _recase(random.choice(self._alike), 0.15, 0.4)
            if single or chance(0.7)
            else self._fill(random.choice(["I", "I'll", "\\AI", "ID", "1", "11", "19", "1st"]))
            for _ in range(count)
        )

    def _mixed(self, count: int) -> str:
        """Chinese around Latin words and numbers, set with or without spaces."""
        parts, script = [], "zh_hant" if chance(0.25) else "zh"
        for _ in range(count // 4 + 1):
            parts.append("".join(filter(is_wide, self._span(script, random.randint(1, 7)))))
            parts.append(self._fill(random.choice(INSERTS)))
        text = random.choice(["", " ", " "]).join(parts[random.randrange(2) :])
        return SPACED_MARK.sub(r"\1", text)

    def _annotated(self, count: int) -> str:
        """Prose with notation or amounts in it."""
        chinese, parts = chance(0.6), []
        passage = self._chinese_passage if chinese else self._latin_passage
        templates = NOTATION if chinese else LATIN_NOTATION
        for _ in range(count // 8 + 1):
            parts.append(passage(random.randint(2, 7), False))
            parts.append(amounts.amount() if chance(0.2) else self._fill(random.choice(templates)))
        return ("" if chinese else " ").join(parts)

    def _rich_in_marks(self, count: int) -> str:
        """Prose with quotes, dashes and brackets of every style, which it seldom has many of."""
        passage = self._chinese_passage if chance(0.45) else self._latin_passage
        passages = (passage(count, False) for _ in range(12))
        text = max(passages, key=lambda each: len(LOOK_ALIKE_MARKS.intersection(each)))
        if chance(0.25):
            text = text.replace("，", ", ").replace("（", " (").replace("）", ") ")
        elif chance(0.15):
            text = text.translate(TO_HALF_WIDTH)
        if chance(0.5):
            text = re.sub(r'"(\w)', r"“\1", text).replace('"', "”").replace("'", "’")
            return text.replace(" - ", random.choice([" – ", " — ", "—"]))
        return text.translate(TO_STRAIGHT) if chance(0.4) else text

    def _clauses(self, count: int) -> str:
        """Verse with random punctuation, which can only be told by its shape."""
        script = "zh_hant" if chance(0.7) else "zh"
        spans = (self._span(script, random.randint(3, 8)) for _ in range(count // 3 + 1))
        clauses = ("".join(filter(is_hanzi, span)) for span in spans)
        return "".join(
            each + random.choice("，，，。。。、、、；：！？") for each in clauses if each
        )

    def _foreign(self, count: int) -> str:
        """Unlabelled words of another script, with a few labelled numbers, Latin words or kanji."""
        if chance(0.35):
            text = "".join(
                "".join(filter(is_wide, self._span("zh_hant", random.randint(0, 3))))
                + letters(foreign.KANA, 1, 5)
                for _ in range(count // 3 + 1)
            )
        else:
            text = " ".join(
                self._fill(random.choice(["W", "99", "1999"])) if chance(0.1) else word
                for word in foreign.words(count // 2 + 1)
            )
        return "" if self.unread.isdisjoint(text) else text

    def _phrase(self, ems: int) -> str:
        text = self._chinese_passage(ems, False) if chance(0.4) else self._latin_passage(ems, False)
        return text[:1].upper() + text[1:]

    def _chinese_passage(self, ems: int, terse: bool) -> str:
        if terse and chance(0.7):
            return "".join(random.choices(self._terms, k=ems // 2 + 1))[:ems]
        text = self._span("zh_hant" if chance(0.1) else "zh", ems + 8)
        return "".join(text.split()).lstrip(CLOSING_MARKS)[:ems]

    def _latin_passage(self, ems: int, terse: bool) -> str:
        if terse and chance(0.5):
            text = " ".join(self._word() for _ in range(ems // 2 + 1))
        else:
            words = self._span("latin" if chance(0.06) else "en", 2 * ems + 32).split()
            text = " ".join(words[1:-1]) or self._word()
        text = text[: 2 * ems - 2] + text[2 * ems - 2 :].partition(" ")[0]
        return _recase(text, 0, 0.5 * terse)

    def _span(self, name: str, length: int) -> str:
        start = random.randrange(max(len(self._prose[name]) - length, 1))
        return self._prose[name][start : start + length]

    def _word(self) -> str:
        return self._words[int(len(self._words) * random.random() ** 3)]

    def _fill(self, template: str) -> str:
        def replace(match: re.Match[str]) -> str:
            token = match[0]
            if token == "W":
                return _recase(self._word(), 0.25, 0.25)
            if token == "Z":
                return random.choice(self._terms)[:8]
            return random.choice(POOLS.get(token, token[-1]))

        return TOKEN.sub(replace, template)


def read_corpus(corpus: Path, name: str) -> str:
    file = corpus / f"{name}.txt"
    if not (text := read_text(file).replace(LEADER, " ").replace(BLANK, " ").strip()):
        raise InputError(f"{file}: holds no text")
    return text


def _recase(text: str, upper: float, title: float) -> str:
    draw = random.random()
    return text.upper() if draw < upper else string.capwords(text) if draw < upper + title else text


def _lines_of_python() -> list[str]:
    """Lines of code from the standard library, which every installation has."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-f]*.py"))
    text = "\n".join(file.read_text("ascii", "ignore") for file in files)
    lines, ruler = (" ".join(line.split()) for line in text.split("\n")), re.compile(r"(\W)\1{4}")
    return [line for line in lines if len(line) > 5 and not ruler.search(line)]


def _more_words(prose: str, code: list[str]) -> list[str]:
    comments = (line for line in code if line.startswith("# "))
    return list(dict.fromkeys(re.findall(r"\b[a-z]{3,14}\b", " ".join([prose, *comments]))))


def _is_common(hanzi: str) -> bool:
    """Whether it is among the 3,755 of the first level of GB 2312."""
    return b"\xb0" <= hanzi.encode("gb2312", "ignore") < b"\xd8"
