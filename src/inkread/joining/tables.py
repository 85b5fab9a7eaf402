"""Fits the part of a table on a later page to the columns of its first part.

Without vertical rules, a column is found only by its text. So a ledger's second page that has only
credits lacks its Debit column, and a single row that is left over is no table at all.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from inkread.core.arrays import Array
from inkread.core.results import Block, Cell, Table
from inkread.joining.spans import LastRow
from inkread.joining.upright import UprightPage
from inkread.layout import wording

_FIGURE = re.compile(r"(?:[A-Z]{2,3})?\W*\d[\d\W]*(?:[A-Z]{2}|元)?")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d\d)?")
SURELY_READ = 0.87  # a line's confidence
FARTHEST_SHIFT = 0.08  # of the page's width, between pages: by the binding or the scanner


class Continuation(NamedTuple):
    """`cells` count their rows from 0. They lack the `repeated` rows of the header."""

    cells: list[Cell]
    repeated: int


def as_table(block: Block) -> Table:
    """Any block as cells: a cell for each line of a row, and otherwise one."""
    if block.table:
        return block.table
    if block.kind == "row" and block.lines:
        cells = (Cell(0, k, 1, 1, line.text, (line,)) for k, line in enumerate(block.lines))
        return Table(tuple(cells))
    return Table((Cell(0, 0, 1, 1, block.text, block.lines),))


class OpenTable:
    """What the later parts of a table are compared with."""

    def __init__(self, table: Table, page: UprightPage) -> None:
        self._width = table.width
        self._edges, _ = _edges(table, page)
        self._last_row = LastRow(table, page)
        first = [cell for cell in table.cells if cell.row == 0]
        unnamed = not table.header_rows and any(_FIGURE.fullmatch(cell.text) for cell in first)
        height = 0 if unnamed else table.header_rows or max((c.row_span for c in first), default=0)
        if height and any(cell.column_span > 1 for cell in _filled(table.cells, height - 1)):
            height += 1  # the columns under a merged cell have names of their own
        self._header = [_filled(table.cells, row) for row in range(height)]
        votes: Counter[int] = Counter()
        for cell in table.cells:
            if cell.row >= height and any(map(str.isalnum, cell.text)):
                votes[cell.column] += 1 if _FIGURE.fullmatch(cell.text) else -1
        self._numeric = set(+votes)

    def fit(self, block: Block, page: UprightPage, known: bool = False) -> Continuation | None:
        """None if `block` does not continue the table. If that is `known`, it only has to fit."""
        table = as_table(block)
        stretched = self._last_row.stretched(table, page)
        if table.width != self._width and not stretched:
            table = _without_empty_columns(table)
        if not table.width:
            return None
        places, exact = self._places(table, page)
        if stretched:
            cells, places, exact = stretched, [cell.column for cell in stretched], True
        elif table.width == self._width:
            cells = list(table.cells)
        elif exact and len(places) == table.width > 1 and not table.has_merged_cells:
            cells = _spread(table, places, self._width)
        else:
            return None
        repeated = self._repeated_rows(cells)
        if repeated:
            cells = [replace(c, row=c.row - repeated) for c in cells if c.row >= repeated]
        if known or repeated == len(self._header) > 0:
            return Continuation(cells, repeated)
        first = _filled(cells, 0)
        figures = [cell.text for cell in first if _FIGURE.fullmatch(cell.text)]
        may_be_header = table.header_rows > repeated or (repeated and figures)
        if may_be_header and all(map(_YEAR.fullmatch, figures)):
            return None
        under_figures = [cell.text for cell in first if cell.column in self._numeric]
        if 2 * sum(map(wording.is_wordy, under_figures)) > len(under_figures):
            return None
        if block.kind == "row" and page.is_in_margin(block) and 2 * len(first) <= self._width:
            return None
        lines_up = places and (figures or (exact and block.table and table.width == self._width))
        return Continuation(cells, repeated) if lines_up or repeated else None

    def _repeated_rows(self, cells: Sequence[Cell]) -> int:
        same = (_is_same(row, _filled(cells, k)) for k, row in enumerate(self._header))
        count = sum(takewhile(bool, same))
        return count * all(c.row + c.row_span <= count for c in cells if c.row < count)

    def _places(self, table: Table, page: UprightPage) -> tuple[list[int], bool]:
        """The column that each one with text stands in, and whether all line up exactly."""
        own, slack = _edges(table, page)
        if not own or not self._edges:
            return [], False
        usual = {column: np.median(own[column], 0) for column in sorted(own)}
        start = np.median(self._edges[min(self._edges)], 0)[0] - usual[min(usual)][0]
        best: list[int] = []
        for shift in (0, start) if abs(start) < FARTHEST_SHIFT else (0,):
            nearest = [self._nearest(edges + shift) for edges in usual.values()]
            places = [column for _, column in nearest]
            wanted = list(usual) if table.width == self._width else sorted(set(places))
            if places == wanted:
                if all(offset < slack for offset, _ in nearest):
                    return places, True
                best = places
        return best, False

    def _nearest(self, edges: Array) -> tuple[float, int]:
        """The column with a text whose left end, middle or right end is nearest, and how near."""
        return min((np.abs(own - edges).min(), column) for column, own in self._edges.items())


def appended(cells: list[Cell], rest: Sequence[Cell]) -> list[Cell]:
    """Adds rows. If the break has cut a row, its halves become one."""
    height = Table(tuple(cells)).height
    first = [cell for cell in rest if cell.row == 0]
    last = [k for k, cell in enumerate(cells) if cell.row == height - 1]
    if _is_cut([cells[k] for k in last], first):
        for k, lower in zip(last, first, strict=True):
            text = wording.unwrapped(filter(None, [cells[k].text, lower.text]))
            cells[k] = replace(cells[k], text=text, lines=cells[k].lines + lower.lines)
        rest, height = [cell for cell in rest if cell.row], height - 1
    return cells + [replace(cell, row=cell.row + height) for cell in rest]


def _is_cut(upper: Sequence[Cell], lower: Sequence[Cell]) -> bool:
    """Whether `lower` has only the ends of wrapped texts, and nothing in the first column."""
    shapes = ([(c.column, c.column_span, c.row_span) for c in row] for row in (upper, lower))
    if not lower or next(shapes) != next(shapes) or lower[0].text or not upper[0].text:
        return False
    pairs = [(a, b.text) for a, b in zip(upper, lower, strict=True) if b.text]
    return bool(pairs) and all(
        a.text and wording.is_wordy(b) and (len(a.lines) > 1 or b[0].islower()) for a, b in pairs
    )


def _filled(cells: Sequence[Cell], row: int) -> list[Cell]:
    return [cell for cell in cells if cell.row == row and cell.text]


def _is_same(first: Sequence[Cell], second: Sequence[Cell]) -> bool:
    """Whether two rows differ by no more than a misreading."""
    if not first or len(first) != len(second):
        return False
    differing = [(a, b) for a, b in zip(first, second, strict=True) if _plain(a) != _plain(b)]
    return 2 * len(differing) < len(first) and all(
        fuzz.ratio(_plain(a), _plain(b)) >= 50
        and re.findall(r"\d\d+", a.text) == re.findall(r"\d\d+", b.text)
        and any(line.confidence < SURELY_READ for line in a.lines + b.lines)
        for a, b in differing
    )


def _plain(cell: Cell) -> str:
    return "".join(unicodedata.normalize("NFKC", cell.text).casefold().split())


def _without_empty_columns(table: Table) -> Table:
    if any(cell.column_span > 1 for cell in table.cells):
        return table
    filled = sorted({cell.column for cell in table.cells if cell.text})
    places = {column: place for place, column in enumerate(filled)}
    cells = (replace(c, column=places[c.column]) for c in table.cells if c.column in places)
    return replace(table, cells=tuple(cells))


def _spread(table: Table, places: Sequence[int], width: int) -> list[Cell]:
    cells = [replace(cell, column=places[cell.column]) for cell in table.cells]
    lacking = set(range(width)).difference(places)
    cells += [Cell(row, column, 1, 1, "", ()) for row in range(table.height) for column in lacking]
    return sorted(cells, key=lambda cell: (cell.row, cell.column))


def _edges(table: Table, page: UprightPage) -> tuple[dict[int, Array], float]:
    """For each column, the left end, middle and right end (n, 3) of its lines; and a text size."""
    owners = [(c.column, line) for c in table.cells if c.column_span == 1 for line in c.lines]
    extents = page.extents([line for _, line in owners])
    columns = defaultdict(list)
    for (column, _), extent in zip(owners, extents, strict=True):
        columns[column].append((extent.left, extent.x, extent.right))
    size = min((extent.size for extent in extents), default=0)
    return {column: np.array(edges) for column, edges in columns.items()}, size
