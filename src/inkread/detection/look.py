"""One look at part of a page: resize, run CTPN tile by tile, and build lines across the tiles."""

from itertools import product
from typing import NamedTuple, cast

import cv2
import numpy as np

from inkread.anchors import ROW, SLICE
from inkread.arrays import Array, Rgb
from inkread.detection import proposals
from inkread.detection.chains import build_lines
from inkread.detection.tiling import Span, cover
from inkread.geometry import Band
from inkread.imaging import Pyramid, paper_colour, resize
from inkread.runtime import Network, Runtime

MOST_STRETCH = 1.15


class Window(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def look(
    network: Network, runtime: Runtime, page: Pyramid, window: Window, scale: float
) -> list[Band]:
    """The lines in `window`, seen at about `scale`, in page coordinates."""
    reduced, factor = page.reduced(1 / scale)
    left, top, right, bottom = (side // factor for side in window)
    part, scale = reduced[top:bottom, left:right], scale * factor
    if not part.size:
        return []
    down, across = (cover(side * scale) for side in part.shape[:2])
    image, (zoom_x, zoom_y) = _fit(part, scale, across[-1].stop, down[-1].stop)

    def propose(tile: tuple[Span, Span]) -> tuple[Array, Array]:
        y, x = tile
        outputs = network(image[None, y.start : y.stop, x.start : x.stop].copy())
        rows, row_scores, columns, column_scores = (output[0] for output in outputs)
        return _kept(rows, row_scores, y, x), _kept(columns, column_scores, x, y)

    by_head = zip(*runtime.map(propose, product(down, across)), strict=True)
    rows, columns = (_lines(np.concatenate(found)) for found in by_head)
    to_page = factor * np.array([[1 / zoom_x, 0, left], [0, 1 / zoom_y, top]])
    # The column head saw the image transposed, which also swaps the edges of a line.
    columns = [Band(band.edges[::-1, :, ::-1], band.score) for band in columns]
    return [band.mapped(to_page) for band in rows + columns]


def _fit(part: Rgb, scale: float, width: int, height: int) -> tuple[Rgb, tuple[float, float]]:
    """Stretch to the size of the tiles, and pad where that would distort a thin image."""
    rows, columns = part.shape[:2]
    inner_width, inner_height = (
        size if size <= MOST_STRETCH * scale * side else max(round(scale * side), 1)
        for size, side in ((width, columns), (height, rows))
    )
    image = resize(part, inner_width, inner_height)
    if (inner_width, inner_height) != (width, height):
        padding = 0, height - inner_height, 0, width - inner_width
        paper = paper_colour(image)
        image = cast(Rgb, cv2.copyMakeBorder(image, *padding, cv2.BORDER_CONSTANT, value=paper))
    return image, (inner_width / columns, inner_height / rows)


def _kept(cells: Array, scores: Array, down: Span, across: Span) -> Array:
    own = down.cells(ROW), across.cells(SLICE)
    return proposals.from_cells(
        cells[own], scores[own], down.keep_start // ROW, across.keep_start // SLICE
    )


def _lines(raw: Array) -> list[Band]:
    return build_lines(proposals.merge(raw)) if len(raw) else []
