"""Turns the cells that a CTPN head marks as text into proposals: one per line and column."""

import numpy as np

from inkread.core.arrays import Array
from inkread.models import anchors

# Proposals are rows of an array with these fields. LEFT and RIGHT are distances to the line's ends
# in slices; the links are logits that the line continues.
COLUMN, Y, HEIGHT, SLOPE, LEFT, RIGHT, LINK_LEFT, LINK_RIGHT, SCORE = range(9)
FIELDS = 9
COLUMN_KEY = 1e7  # COLUMN * COLUMN_KEY + Y orders proposals by column, then from the top

MIN_SCORE = 0.35
MAX_IOU = 0.27  # of two proposals in a column


def from_cells(cells: Array, scores: Array, first_row: int, first_column: int) -> Array:
    """A raw proposal for each cell with text. `cells` is one tile's part of the whole grid."""
    row, column = np.nonzero(scores > MIN_SCORE)
    found = cells[row, column]
    index, best = np.arange(len(row)), found[:, anchors.SCORE].argmax(1)
    anchor = anchors.HEIGHTS[best]
    y = (first_row + row + 0.5) * anchors.ROW + found[:, anchors.V_C][index, best] * anchor
    height = anchor * np.exp(found[:, anchors.V_H][index, best].clip(-1, 1))
    slope = np.tan(found[:, anchors.ANGLE].clip(-1.3, 1.3))
    sides, links = found[:, anchors.SIDES], found[:, anchors.LINKS]
    return np.column_stack(
        [first_column + column, y, height, slope, sides, links, scores[row, column]]
    )


def keys(proposals: Array) -> Array:
    return proposals[:, COLUMN] * COLUMN_KEY + proposals[:, Y]


def merge(raw: Array) -> Array:
    """Leaves one proposal per line and column, sorted by `keys`."""
    return _suppress(_vote(raw[keys(raw).argsort()]))


def run_starts(differs_from_previous: Array) -> Array:
    return np.flatnonzero(np.concatenate([[True], differs_from_previous]))


def _vote(raw: Array) -> Array:
    """Box voting: averages the neighbouring cells that describe the same slice."""
    heights = raw[1:, HEIGHT], raw[:-1, HEIGHT]
    low, high = np.minimum(*heights), np.maximum(*heights)
    apart = (np.diff(raw[:, COLUMN]) > 0) | (np.diff(raw[:, Y]) > 0.22 * low) | (high > 1.6 * low)
    starts = run_starts(apart)
    weight = raw[:, SCORE, None] ** 3
    voted: Array = np.add.reduceat(raw * weight, starts) / np.add.reduceat(weight, starts)
    voted[:, COLUMN] = raw[starts, COLUMN]
    voted[:, SCORE] = np.maximum.reduceat(raw[:, SCORE], starts)
    return voted


def _suppress(proposals: Array) -> Array:
    """Non-maximum suppression within each column."""
    column, y, score = proposals[:, COLUMN], proposals[:, Y], proposals[:, SCORE]
    extent = proposals[:, HEIGHT] * np.hypot(1, proposals[:, SLOPE])
    top, bottom = y - extent / 2, y + extent / 2
    keep = np.ones(len(proposals), bool)
    for gap in range(1, min(5, len(proposals))):
        upper, lower = slice(None, -gap), slice(gap, None)
        common = np.minimum(bottom[lower], bottom[upper]) - np.maximum(top[lower], top[upper])
        union = extent[lower] + extent[upper] - common
        clash = (column[lower] == column[upper]) & (common > MAX_IOU * union)
        lower_wins = score[lower] > score[upper]
        keep[upper] &= ~(clash & lower_wins)
        keep[lower] &= ~(clash & ~lower_wins)
    return proposals[keep]
