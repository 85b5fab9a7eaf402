"""Groups boxes into rows: top to bottom, and each from left to right."""

import math
from collections.abc import Iterable, Sequence

from inkread.layout.boxes import Box

SAME_ROW = 0.5  # between the middles of neighbours
OPEN_ROWS = 3  # the latest rows, which a box may still join


def rows[AnyBox: Box](boxes: Iterable[AnyBox]) -> list[list[AnyBox]]:
    found: list[list[AnyBox]] = []
    for box in sorted(boxes, key=lambda box: (box.y, box.left)):
        latest = found[-OPEN_ROWS:]
        misfits = [_misfit(box, row) for row in latest]
        if misfits and min(misfits) < SAME_ROW:
            latest[misfits.index(min(misfits))].append(box)
        else:
            found.append([box])
    return [sorted(row, key=lambda box: box.left) for row in found]


def _misfit(box: Box, row: Sequence[Box]) -> float:
    """How far a box is from continuing its nearest neighbour in a row."""
    if box.y - row[-1].y > 1.5 * max(box.size, row[-1].size):  # most rows are plainly too far up
        return math.inf
    gaps = [max(other.left - box.right, box.left - other.right) for other in row]
    near = row[gaps.index(gap := min(gaps))]
    small, large = sorted((box.size, near.size))
    if gap < -min(small, 0.6 * box.width, 0.6 * near.width):  # one above the other
        return math.inf
    x = (max(box.left, near.left) + min(box.right, near.right)) / 2
    return abs(box.y_at(x) - near.y_at(x)) / (0.75 * small + 0.25 * large)
