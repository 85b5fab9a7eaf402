"""Turns a page whose blocks a person has corrected into an example for the layout network."""

import numpy as np

from inkread.core.imaging import Pyramid
from inkread.core.results import Kind, Line, Page
from inkread.datasets import LabelledPage
from inkread.layout import evidence
from inkread.layout.network.sketch import Sketch
from inkread.models.relations import PieceKind
from inkread.synthesis.layouts.labels import LABEL, NO_CELL, CellLabel, LabelledSketch

_TEXT: tuple[Kind, ...] = "paragraph", "item", "row"


def labelled_sketch(page: LabelledPage) -> LabelledSketch | None:
    """None if the labels have no blocks, or hardly any text."""
    if not (result := page.result) or len(lines := result.lines) < 2:
        return None
    labels = _labels(result)
    found = evidence.gather(Pyramid(page.load()), lines, result.angle)
    # A line that was trimmed or divided is a new one, and takes the label of the nearest.
    middles = np.array([np.mean(line.polygon, 0) for line in lines])

    def label(line: Line) -> tuple[object, ...]:
        if id(line) not in labels:
            line = lines[np.hypot(*(middles - np.mean(line.polygon, 0)).T).argmin()]
        return labels[id(line)]

    own = np.array([label(piece.spans[0].line) for piece in found.pieces], LABEL)
    return LabelledSketch(Sketch.of(found), own)


def _labels(page: Page) -> dict[int, tuple[object, ...]]:
    """By the `id` of each line."""
    parts: list[tuple[PieceKind, CellLabel, tuple[Line, ...]]] = []
    for index, block in enumerate(page.blocks):
        if not block.table:
            kind = PieceKind.TEXT if block.kind in _TEXT else PieceKind[block.kind.upper()]
            parts.append((kind, NO_CELL, block.lines))
            continue
        for cell in block.table.cells:
            rows = cell.row, cell.row + cell.row_span
            columns = cell.column, cell.column + cell.column_span
            label = CellLabel(index, rows, columns, cell.row < block.table.header_rows)
            parts.append((PieceKind.TABLE, label, cell.lines))
    return {
        id(line): (kind, number, *cell)
        for number, (kind, cell, lines) in enumerate(parts)
        for line in lines
    }
