"""Rasterizes polygons onto a coarse grid."""

from collections.abc import Iterable

import cv2
import numpy as np

from inkread.core.arrays import Array

GRAIN = 4  # px; the sides of a cell are multiples of it


def touched(polygons: Iterable[Array], grid: tuple[int, ...], cell: tuple[int, int]) -> Array:
    """A mask of the touched cells. `grid` is (rows, columns), `cell` (height, width) in px."""
    rows, columns, down, across = *grid, cell[0] // GRAIN, cell[1] // GRAIN
    mask = np.zeros((rows * down, columns * across), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.ascontiguousarray((polygon / GRAIN).clip(-1e4, 1e4), np.int32)], 1)
    return np.asarray(mask.reshape(rows, down, columns, across).any((1, 3)))
