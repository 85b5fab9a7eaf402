"""A sketch of a page with its true layout."""

from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.network.sketch import Sketch
from inkread.models.relations import PieceKind

# Blocks are numbered in reading order, and a cell is a block. Outside tables, `table` is -1.
# `rows` and `columns` are half-open ranges.
LABEL = np.dtype(
    [
        ("kind", int),
        ("block", int),
        ("table", int),
        ("rows", int, 2),
        ("columns", int, 2),
        ("header", bool),
    ]
)
WITHIN_FIGURES = 0.2  # how much it counts whether two labels belong to one figure


class CellLabel(NamedTuple):
    table: int = -1
    rows: tuple[int, int] = (0, 0)
    columns: tuple[int, int] = (0, 0)
    header: bool = False


NO_CELL = CellLabel()


class LabelledSketch(NamedTuple):
    sketch: Sketch
    labels: Array  # a LABEL for each piece

    def part(self, chosen: Array) -> "LabelledSketch":
        return LabelledSketch(self.sketch.part(chosen), self.labels[chosen])

    def relations(self, asked: Array) -> tuple[Array, Array]:
        """For each `Relation` of the asked pieces to all: whether it holds, and how it counts."""
        labels = self.labels
        own = labels[asked, None]

        def meet(name: str) -> Array:
            first, second = own[name], labels[name]
            overlap: Array = (first[..., 0] < second[:, 1]) & (second[:, 0] < first[..., 1])
            return overlap

        cells = (own["table"] >= 0) & (labels["table"] >= 0)
        one_block = own["block"] == labels["block"]
        one_table = cells & (own["table"] == labels["table"])
        before = own["block"] < labels["block"]
        drawn = (own["kind"] == PieceKind.FIGURE) & (labels["kind"] == PieceKind.FIGURE)
        wanted = one_block, one_table, meet("rows"), meet("columns"), before
        blocks = np.where(drawn, WITHIN_FIGURES, 1)
        judged = blocks, cells, one_table, one_table, ~one_block & ~one_table
        return np.stack(wanted), np.stack(judged)
