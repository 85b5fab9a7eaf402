"""Straightens a band of the page into a crop."""

import math
from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.geometry import END_MARGIN, MARGIN, Band, distances_in_crop
from inkread.core.imaging import Colour, Pyramid
from inkread.models.frames import HEIGHT, WIDEST_ASPECT

ENDS = np.array([0.0, 1.0])
MAX_ENLARGEMENT = 1.2  # of a reduced copy; from the next larger one, warping would skip pixels
WIDEST_PIECE = 8192  # OpenCV cannot warp images with a side over 32,767 px


def cut(page: Pyramid, band: Band, paper: Colour | None = None) -> Rgb:
    """The upright line with margins. `paper` is the colour outside the page, by default its own."""
    thickness = band.height * (1 + 2 * MARGIN)
    span = band.length + 2 * END_MARGIN * band.height
    # A crop that the rectifier may read as a word needs twice the resolution.
    is_word = band.length <= WIDEST_ASPECT * band.height and thickness >= 1.5 * HEIGHT
    rows = 2 * HEIGHT if is_word else HEIGHT
    columns = max(round(span * rows / thickness), 1)
    image, factor = page.reduced(MAX_ENLARGEMENT * thickness / rows)
    paper = paper or page.paper
    count = math.ceil(max(columns, span / factor) / WIDEST_PIECE)
    if band.straight and count == 1:
        return _warp(image, _edges(band, ENDS, factor), columns, rows, paper)
    along = np.array_split((np.arange(columns) + 0.5) / columns, min(count, columns))
    return np.hstack([_remap(image, _edges(band, piece, factor), rows, paper) for piece in along])


def _edges(band: Band, shares: Array, factor: int) -> Array:
    """The crop's upper and lower edge on a reduced page, with pixel centres at whole numbers."""
    edges = band.edges_at(distances_in_crop(band, shares))
    widened: Array = (edges + (edges - edges[::-1]) * MARGIN) / factor - 0.5
    return widened


def _warp(page: Rgb, edges: Array, columns: int, rows: int, paper: Colour) -> Rgb:
    part, edges = _around(page, edges)
    corners = np.array([[0, 0], [columns, 0], [0, rows], [columns, rows]], np.float32) - 0.5
    matrix = cv2.getPerspectiveTransform(corners, edges.reshape(4, 2))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Rgb, cv2.warpPerspective(part, matrix, (columns, rows), None, flags, 0, paper))


def _remap(page: Rgb, edges: Array, rows: int, paper: Colour) -> Rgb:
    part, (above, below) = _around(page, edges)
    down = (np.arange(rows, dtype=np.float32) + 0.5) / rows
    x, y = (above[:, axis] + down[:, None] * (below - above)[:, axis] for axis in (0, 1))
    return cast(Rgb, cv2.remap(part, x, y, cv2.INTER_LINEAR, borderValue=paper))


def _around(page: Rgb, edges: Array) -> tuple[Rgb, Array]:
    """The part of the page that holds `edges`, and the edges within it."""
    height, width = page.shape[:2]
    (x0, y0), (x1, y1) = edges.min((0, 1)).tolist(), edges.max((0, 1)).tolist()
    left, top = min(max(int(x0), 0), width - 1), min(max(int(y0), 0), height - 1)
    part = page[top : max(int(y1) + 2, top + 1), left : max(int(x1) + 2, left + 1)]
    return part, (edges - (left, top)).astype(np.float32)
