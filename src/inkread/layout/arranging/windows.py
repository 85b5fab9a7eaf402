"""Lays out a crowded page in parts, as the network's cost grows with the square of the pieces."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.arranging import groups
from inkread.layout.arranging.cells import Slot, without_overlaps
from inkread.layout.arranging.groups import Group
from inkread.layout.boxes import Piece, hull
from inkread.layout.network.predictor import Predict
from inkread.layout.network.sketch import Sketch

MOST_PIECES = 448  # that the network sees at once
LEAST_SHARE = 0.2  # of the pieces, on each side of a cut
MOST_CROSSING = 0.02  # of the pieces, across a gutter
AT_CUT = 4  # sizes between the two parts of a table


def grouped(pieces: Sequence[Piece], sketch: Sketch, predict: Predict) -> list[Group]:
    def lay_out(chosen: Array) -> list[Group]:
        own = [pieces[index] for index in chosen]
        if len(own) <= MOST_PIECES:
            return groups.predicted(own, predict(sketch.part(chosen)))
        left, right, y = sketch.boxes[chosen].T[:3]
        if 2 * sum(piece.is_prose for piece in own) > len(own) and (cut := _gutter(left, right)):
            return [group for part in cut for group in lay_out(chosen[part])]
        above, below = (lay_out(chosen[part]) for part in _widest_gap(y))
        return _stitched(above, below)

    return lay_out(np.arange(len(pieces)))


def _gutter(left: Array, right: Array) -> list[Array]:
    """The indices on each side of a gutter, if there is one. What crosses it goes to the left."""
    order, count = left.argsort(), len(left)
    cuts = np.arange(int(LEAST_SHARE * count), int((1 - LEAST_SHARE) * count))
    crossing = cuts - np.sort(right).searchsorted(left[order[cuts]])
    best = (crossing + np.abs(cuts / count - 0.5)).argmin()
    return np.split(order, [cuts[best]]) if crossing[best] <= MOST_CROSSING * count else []


def _widest_gap(y: Array) -> list[Array]:
    """The indices above and below it. Gaps near the middle are preferred."""
    order, count = y.argsort(kind="stable"), len(y)
    cuts = np.arange(int(LEAST_SHARE * count), int((1 - LEAST_SHARE) * count))
    gaps = y[order[cuts]] - y[order[cuts - 1]] + 1e-3
    return np.split(order, [cuts[(gaps * (1 - np.abs(cuts / count - 0.5))).argmax()]])


def _stitched(above: list[Group], below: list[Group]) -> list[Group]:
    """Joins the tables that the cut went through."""
    result, rest = list(above), list(below)
    for index, upper in enumerate(above):
        for lower in rest if upper.slots else ():
            if lower.slots and _meet(upper, lower):
                result[index] = Group.table(_one_below_other(upper.slots, lower.slots))
                rest.remove(lower)
                break
    return result + rest


def _meet(upper: Group, lower: Group) -> bool:
    first, second = hull(upper.pieces), hull(lower.pieces)
    shared = min(first.right, second.right) - max(first.left, second.left)
    near = second.top - first.bottom < AT_CUT * first.size
    return near and 2 * shared > max(first.width, second.width)


def _one_below_other(upper: list[Slot], lower: list[Slot]) -> list[Slot]:
    """Columns of the two parts are one where their texts overlap."""
    extents = [
        (extent, part, column)
        for part, slots in enumerate((upper, lower))
        for column, extent in _column_extents(slots).items()
    ]
    extents.sort(key=lambda each: sum(each[0]))
    columns: list[dict[int, int]] = [{}, {}]
    parts: set[int] = set()  # that have text in the latest column
    count = 0
    for (before, *_), (extent, part, column) in pairwise([extents[0], *extents]):
        if part in parts or extent[0] > before[1]:
            count, parts = count + 1, set()
        parts.add(part)
        columns[part][column] = count
    height = max(slot.rows.stop for slot in upper)
    moved = []
    for slots, new, shift in zip((upper, lower), columns, (0, height), strict=True):
        for slot in slots:
            own = [new[column] for column in slot.columns if column in new] or [0]
            rows = range(slot.rows.start + shift, slot.rows.stop + shift)
            in_header = slot.in_header and not shift
            moved.append(
                Slot(rows, range(min(own), max(own) + 1), slot.width, slot.pieces, in_header)
            )
    return without_overlaps(moved)


def _column_extents(slots: list[Slot]) -> dict[int, tuple[float, float]]:
    """The usual left and right of the text in each column, with some room to spare."""
    members: dict[int, list[Piece]] = defaultdict(list)
    for slot in sorted(slots, key=lambda slot: len(slot.columns)):
        if len(slot.columns) == 1 or not any(column in members for column in slot.columns):
            members[slot.columns.start] += slot.pieces
    return {
        column: tuple(np.median([(p.left - p.size / 2, p.right + p.size / 2) for p in own], 0))
        for column, own in members.items()
    }
