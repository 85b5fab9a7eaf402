"""Measures a table's columns, and fits them and the type size to the page."""

import re
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from inkread.core.characters import usual_width
from inkread.core.results import Table
from inkread.joining.passages import Passage
from inkread.joining.upright import Extent, around
from inkread.outputs import amounts
from inkread.outputs.word.page_setup import PageSetup
from inkread.outputs.word.styles import TABLE_PADDING, USUAL_SIZE

SMALLEST, LARGEST = 6, 18  # points
LONGEST_WORD = 14  # ems; a longer one may be broken
_UNBROKEN = re.compile(r"[^\s\u2e80-\uffff]+|.")


class TableColumns(NamedTuple):
    """`widths` and `size` are in points."""

    widths: list[float]
    alignments: list[str]
    size: int

    @classmethod
    def of(cls, passage: Passage, setup: PageSetup) -> "TableColumns":
        """The first part gives the proportions. No column is narrower than its longest word."""
        (first, page), table = passage.parts[0], passage.block.table
        assert table and first.table
        cells = [cell for cell in first.table.cells if cell.column_span == 1]
        extents = iter(page.extents([line for cell in cells for line in cell.lines]))
        heads: list[list[Extent]] = [[] for _ in range(table.width)]
        bodies: list[list[Extent]] = [[] for _ in range(table.width)]
        for cell in cells:
            own = heads if cell.row < (table.header_rows or 1) else bodies
            own[cell.column] += [next(extents) for _ in cell.lines]
        boxes = [around(h + b) if h or b else None for h, b in zip(heads, bodies, strict=True)]
        sizes = [extent.size * setup.scale for column in heads + bodies for extent in column]
        words, padding = _longest_words(table), 2 * TABLE_PADDING + 1
        fitting = (setup.text_width - padding * len(words)) / sum(words)
        size = int(max(min(round(median(sizes or [USUAL_SIZE])), fitting, LARGEST), SMALLEST))
        least = [word * size + padding for word in words]
        spare = [
            max(w * setup.scale - own, 0) for w, own in zip(_widths(boxes), least, strict=True)
        ]
        share = min(max(setup.text_width - sum(least), 0) / (sum(spare) or 1), 1.15)
        widths = [own + share * more for own, more in zip(least, spare, strict=True)]
        numeric = amounts.columns(table)
        alignments = [_alignment(column, k in numeric) for k, column in enumerate(bodies)]
        return cls(widths, alignments, size)


def _longest_words(table: Table) -> list[float]:
    """For each column, in ems. A column of Chinese gets room for two characters."""
    longest = [1.0] * table.width
    for cell in table.cells:
        if cell.column_span == 1 and cell.text:
            word = max(_UNBROKEN.findall(cell.text), key=len, default="")
            width = max(sum(map(usual_width, word)), min(len(cell.text), 2))
            longest[cell.column] = max(longest[cell.column], min(width, LONGEST_WORD))
    return longest


def _widths(boxes: list[Extent | None]) -> list[float]:
    """Each column reaches halfway to the next. Empty ones share the gap that they stand in."""
    widths = [box.width + box.size if box else 0.0 for box in boxes]
    filled = [(index, box) for index, box in enumerate(boxes) if box]
    for (left, before), (right, after) in pairwise(filled):
        gap = max(after.left - before.right - after.size, 0)
        sharing = range(left + 1, right) or (left, right)
        for index in sharing:
            widths[index] += gap / len(sharing)
    return widths


def _alignment(extents: list[Extent], is_numeric: bool) -> str:
    """That of the edge which varies least. If none stands out, figures go to the right."""
    usual = "right" if is_numeric else ""
    if len(extents) < 2:
        return usual
    edges = np.array([(extent.left, extent.x, extent.right) for extent in extents])
    spreads = dict(zip(("", "center", "right"), edges.std(0), strict=True))
    best = min(spreads, key=spreads.__getitem__)
    return best if spreads[usual] - spreads[best] > 0.15 * extents[0].size else usual
