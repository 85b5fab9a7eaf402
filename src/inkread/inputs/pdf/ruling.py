"""Tells whether a page without its own text shows only rules, frames and tints.

Such a page needs no detection. The test is on pixels, so it does not matter how they were drawn.
"""

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import marked_rows, resize
from inkread.inputs.pdf.resolution import DRAWN_DPI

LEAST_CONTRAST = 3  # grey levels
# In pixels of the page at half its size, so about 0.01 inch. The smallest legible text is thicker.
SHORTEST_RULE, THICKEST_RULE = 51, 4


def has_only_rules(background: Rgb, dpi: float) -> bool:
    """Whether each edge is thin, and level, part of a long upright one, or between two rules."""
    if dpi < DRAWN_DPI:  # a line of small print could be as thin as a rule
        return False
    rows, columns = (side // 2 for side in background.shape[:2])
    if not rows * columns:
        return False
    marked = marked_rows(background[: 2 * rows]).reshape(rows, 2).any(1)
    if not marked.any():
        return True
    # Two white rows on each side keep marks apart, so the others can be left out.
    kept = np.convolve(marked, np.ones(5))[2:-2] > 0
    part = background[: 2 * rows, : 2 * columns]
    part = part if kept.mean() > 0.5 else part[kept.repeat(2)]
    halved = resize(part, columns, len(part) // 2)
    steps = cv2.cvtColor(_filtered(halved, cv2.MORPH_GRADIENT, 2, 2), cv2.COLOR_RGB2GRAY)
    edges = cv2.threshold(steps, LEAST_CONTRAST - 1, 255, cv2.THRESH_BINARY)[1]
    x, y, width, height = cv2.boundingRect(edges)
    if height <= THICKEST_RULE:
        return True
    edges = edges[y : y + height, x : x + width]
    if _filtered(edges, cv2.MORPH_ERODE, THICKEST_RULE + 1, THICKEST_RULE + 1).any():
        return False
    level = _filtered(edges, cv2.MORPH_OPEN, 1, SHORTEST_RULE)
    upright = _filtered(edges, cv2.MORPH_OPEN, SHORTEST_RULE, 1)
    rest = cv2.subtract(edges, cv2.max(level, upright))
    marks, _ = cv2.findContours(rest, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    boxes = map(cv2.boundingRect, marks)
    return all(box[3] <= THICKEST_RULE or _joins_rules(level, *box) for box in boxes)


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
