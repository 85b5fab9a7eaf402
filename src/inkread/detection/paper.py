"""Runs the published CTPN: one pass at a fixed short side, then the paper's line construction."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band, overlaps, shapes_of
from inkread.core.imaging import Pyramid, resize
from inkread.detection.detector import USUAL, Detail
from inkread.detection.tiling import MAX_SHRINK, TileSpan, cover
from inkread.models import paper_anchors as anchors
from inkread.models.model_folder import Model
from inkread.models.paper_anchors import CELL
from inkread.runtime import Runtime

MIN_SCORE, MAX_IOU = 0.7, 0.3
MAX_DISTANCE, MIN_OVERLAP, MIN_HEIGHT_RATIO = 50, 0.7, 0.7  # of two neighbours


class Proposals(NamedTuple):
    """An array for each field."""

    column: Array
    y: Array
    height: Array
    side: Array  # x of the line's nearer end
    score: Array

    def at(self, indices: Array | list[int]) -> "Proposals":
        return Proposals(*(field[indices] for field in self))


class PaperDetector:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._network, self._runtime = runtime.open(model.networks["detector"]), runtime
        self._short_side = int(model.settings["short_side"])
        self._refine_sides = bool(model.settings["side_refinement"])

    def detect(
        self, page: Pyramid, detail: Detail = USUAL, searched: range | None = None
    ) -> list[Band]:
        """It searches the whole page at one scale, so the options change nothing."""
        width, height = page.width, page.height
        columns, rows = anchors.input_size(width, height, self._short_side)
        image = resize(page.pixels, columns, rows)

        def propose(tile: tuple[TileSpan, TileSpan]) -> Proposals:
            y, x = tile
            cells = self._network(image[None, y.start : y.stop, x.start : x.stop].copy())[0][0]
            own = cells[y.cells(CELL), x.cells(CELL)]
            return from_cells(own, y.keep_start // CELL, x.keep_start // CELL)

        tiles = product(cover(rows * MAX_SHRINK), cover(columns * MAX_SHRINK))
        fields = zip(*self._runtime.map(propose, tiles), strict=True)
        bands = build_lines(Proposals(*map(np.concatenate, fields)), self._refine_sides)
        to_page = np.array([[width / columns, 0, 0], [0, height / rows, 0]])
        return [band.mapped(to_page) for band in bands]


def from_cells(cells: Array, first_row: int = 0, first_column: int = 0) -> Proposals:
    """The anchors of `cells` (rows, columns, anchors, values) that are likely to be text."""
    odds = np.exp((cells[..., anchors.TEXT] - cells[..., anchors.BACKGROUND]).clip(-30, 30))
    scores = odds / (1 + odds)
    row, column, anchor = found = np.nonzero(scores > MIN_SCORE)
    values, column = cells[found], column + first_column
    v_c, v_h = values[:, anchors.V_C], values[:, anchors.V_H].clip(-3, 3)
    y, height = anchors.decode(v_c, v_h, anchors.centre(row + first_row), anchors.HEIGHTS[anchor])
    side = anchors.decode_side(values[:, anchors.SIDE], anchors.centre(column))
    return Proposals(column, y, height, side, scores[found])


def build_lines(proposals: Proposals, refine_sides: bool) -> list[Band]:
    columns = _suppressed(proposals)
    following = {
        index: right
        for indices in columns.values()
        for index in indices
        if (right := _neighbour(proposals, columns, index, 1)) is not None
        and _neighbour(proposals, columns, right, -1) == index
    }
    kept = {index for indices in columns.values() for index in indices}
    chains = [[first] for first in sorted(kept - set(following.values()))]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return _suppressed_lines([_line(proposals.at(chain), refine_sides) for chain in chains])


def _suppressed(proposals: Proposals) -> dict[int, list[int]]:
    """Non-maximum suppression in each column. Returns the indices that remain, best first."""
    columns: dict[int, list[int]] = defaultdict(list)
    y, height = proposals.y, proposals.height
    for index in np.argsort(-proposals.score, kind="stable").tolist():
        kept = columns[int(proposals.column[index])]
        if not (anchors.iou(y[index], height[index], y[kept], height[kept]) > MAX_IOU).any():
            kept.append(index)
    return dict(columns)


def _neighbour(
    proposals: Proposals, columns: dict[int, list[int]], index: int, direction: int
) -> int | None:
    """The nearest proposal on one side that continues this one; of several, the best."""
    y, height = proposals.y, proposals.height
    for distance in range(CELL, MAX_DISTANCE, CELL):
        others = columns.get(int(proposals.column[index]) + direction * distance // CELL, [])
        low, high = (each(height[index], height[others]) for each in (np.minimum, np.maximum))
        common = anchors.common_height(y[index], height[index], y[others], height[others])
        fits = (common > MIN_OVERLAP * low) & (low >= MIN_HEIGHT_RATIO * high)
        if fits.any():
            return others[int(fits.argmax())]
    return None


def _line(chain: Proposals, refine_sides: bool) -> Band:
    x = anchors.centre(chain.column)
    start, end = x[0] - CELL / 2, x[-1] + CELL / 2
    if refine_sides:  # in a very short line, both slices may predict the same end
        middle = (start + end) / 2
        start = chain.side[0] if chain.side[0] < middle else start
        end = chain.side[-1] if chain.side[-1] > middle else end
    degree = min(len(x) - 1, 1)
    edges = [
        np.column_stack([(start, end), np.polyval(np.polyfit(x, y, degree), (start, end))])
        for y in (chain.y - chain.height / 2, chain.y + chain.height / 2)
    ]
    return Band(np.stack(edges), float(chain.score.mean()))


def _suppressed_lines(lines: list[Band]) -> list[Band]:
    """Non-maximum suppression of whole lines."""
    lines = sorted(lines, key=lambda line: -line.score)
    shapes, dropped = shapes_of([line.outline for line in lines]), set()
    for better, worse, common in sorted(overlaps(shapes, shapes)):
        union = shapes[better].area + shapes[worse].area - common
        if better not in dropped and common > MAX_IOU * union:
            dropped.add(worse)
    return [line for index, line in enumerate(lines) if index not in dropped]
