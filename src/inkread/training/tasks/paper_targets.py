"""The published CTPN's labels for each anchor, and its three-part loss."""

import math
from collections.abc import Iterator

import numpy as np
from torch import Tensor
from torch.nn import functional

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.models import paper_anchors as anchors
from inkread.models.paper_anchors import CELL, HEIGHTS
from inkread.synthesis.masks import touched
from inkread.synthesis.pages import Drawing
from inkread.training.tasks.task import Mean

POSITIVE_IOU, NEGATIVE_IOU = 0.7, 0.5
SIDE_REACH = 32  # px
SAMPLED = 128
STEEPEST = math.radians(45)  # a steeper line cannot be cut into slices, and is ignored

# An anchor's target: its class and the three regressed values, then whether each loss covers it.
CLASS, V_C, V_H, SIDE, HAS_CLASS, HAS_VERTICAL, HAS_SIDE = range(7)
FIELDS = 7


def targets(drawing: Drawing) -> Array:
    """(rows, columns, anchors, FIELDS), with a class for only the sampled anchors."""
    target = label(drawing)
    target[..., HAS_CLASS] = sample(target[..., CLASS] > 0, target[..., HAS_CLASS] > 0)
    return target


def label(drawing: Drawing) -> Array:
    rows, columns = (side // CELL for side in drawing.rgb.shape[:2])
    target = np.zeros((rows, columns, len(HEIGHTS), FIELDS), np.float32)
    anchor_y = anchors.centre(np.arange(rows))[:, None]
    best, side_fit = np.zeros((2, rows, columns, len(HEIGHTS)))
    bands = [band for band, _ in drawing.lines]
    steep = [band for band in bands if abs(math.cos(band.angle)) < math.cos(STEEPEST)]
    for band in (band for band in bands if band not in steep):
        for column, y, height, x_side, inside in _slices(band, columns):
            iou = anchors.iou(y, height, anchor_y, HEIGHTS)
            if not iou.any():
                continue
            # Anchors that hold a tiny slice tie; the nearest of them is the best.
            top = np.unravel_index((iou - 1e-6 * abs(anchor_y - y)).argmax(), iou.shape)
            iou[top] = 1 + iou[top]  # it is positive and belongs to this slice, however poor
            cell, x = target[:, column], anchors.centre(np.array(column))
            if inside:
                own = iou > best[:, column]
                best[:, column][own] = iou[own]
                v_c, v_h = np.broadcast_arrays(*anchors.encode(y, height, anchor_y, HEIGHTS))
                cell[own, V_C], cell[own, V_H] = v_c[own], v_h[own]
            # A line's own slices go before those that it would have if it went on.
            fit = (iou + 2 * inside) * (iou > NEGATIVE_IOU)
            own = fit > side_fit[:, column]
            side_fit[:, column][own] = fit[own]
            cell[own, SIDE] = anchors.encode_side(x_side, x)
            cell[own, HAS_SIDE] = abs(x_side - x) <= SIDE_REACH
    unsure = [*drawing.ignored, *(band.outline for band in steep)]
    ignored = touched(unsure, (rows, columns), (CELL, CELL))[..., None]
    positive = best > POSITIVE_IOU
    target[..., CLASS] = positive
    target[..., HAS_CLASS] = positive | ((best < NEGATIVE_IOU) & ~ignored)
    target[..., HAS_VERTICAL] = best > NEGATIVE_IOU
    return target


def sample(positive: Array, labelled: Array) -> Array:
    """SAMPLED anchors, half of them positive. Negatives fill in where positives are few."""
    chosen = np.zeros(positive.shape, bool)
    for among, most in (positive, SAMPLED // 2), (labelled & ~positive, SAMPLED):
        chosen.flat[np.random.permutation(np.flatnonzero(among))[: most - chosen.sum()]] = True
    return chosen


def losses(cells: Tensor, target: Tensor) -> dict[str, Mean]:
    """Each is a mean over its own anchors."""

    def smooth(value: int, field: int) -> Tensor:
        return functional.smooth_l1_loss(cells[..., value], target[..., field], reduction="none")

    def mean(errors: Tensor, covered: int) -> Mean:
        return Mean((errors * target[..., covered]).sum(), target[..., covered].sum())

    odds = cells[..., anchors.TEXT] - cells[..., anchors.BACKGROUND]  # a softmax of two classes
    wrong = functional.binary_cross_entropy_with_logits(odds, target[..., CLASS], reduction="none")
    return {
        "score": mean(wrong, HAS_CLASS),
        "vertical": mean(smooth(anchors.V_C, V_C) + smooth(anchors.V_H, V_H), HAS_VERTICAL),
        "side": mean(smooth(anchors.SIDE, SIDE), HAS_SIDE),
    }


def _slices(band: Band, columns: int) -> Iterator[tuple[int, Array, Array, Array, bool]]:
    """Column, centre, height, the line's nearer end, and whether the line reaches that column."""
    edges = band.edges if band.centres[0][0] <= band.centres[-1][0] else band.edges[:, ::-1]
    left, right = edges[:, 0, 0].mean(), edges[:, -1, 0].mean()
    first, last = int(left // CELL), math.ceil(right / CELL) - 1
    beyond = SIDE_REACH // CELL
    for column in range(max(first - beyond, 0), min(last + beyond + 1, columns)):
        x = anchors.centre(np.array(column))
        upper, lower = (np.interp(x, *edge.T) for edge in edges)
        x_side = np.where(x - left <= right - x, left, right)
        height = np.maximum(abs(lower - upper), 1)
        yield column, (upper + lower) / 2, height, x_side, first <= column <= last
