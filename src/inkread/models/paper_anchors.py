"""The output layout of the published CTPN. Training and reading both use it.

The image is a grid of CELL px squares. Each holds ten anchors, CELL px wide, and each anchor the
five values below.
"""

import math

import numpy as np

from inkread.core.arrays import Array

CELL = 16
HEIGHTS = (11 / 0.7 ** np.arange(10)).astype(np.float32)
BACKGROUND, TEXT, V_C, V_H, SIDE = range(5)  # the first two are logits
VALUES = 5
MAX_ENLARGED_PIXELS = 4_000_000  # a thin strip would otherwise grow without bound


def input_size(width: int, height: int, short_side: int) -> tuple[int, int]:
    """The network's input width and height: the same aspect ratio, rounded to whole cells."""
    max_scale = max(math.sqrt(MAX_ENLARGED_PIXELS / width / height), 1)
    scale = min(short_side / min(width, height), max_scale)
    return max(round(width * scale / CELL), 1) * CELL, max(round(height * scale / CELL), 1) * CELL


def centre(cells: Array) -> Array:
    """The centres of the anchors in these rows or columns, in pixels."""
    return (cells + 0.5) * CELL


def encode(y: Array, height: Array, anchor_y: Array, anchor_height: Array) -> tuple[Array, Array]:
    """v_c and v_h of a slice with this centre and height."""
    return (y - anchor_y) / anchor_height, np.log(height / anchor_height)


def decode(v_c: Array, v_h: Array, anchor_y: Array, anchor_height: Array) -> tuple[Array, Array]:
    return anchor_y + v_c * anchor_height, anchor_height * np.exp(v_h)


def encode_side(x_side: Array, anchor_x: Array) -> Array:
    offset: Array = (x_side - anchor_x) / CELL
    return offset


def decode_side(offset: Array, anchor_x: Array) -> Array:
    x_side: Array = anchor_x + offset * CELL
    return x_side


def common_height(y: Array, height: Array, other_y: Array, other_height: Array) -> Array:
    """The vertical overlap of two slices. In one column, their widths are equal."""
    bottom = np.minimum(y + height / 2, other_y + other_height / 2)
    return (bottom - np.maximum(y - height / 2, other_y - other_height / 2)).clip(min=0)


def iou(y: Array, height: Array, other_y: Array, other_height: Array) -> Array:
    common = common_height(y, height, other_y, other_height)
    share: Array = common / (height + other_height - common)
    return share
