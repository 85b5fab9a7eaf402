"""Chooses pages of a tagged PDF, labels them and writes them."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import conventions
import pikepdf
import pypdfium2
import reading
import tags
from marks import Marks
from parts import Box, DoubtfulError, Part

import inkread

TRIES = 4  # pages to look at for each one that is wanted
TABLE_WEIGHT = 10


@dataclass
class Labeller:
    """`pages` is the most for a document. `outcomes` counts why pages were left out."""

    out: Path
    pages: int
    own_text: float
    reader: inkread.Reader
    only_tables: bool = False
    outcomes: Counter[str] = field(default_factory=Counter)

    def label(self, file: Path, name: str) -> None:
        dice, written = random.Random(name), 0
        with pikepdf.open(file) as source, closing(pypdfium2.PdfDocument(file)) as pdf:
            tree = tags.read_tree(source)
            for index in self._candidates(tree, dice):
                try:
                    page = pdf[index]
                    parts = true_blocks(tree, index, Marks(page, source.pages[index]))
                    if _is_plain(parts) and dice.random() < 0.7:
                        raise DoubtfulError("only paragraphs")
                    if self.only_tables:
                        parts = [_any_table(parts, dice)]
                    if not self.only_tables and dice.random() < self.own_text:
                        made = reading.from_own_text(self.reader, page, parts, file, index + 1)
                    else:
                        made = reading.from_pixels(self.reader, page, parts, dice)
                except DoubtfulError as doubt:
                    self.outcomes[str(doubt)] += 1
                    continue
                self._write(f"{name}-{index + 1}", *made)
                if (written := written + 1) == self.pages:
                    break

    def _candidates(self, tree: tags.Element, dice: random.Random) -> Iterator[int]:
        """In random order, with a preference for pages that have a table."""
        with_tables = {page for table in tree.find({"Table"}) for page in table.pages}
        weights = {page: TABLE_WEIGHT if page in with_tables else 1 for page in tree.pages - {-1}}
        order = sorted(sorted(weights), key=lambda page: dice.expovariate(weights[page]))
        yield from order[: TRIES * self.pages]

    def _write(self, name: str, page: inkread.Page, jpeg: bytes) -> None:
        (self.out / f"{name}.jpg").write_bytes(jpeg)
        inkread.write(inkread.Document(f"{name}.jpg", (page,)), self.out / f"{name}.json")
        self.outcomes["written"] += 1


def true_blocks(tree: tags.Element, index: int, marks: Marks) -> list[Part]:
    found = tags.PageParts(tree, index, marks)
    return conventions.blocks(found.parts, found.untagged, Box(0, 0, marks.width, marks.height))


def _any_table(parts: list[Part], dice: random.Random) -> Part:
    if not (tables := [part for part in parts if part.cells]):
        raise DoubtfulError("no table")
    return dice.choice(tables)


def _is_plain(parts: list[Part]) -> bool:
    return {part.kind for part in parts} <= {"paragraph", "item", "code", "running_head"}
