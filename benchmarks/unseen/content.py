"""The content of a page, independent of its renderer."""

import random
import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from inkread.core.characters import is_wide

from .fonts import Face
from .texts import Texts, width

HEADINGS = {  # of a spreadsheet's columns
    "en": "Ref.|Item|Date|Qty|Amount|Change",
    "zh-cn": "编号|项目|日期|数量|金额|同比",
    "zh-tw": "編號|項目|日期|數量|金額|增減",
    "de": "Beleg|Tätigkeit|Fällig|Stück|Gebühr|Änderung",
    "fr": "Réf.|Désignation|Échéance|Qté|Coût|Écart",
    "es": "Código|Descripción|Día|Núm.|Importe|Variación",
    "pt": "Código|Descrição|Emissão|Qtd.|Preço|Variação",
    "it": "Codice|Attività|Data|Quantità|Importo|Scarto",
}
MONEY = {"en": "${}", "zh-cn": "¥{}", "zh-tw": "NT${}"}
DATES = {"en": "{1}/{2}/{0}", "zh-cn": "{0}年{1}月{2}日", "zh-tw": "{0}/{1:02}/{2:02}"}


class UnusableError(Exception):
    """The page does not match its source, so its labels could be wrong."""


@dataclass(frozen=True)
class Rendered:
    pixels: np.ndarray  # BGR
    lines: list[tuple[str, list[float]]]  # text, and its left, top, right and bottom


@dataclass(frozen=True)
class Block:
    style: str  # "title", "heading", "paragraph", "item" or "entry"
    runs: list[tuple[str, str]]  # text, and "", "bold" or "italic"
    page_number: str = ""  # of an entry in a table of contents

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)


@dataclass(frozen=True)
class Writer:
    """Chooses the text of a page, using only characters that its fonts have."""

    rng: random.Random
    texts: Texts
    language: str
    faces: list[Face]

    @cached_property
    def _drawable(self) -> frozenset[str]:
        return frozenset("\n").union(*(face.characters for face in self.faces))

    def can_draw(self, text: str) -> bool:
        return self._drawable.issuperset(text)

    def passage(self, form: str, least: int, most: int) -> str:
        return self.texts.sample(
            self.language, form, lambda text: least <= width(text) <= most and self.can_draw(text)
        )

    def phrase(self, most: int) -> str:
        return self.passage("heading", 4, most)

    def sentence(self, most: int = 150) -> str:
        return self.passage("paragraph", 40, most)

    def code(self, language: str) -> str:
        def fits(text: str) -> bool:
            return len(text) > 500 and max(map(len, text.split("\n"))) < 90 and self.can_draw(text)

        return self.texts.sample(language, "code", fits)

    def article(self) -> list[Block]:
        blocks = [_plain("title", self.phrase(44)), self._paragraph(180, 480)]
        blocks.append(
            _plain(
                "heading", f"{self.rng.randint(1, 9)}.{self.rng.randint(1, 9)} {self.phrase(50)}"
            )
        )
        return [*blocks, self._paragraph(120, 360), *self._items(3), self._paragraph(100, 300)]

    def slide(self) -> list[Block]:
        return [_plain("title", self.phrase(40)), *self._items(4)]

    def contents(self) -> list[Block]:
        blocks, page = [_plain("title", self.phrase(36))], 1
        for index in range(16):
            page += self.rng.randint(1, 12)
            title = f"{index // 4 + 1}.{index % 4 + 1} {self.phrase(44).rstrip('.…')}"
            blocks.append(Block("entry", [(title, "" if index % 4 else "bold")], str(page)))
        return blocks

    def table(self) -> list[list[str]]:
        rng, european = self.rng, self.language not in MONEY
        money = rng.choice(["{}", MONEY.get(self.language, "{} €")])
        dates = rng.choice(["{0}-{1:02}-{2:02}", DATES.get(self.language, "{2:02}.{1:02}.{0}")])
        marks = str.maketrans(",.", ".,") if european else {}
        rows = [HEADINGS[self.language].split("|")]
        for _ in range(rng.randint(11, 15)):
            letters = "".join(rng.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=rng.randint(2, 3)))
            day = date(2018, 1, 1) + timedelta(rng.randrange(3000))
            rows.append(
                [
                    f"{letters}-{rng.randrange(100000):05}",
                    self.phrase(34),
                    dates.format(day.year, day.month, day.day),
                    str(int(10 ** rng.uniform(0, 3.3))),
                    money.format(f"{10 ** rng.uniform(0.5, 6):,.2f}".translate(marks)),
                    f"{rng.uniform(-40, 90):.1f}%".translate(marks),
                ]
            )
        return rows

    def _items(self, count: int) -> list[Block]:
        marker = self.rng.choice(["•", "•", "•", "–", "{}.", "({})"])
        return [_plain("item", f"{marker.format(k + 1)} {self.sentence()}") for k in range(count)]

    def _paragraph(self, least: int, most: int) -> Block:
        text = self.passage("paragraph", least, most)
        phrases = list(re.finditer(r"[一-鿿]{3,8}|(?<= )[^\W一-鿿]+( [^\W一-鿿]+){1,3}", text))
        if not phrases:
            return _plain("paragraph", text)
        stressed = self.rng.choice(phrases)
        emphasis = "bold" if is_wide(stressed[0][0]) else self.rng.choice(["bold", "italic"])
        runs = (text[: stressed.start()], ""), (stressed[0], emphasis), (text[stressed.end() :], "")
        return Block("paragraph", list(runs))


def _plain(style: str, text: str) -> Block:
    return Block(style, [(text, "")])
