"""Finds which rectangles meet, without comparing each with all the others."""

import numpy as np
import shapely

from inkread.core.arrays import Array

FEW_PAIRS = 100_000  # up to here, comparing all is quicker than building a tree


def meeting(first: Array, second: Array) -> tuple[Array, Array]:
    """The indices of each pair that meets. Both are (4, n): left, top, right and bottom."""
    if first.shape[1] * second.shape[1] <= FEW_PAIRS:
        met = (first[:2, :, None] <= second[2:, None]) & (second[:2, None] <= first[2:, :, None])
        ours, theirs = np.divmod(np.flatnonzero(met[0] & met[1]), second.shape[1])
    else:
        ours, theirs = shapely.STRtree(shapely.box(*second)).query(shapely.box(*first))
    return ours, theirs


def least(count: int, owners: Array, values: Array) -> Array:
    """The least of the values of each of `count` owners, or infinity if it has none."""
    found = np.full(count, np.inf)
    np.minimum.at(found, owners, values)
    return found


def nearest(count: int, owners: Array, values: Array) -> tuple[Array, Array]:
    """Like `least`, and also the index of each such value, or -1."""
    found, index = least(count, owners, values), np.full(count, -1)
    best = np.flatnonzero(values == found[owners])
    index[owners[best]] = best
    return found, index
