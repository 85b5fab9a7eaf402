"""Finds where a page without its own text shows more than rules, frames and tints.

Only that part needs detection. The test is on pixels, so it does not matter how they were drawn.
"""

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import marked_rows, resize
from inkread.inputs.pdf.resolution import DRAWN_DPI

LEAST_CONTRAST = 3  # grey levels
# In pixels of the page at half its size, so about 0.01 inch. The smallest legible text is thicker.
SHORTEST_RULE, THICKEST_RULE = 51, 4
MARGIN = 64  # pixels of the page, above and below the marks


def rows_to_search(background: Rgb, dpi: float) -> range:
    """The rows from the first mark that may be text to the last. They may be none."""
    rows, columns = (side // 2 for side in background.shape[:2])
    if dpi < DRAWN_DPI or not rows * columns:  # a line of small print could be as thin as a rule
        return range(len(background))
    marked = marked_rows(background[: 2 * rows]).reshape(rows, 2).any(1)
    if not marked.any():
        return range(0)
    # Two white rows on each side keep marks apart, so the others can be left out.
    kept = np.convolve(marked, np.ones(5))[2:-2] > 0
    kept |= kept.mean() > 0.5
    part = background[: 2 * rows, : 2 * columns]
    part = part if kept.all() else part[kept.repeat(2)]
    halved = resize(part, columns, len(part) // 2)
    steps = cv2.cvtColor(_filtered(halved, cv2.MORPH_GRADIENT, 2, 2), cv2.COLOR_RGB2GRAY)
    edges = cv2.threshold(steps, LEAST_CONTRAST - 1, 255, cv2.THRESH_BINARY)[1]
    x, y, width, height = cv2.boundingRect(edges)
    if height <= THICKEST_RULE or not (found := _unruled(edges[y : y + height, x : x + width])):
        return range(0)
    first, last = (2 * np.flatnonzero(kept)[y + np.array([min(found), max(found)])]).tolist()
    return range(max(first - MARGIN, 0), min(last + MARGIN, len(background)))


def _unruled(edges: Array) -> list[int]:
    """The top and bottom rows of the marks that are no rules.

    A rule's edge is thin, and level, part of a long upright one, or between two rules.
    """
    thick = _filtered(edges, cv2.MORPH_ERODE, THICKEST_RULE + 1, THICKEST_RULE + 1)
    _, top, _, height = cv2.boundingRect(thick)
    rows = [top, top + height - 1] if height else []
    level = _filtered(edges, cv2.MORPH_OPEN, 1, SHORTEST_RULE)
    upright = _filtered(edges, cv2.MORPH_OPEN, SHORTEST_RULE, 1)
    rest = cv2.subtract(edges, cv2.max(level, upright))
    rest[top : top + height] = 0  # searched anyway, and a photograph has very many marks
    marks, _ = cv2.findContours(rest, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for x, y, width, height in map(cv2.boundingRect, marks):
        if height > THICKEST_RULE and not _joins_rules(level, x, y, width, height):
            rows += y, y + height - 1
    return rows


def _joins_rules(level: Array, x: int, y: int, width: int, height: int) -> bool:
    """Whether a mark is the side of a low cell or tint: it runs from one level rule to another."""
    if width > THICKEST_RULE or y == 0 or y + height == len(level):
        return False
    return bool(level[[y - 1, y + height], x : x + width].any(1).all())


def _filtered(image: Array, operation: int, height: int, width: int) -> Array:
    """No edge continues beyond the image, and its border is not an edge."""
    border = cv2.BORDER_REPLICATE if operation == cv2.MORPH_GRADIENT else cv2.BORDER_CONSTANT
    kernel = np.ones((height, width), np.uint8)
    return cv2.morphologyEx(image, operation, kernel, borderType=border, borderValue=0)
