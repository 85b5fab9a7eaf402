"""Fits a table's later part to a first part that has more columns only because of merged cells."""

from dataclasses import replace

from inkread.core.results import Cell, Table
from inkread.joining.upright import Extent, UprightPage, around


class LastRow:
    def __init__(self, table: Table, page: UprightPage) -> None:
        bottom = table.height
        cells = (cell for cell in table.cells if cell.row + cell.row_span == bottom)
        self._cells = sorted(cells, key=lambda cell: cell.column)
        self._extents = [_extent(cell, page) for cell in self._cells]
        self._width = table.width

    def stretched(self, table: Table, page: UprightPage) -> list[Cell] | None:
        """The cells of `table` with the spans of this row, if its first row lines up with it."""
        if not 1 < table.width == len(self._cells) < self._width:
            return None
        first = (cell for cell in table.cells if cell.row == 0 and cell.column_span == 1)
        pairs = [(self._extents[cell.column], _extent(cell, page)) for cell in first]
        flush = [_are_flush(above, below) for above, below in pairs if above and below]
        if len(flush) < 2 or not all(flush):
            return None
        starts = [*(cell.column for cell in self._cells), self._width]
        return [
            replace(cell, column=start, column_span=starts[cell.column + cell.column_span] - start)
            for cell in table.cells
            for start in [starts[cell.column]]
        ]


def _extent(cell: Cell, page: UprightPage) -> Extent | None:
    return around(page.extents(cell.lines)) if cell.lines else None


def _are_flush(a: Extent, b: Extent) -> bool:
    return min(abs(a.left - b.left), abs(a.x - b.x), abs(a.right - b.right)) < a.size
