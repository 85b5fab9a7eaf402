"""Measures how far the labels in a table's first column are indented, as in a balance sheet."""

import numpy as np

from inkread.core.results import Cell
from inkread.joining.passages import Passage

LEAST_STEP, DEEPEST = 0.6, 4  # in sizes of the text; levels


class Indents:
    def __init__(self, passage: Passage) -> None:
        self._levels: dict[int, int] = {}  # by the identity of a cell's first line
        for block, page in passage.parts:
            if not (table := block.table):
                continue
            body = (cell for cell in table.cells if cell.row >= table.header_rows and cell.lines)
            cells = [cell for cell in body if not cell.column and cell.column_span == 1]
            lines = [cell.lines[0] for cell in cells if any(map(str.isalpha, cell.text))]
            if len(extents := page.extents(lines)) < 3:
                continue
            lefts, *others = np.array([(e.left, e.x, e.right) for e in extents]).T
            if lefts.std() > min(other.std() for other in others):
                continue  # it is centred, or flush right
            level, start = 0, lefts.min()
            for index in lefts.argsort():
                if lefts[index] - start > LEAST_STEP * extents[index].size:
                    level, start = min(level + 1, DEEPEST), lefts[index]
                self._levels[id(lines[index])] = level

    def of(self, cell: Cell) -> int:
        """0 for the outermost."""
        return self._levels.get(id(cell.lines[0]), 0) if cell.lines else 0
