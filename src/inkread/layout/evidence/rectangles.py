"""Arrays of upright rectangles, with left, top, right and bottom on the last axis."""

import cv2
import numpy as np

from inkread.core.arrays import Array


def of_mask(mask: Array) -> Array:
    """Around each connected part that is more than a line, also inside the holes of others."""
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    outer = [cv2.boundingRect(each) for each in outlines if cv2.contourArea(each, True) < 0]
    boxes = np.array(outer, int).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def cut_out(image: Array, box: Array) -> Array:
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def sides(boxes: Array) -> Array:
    """Width and height, which are 0 for an empty intersection."""
    lengths: Array = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return lengths


def areas(boxes: Array) -> Array:
    lengths = sides(boxes)
    products: Array = lengths[..., 0] * lengths[..., 1]
    return products


def around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def common(first: Array, second: Array) -> Array:
    """The intersection of each pair, as (first, second, 4)."""
    starts = np.maximum(first[:, None, :2], second[:, :2])
    return np.concatenate([starts, np.minimum(first[:, None, 2:], second[:, 2:])], 2)


def unions(boxes: Array, box: Array) -> Array:
    return np.hstack([np.minimum(boxes[:, :2], box[:2]), np.maximum(boxes[:, 2:], box[2:])])


def gaps(boxes: Array, box: Array) -> Array:
    """The larger of the gaps in x and y, which is negative for an overlap."""
    widths: Array = np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).max(1)
    return widths


def sums(integral: Array, boxes: Array) -> Array:
    """The sum of an image in each box, from its integral image."""
    left, top, right, bottom = boxes.T
    totals: Array = integral[bottom, right] - integral[bottom, left]
    totals -= integral[top, right] - integral[top, left]
    return totals
