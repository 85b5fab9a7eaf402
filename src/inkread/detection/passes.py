"""One detection pass: resizes part of a page, runs CTPN on tiles, and builds lines across them."""

from itertools import product
from typing import NamedTuple, cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid, paper_colour, resize
from inkread.detection import proposals
from inkread.detection.chains import build_lines
from inkread.detection.tiling import TileSpan, cover
from inkread.models.anchors import ROW, SLICE
from inkread.runtime import Network, Runtime

MOST_STRETCH = 1.15
MOSTLY_BLANK = 0.5  # of a tile; a smaller saving is not worth another input shape
MAX_RESIZED_PIXELS = 16_000_000  # a larger image is resampled a tile at a time


class Window(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def detection_pass(
    network: Network,
    runtime: Runtime,
    page: Pyramid,
    window: Window,
    scale: float,
    searched: range | None,
) -> list[Band]:
    """The lines in `window`, detected at about `scale`, in page coordinates.

    Outside the `searched` rows of the page, the paper counts as blank.
    """
    reduced, factor = page.reduced(1 / scale)
    left, top, right, bottom = (side // factor for side in window)
    part, scale = reduced[top:bottom, left:right], scale * factor
    if not part.size:
        return []
    down, across = (cover(side * scale) for side in part.shape[:2])
    tiled = _TiledImage(part, scale, across[-1].stop, down[-1].stop)
    zoom_x, zoom_y = tiled.zoom
    searched = searched or range(page.height)
    first, last = (round((row / factor - top) * zoom_y) for row in (searched.start, searched.stop))

    def propose(tile: tuple[TileSpan, TileSpan]) -> tuple[Array, Array]:
        if not (marked := _marked_part(tiled.tile(*tile), *tile, range(first, last))):
            return np.empty((0, proposals.FIELDS)), np.empty((0, proposals.FIELDS))
        image, y, x = marked
        rows, row_scores, columns, column_scores = (output[0] for output in network(image[None]))
        return _propose(rows, row_scores, y, x), _propose(columns, column_scores, x, y)

    by_head = zip(*runtime.map(propose, product(down, across)), strict=True)
    rows, columns = (_lines(np.concatenate(found)) for found in by_head)
    to_page = factor * np.array([[1 / zoom_x, 0, left], [0, 1 / zoom_y, top]])
    # The column head saw the image transposed, which also swaps the edges of a line.
    columns = [Band(band.edges[::-1, :, ::-1], band.score) for band in columns]
    return [band.mapped(to_page) for band in rows + columns]


class _TiledImage:
    """An image stretched to the size of the tiles, and padded where that would distort it."""

    def __init__(self, part: Rgb, scale: float, width: int, height: int) -> None:
        rows, columns = part.shape[:2]
        self._width, self._height = (
            size if size <= MOST_STRETCH * scale * side else max(round(scale * side), 1)
            for size, side in ((width, columns), (height, rows))
        )
        self.zoom = self._width / columns, self._height / rows
        self._resized = self._width * self._height <= MAX_RESIZED_PIXELS
        self._image = resize(part, self._width, self._height) if self._resized else part

    def tile(self, y: TileSpan, x: TileSpan) -> Rgb:
        """The tile's pixels, as a contiguous copy."""
        window = Window(x.start, y.start, min(x.stop, self._width), min(y.stop, self._height))
        if self._resized:
            image = self._image[window.top : window.bottom, window.left : window.right]
        else:
            image = self._resampled(window)
        if (window.right, window.bottom) == (x.stop, y.stop):
            return image.copy()
        padding = 0, y.stop - window.bottom, 0, x.stop - window.right
        paper = paper_colour(self._image)
        return cast(Rgb, cv2.copyMakeBorder(image, *padding, cv2.BORDER_CONSTANT, value=paper))

    def _resampled(self, window: Window) -> Rgb:
        """The pixels that `window` would have if the whole image were resized."""
        step = 1 / np.array(self.zoom)
        first, last = (np.reshape(window, (2, 2)) + 0.5) * step - 0.5
        (left, top), (right, bottom) = first.clip(0).astype(int), last.astype(int) + 2
        source = self._image[top:bottom, left:right]
        matrix = np.column_stack([np.diag(step), first - (left, top)])
        size = window.right - window.left, window.bottom - window.top
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cast(Rgb, cv2.warpAffine(source, matrix, size, None, flags, cv2.BORDER_REPLICATE))


def _marked_part(
    image: Rgb, y: TileSpan, x: TileSpan, rows: range
) -> tuple[Rgb, TileSpan, TileSpan] | None:
    """A tile without its wide margins of one colour, or None if it has no marks in `rows`.

    Without its own text, a PDF's page often shows only a logo or a chart.
    """
    paper = image[0, 0].astype(float)
    marks = cv2.bitwise_not(cv2.inRange(image, paper, paper))
    marks[: max(rows.start - y.start, 0)] = marks[max(rows.stop - y.start, 0) :] = 0
    left, top, width, height = cv2.boundingRect(marks)
    if not width:
        return None
    down, across = y.around(top, height), x.around(left, width)
    if down.size * across.size > (1 - MOSTLY_BLANK) * y.size * x.size:
        return image, y, x
    part = image[down.start - y.start :, across.start - x.start :]
    return part[: down.size, : across.size].copy(), down, across


def _propose(cells: Array, scores: Array, down: TileSpan, across: TileSpan) -> Array:
    own = down.cells(ROW), across.cells(SLICE)
    return proposals.from_cells(
        cells[own], scores[own], down.keep_start // ROW, across.keep_start // SLICE
    )


def _lines(raw: Array) -> list[Band]:
    return build_lines(proposals.merge(raw)) if len(raw) else []
