"""Reading order by rows: top to bottom and left to right, or right to left for columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkread.geometry import Band

SAME_ROW = 0.5  # of the lower line's height, between the centres of neighbours
OPEN_ROWS = 3  # the latest rows, which a line may still join


class _Box(NamedTuple):
    """A line in the frame in which the page's text is level."""

    y: float
    left: float
    right: float
    height: float
    slope: float
    number: int

    def y_at(self, x: float) -> float:
        return self.y + self.slope * (
            min(max(x, self.left), self.right) - (self.left + self.right) / 2
        )


def rows(bands: Sequence[Band]) -> list[list[int]]:
    """The indices of `bands` in reading order, grouped by the row that they share."""
    if not bands:
        return []
    angle = _main_direction(bands)
    found: list[list[_Box]] = []
    for box in sorted(_level(band, angle, number) for number, band in enumerate(bands)):
        latest = found[-OPEN_ROWS:]
        misfits = [_misfit(box, row) for row in latest]
        if misfits and min(misfits) < SAME_ROW:
            latest[misfits.index(min(misfits))].append(box)
        else:
            found.append([box])
    return [[box.number for box in sorted(row, key=lambda box: box.left)] for row in found]


def _main_direction(bands: Sequence[Band]) -> float:
    """The median reading direction, by length, of the rows or else of the columns."""
    angles = np.array([band.angle for band in bands])
    weights = np.array([band.length / band.height for band in bands])
    level, downwards = (np.abs(angles - way) <= math.pi / 4 for way in (0, math.pi / 2))
    chosen = downwards if weights[downwards].sum() > 2 * weights[level].sum() else level
    if not chosen.any():
        return 0.0
    return float(np.quantile(angles[chosen], 0.5, weights=weights[chosen], method="inverted_cdf"))


def _level(band: Band, angle: float, number: int) -> _Box:
    cos, sin = math.cos(angle), math.sin(angle)
    ends = band.centres[0], band.centres[-1]
    (x0, y0), (x1, y1) = sorted((x * cos + y * sin, y * cos - x * sin) for x, y in ends)
    if abs(y1 - y0) > x1 - x0:  # a line across the others stands where it begins
        half = band.height / 2
        return _Box(min(y0, y1) + half, x0 - half, x1 + half, band.height, 0, number)
    return _Box((y0 + y1) / 2, x0, x1, band.height, (y1 - y0) / max(x1 - x0, 1), number)


def _misfit(box: _Box, row: list[_Box]) -> float:
    """How far a line is from continuing its nearest neighbour in a row, in heights."""
    gap, near = min((max(other.left - box.right, box.left - other.right), other) for other in row)
    height = min(box.height, near.height)
    if gap < -height:  # one above the other
        return math.inf
    x = (max(box.left, near.left) + min(box.right, near.right)) / 2
    return abs(box.y_at(x) - near.y_at(x)) / (0.75 * height + 0.25 * max(box.height, near.height))
