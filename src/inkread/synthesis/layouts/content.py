"""The text and the real tables that generated layouts are filled with."""

import json
import lzma
import random
import re
import sysconfig
from pathlib import Path
from random import choice, randint
from typing import NamedTuple

from inkread.core.errors import InputError
from inkread.synthesis.corpus_texts import BUILT_IN, read_corpus
from inkread.synthesis.random_values import chance
from inkread.system.files import read_text

TABLES = "tables.jsonl.xz"
_MARKS = re.compile(r"[^\w ]")
_FORMULA_PARTS = [*"=+−()xyikn210α∑λ, APt", "f(", "log", " = ", "dx", "≤", "|", "u", "'"]


class CellText(NamedTuple):
    """A cell that covers `down` rows and `across` columns. A leading tab indents its text."""

    row: int
    column: int
    down: int
    across: int
    text: str
    header: bool = False


class Language:
    """Samples the text of one language."""

    def __init__(self, chinese: bool, corpus: Path, tables: list[list[CellText]]) -> None:
        self.chinese, self.tables = chinese, tables
        name = "zh" if chinese else "en"
        lines = read_corpus(corpus, name).splitlines()
        self._passages = [
            line for line in lines if len(line) > 30 and line[-1] in ".。?？"
        ] or lines
        self._terms = read_corpus(corpus, "zh_terms").split() if chinese else []
        headings = corpus / f"headings_{name}.txt"
        known = read_text(headings).split("\n") if headings.exists() else []
        self._headings = [line.strip() for line in known if line.strip()]

    def pick(self, chinese: str, english: str) -> str:
        """One of this language's texts, which are separated by `|`."""
        return choice((chinese if self.chinese else english).split("|"))

    def prose(self, length: float) -> str:
        """About as wide as `length` Latin letters."""
        count = max(int(length / (1 + self.chinese)), 2)
        text = choice(self._passages)
        while len(text) < count:
            text += " " * (not self.chinese) + choice(self._passages)
        return text if len(text) < 1.5 * count else text[:count].rstrip() + self.pick("。", ".")

    def phrase(self, words: int) -> str:
        if self.chinese:
            if words < 4 and chance(0.5):
                return choice(self._terms)[: 2 * words + 1]
            text = _MARKS.sub("", self.prose(12 * words))
            return text[: 2 * words + randint(0, 1)].strip() or "其他"
        parts = _MARKS.sub("", self.prose(20 * words)).split()[randint(0, 2) :][:words]
        while len(parts) > 1 and len(parts[-1]) < 4:
            parts.pop()
        text = " ".join(parts) or "Other"
        return text[0].upper() + text[1:]

    def label(self, most: int) -> str:
        return self.phrase(randint(1, max(most, 1)))

    def heading(self, words: int) -> str:
        if self._headings and chance(0.5):
            return choice(self._headings)
        if chance(0.12):
            return self.pick(
                "摘要|参考文献|目录|引言|结论|风险提示|免责声明",
                "Abstract|References|Introduction|Results|Discussion|Acknowledgments|Methods",
            )
        return self.phrase(words)

    def date(self) -> str:
        year, month, day = randint(1990, 2030), randint(1, 12), randint(1, 28)
        name = choice(["Jan", "March", "June", "September", "December"])
        return self.pick(
            f"{year}年{month}月{day}日|{year}-{month:02}-{day:02}|{year}/{month}/{day}",
            f"{name} {day}, {year}|{day} {name}|{day:02}/{month:02}/{year}|{year}-{month:02}",
        )

    def field_name(self) -> str:
        if self.chinese and chance(0.5):
            name = self.pick(
                "姓名|性别|电话|地址|日期|编号|单位名称|联系人|身份证号|开户行|备注|签字", ""
            )
            return " ".join(name) if len(name) == 2 and chance(0.3) else name
        return self.label(choice([1, 2, 3]))

    def value(self) -> str:
        """What is entered in a form."""
        number = str(randint(1, 10 ** randint(1, 14)))
        return choice([self.label(2), self.label(2), self.label(5), number, self.date(), amount()])


def recased(text: str, *cases: str) -> str:
    """In one of these cases: "plain", "title" or "upper"."""
    return {"plain": text, "title": text.title(), "upper": text.upper()}[choice(cases)]


def amount() -> str:
    return f"{10 ** randint(1, 5) * random.random():{choice([',', ''])}.2f}"


def formula(length: int) -> str:
    return (
        "".join(random.choices(_FORMULA_PARTS, k=randint(length // 2, length) or 1)).strip() or "x"
    )


class Content:
    """From `assets`, or built in. Immutable and picklable."""

    def __init__(self, assets: Path | None = None) -> None:
        corpus = assets / "corpus" if assets else BUILT_IN
        tables = _tables(assets / TABLES) if assets and (assets / TABLES).exists() else []
        self.english, self.chinese = (
            Language(chinese, corpus, [cells for own, cells in tables if own == chinese])
            for chinese in (False, True)
        )
        files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-c]*.py"))
        self._python = "\n".join(file.read_text("ascii", "ignore") for file in files).split("\n")
        self._other_code = read_corpus(BUILT_IN, "code").splitlines()

    def code(self, count: int) -> list[str]:
        """Lines with their indentation. Some are empty."""
        if chance(0.35):
            return ["  " * choice([0, 0, 1, 2]) + choice(self._other_code) for _ in range(count)]
        start = random.randrange(len(self._python))
        lines = [line.rstrip() for line in self._python[start : start + count]]
        return lines if any("(" in line for line in lines) else self.code(count)


def _tables(file: Path) -> list[tuple[bool, list[CellText]]]:
    try:
        with lzma.open(file, "rt", encoding="utf-8") as lines:
            tables = map(json.loads, lines)
            return [(each["chinese"], [CellText(*c) for c in each["cells"]]) for each in tables]
    except (OSError, EOFError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file}: not a list of tables, or damaged") from error
