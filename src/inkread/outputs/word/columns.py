"""Measures a table's columns, and fits them and the type size to the page."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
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
LONGEST_WORD = 18  # ems; a longer one may be broken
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
            own[cell.column] += [around(islice(extents, len(cell.lines)))] if cell.lines else []
        boxes = [around(h + b) if h or b else None for h, b in zip(heads, bodies, strict=True)]
        sizes = [extent.size * setup.scale for column in heads + bodies for extent in column]
        words, padding = _longest_words(table), 2 * TABLE_PADDING + 1
        fitting = (setup.text_width - padding * len(words)) / sum(words)
        size = int(max(min(round(median(sizes or [USUAL_SIZE])), fitting, LARGEST), SMALLEST))
        numeric = amounts.columns(table)
        least = [word * size + padding for word in words]
        spare = [
            max(w * setup.scale - own, 0)
            for w, own in zip(_widths(boxes, numeric), least, strict=True)
        ]
        share = min(max(setup.text_width - sum(least), 0) / (sum(spare) or 1), 1.15)
        widths = [own + share * more for own, more in zip(least, spare, strict=True)]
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


def _widths(boxes: list[Extent | None], numeric: set[int]) -> list[float]:
    """A gap goes to the empty columns in it, or to labels before figures, or else to both sides."""
    widths = [box.width + box.size if box else 0.0 for box in boxes]
    filled = [(index, box) for index, box in enumerate(boxes) if box]
    for (left, before), (right, after) in pairwise(filled):
        gap = max(after.left - before.right - after.size, 0)
        sharing: Sequence[int] = range(left + 1, right) or (left, right)
        if right in numeric and left not in numeric and right == left + 1:
            sharing = (left,)
        for index in sharing:
            widths[index] += gap / len(sharing)
    return widths


def _alignment(extents: list[Extent], is_numeric: bool) -> str:
    """That of the edge which varies least. Figures go to the right, unless they are centred."""
    usual = "right" if is_numeric else ""
    if len(extents) < 2:
        return usual
    edges = np.array([(extent.left, extent.x, extent.right) for extent in extents])
    offsets = np.abs(edges - np.median(edges, 0))
    spreads = dict(zip(("", "center", "right"), np.quantile(offsets, 0.7, 0), strict=True))
    if is_numeric:  # a currency sign may stand far to the left, and a bracket hang out
        is_centred = 3 * spreads["center"] + 0.2 * extents[0].size < spreads["right"]
        return "center" if is_centred else usual
    best = min(spreads, key=spreads.__getitem__)
    return best if spreads[usual] - spreads[best] > 0.15 * extents[0].size else usual
