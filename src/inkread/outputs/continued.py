"""Aligns a table that continues on a new page with the columns of its first part.

Without vertical rules, a column is found only by its text. So a ledger's second page that has only
credits would lack its Debit column.
"""

import cmath
import math
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import middle_line
from inkread.core.results import Cell, Page, Table

_FIGURE = re.compile(r"(?:[A-Z]{2,3})?\W*\d[\d\W]*(?:[A-Z]{2}|元)?")


class Columns:
    """Where the texts in each column of a table stand."""

    def __init__(self, table: Table, page: Page) -> None:
        self.count = _width(table)
        self._edges = _edges(table, page)

    def widened(self, table: Table, page: Page) -> Table | None:
        """`table` with the columns that it lacks, or None if it does not continue this one.

        It must start with figures rather than a header, and line up in every column.
        """
        first = (cell.text for cell in table.cells if cell.row == 0)
        if not 1 < _width(table) < self.count or not any(map(_FIGURE.fullmatch, first)):
            return None
        if any(cell.column_span > 1 for cell in table.cells):
            return None
        slack = min((middle_line(e.polygon)[2] for c in table.cells for e in c.lines), default=0)
        own = _edges(table, page)
        places = [self._column_at(own[k], slack / page.width) for k in sorted(own)]
        found = sorted({place for place in places if place is not None})
        if found != places or len(found) < _width(table):
            return None
        height = max(cell.row + cell.row_span for cell in table.cells)
        lacking = set(range(self.count)).difference(found)
        cells = [replace(cell, column=found[cell.column]) for cell in table.cells]
        cells += [Cell(row, column, 1, 1, "", ()) for row in range(height) for column in lacking]
        return Table(tuple(sorted(cells, key=lambda cell: (cell.row, cell.column))))

    def _column_at(self, edges: Array, slack: float) -> int | None:
        """The column with a text whose left end, middle or right end is nearest to these."""
        usual = np.median(edges, 0)
        offsets = {column: np.abs(own - usual).min() for column, own in self._edges.items()}
        near = (column for column, offset in offsets.items() if offset < slack)
        return min(near, key=offsets.__getitem__, default=None)


def _width(table: Table) -> int:
    return max((cell.column + cell.column_span for cell in table.cells), default=0)


def _edges(table: Table, page: Page) -> dict[int, Array]:
    """For each column, the left end, middle and right end (n, 3) of its lines, in page widths."""
    turn = cmath.rect(page.width, math.radians(page.angle))
    columns = defaultdict(list)
    for cell in table.cells:
        for line in cell.lines if cell.column_span == 1 else ():
            left, right = ((end / turn).real for end in middle_line(line.polygon)[:2])
            columns[cell.column].append((left, (left + right) / 2, right))
    return {column: np.array(edges) for column, edges in columns.items()}
