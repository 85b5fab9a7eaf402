"""Groups boxes into rows: top to bottom, and each from left to right."""

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from inkread.layout import wording
from inkread.layout.boxes import Box, Piece

SAME_ROW = 0.5  # between the middles of neighbours
SLIPPED, ENTERED = 0.85, 1.2  # the same on a form; for an entry beside a label that has none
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


def interlocked(found: list[list[Piece]]) -> list[list[Piece]]:
    """Join rows that overlap in height and fill each other's gaps, as entries in a form do."""
    merged = found[:1]
    for row, following in zip_longest(found[1:], found[2:]):
        misfit = _clash(merged[-1], row)
        entered = _asks(row) and not any(wording.is_labelled(each.text) for each in merged[-1])
        if misfit < (ENTERED if entered else SLIPPED) and not (
            following and _clash(row, following) < misfit
        ):
            merged[-1] = sorted([*merged[-1], *row], key=lambda box: box.left)
        else:
            merged.append(row)
    return merged


def _asks(row: Sequence[Piece]) -> bool:
    return row[0].text[-1] in ":："


def _clash(upper: Sequence[Box], lower: Sequence[Box]) -> float:
    if level(lower) - level(upper) > 2 * lower[0].size:
        return math.inf
    return max(_misfit(box, upper) for box in lower)


def level(row: Sequence[Box]) -> float:
    return sum(box.y for box in row) / len(row)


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
