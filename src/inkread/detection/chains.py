"""CTPN's line construction: link proposals into chains, then fit a band to each chain."""

import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.detection.proposals import (
    COLUMN,
    COLUMN_KEY,
    HEIGHT,
    LEFT,
    LINK_LEFT,
    LINK_RIGHT,
    RIGHT,
    SCORE,
    SLOPE,
    Y,
    keys,
    run_starts,
)
from inkread.models.anchors import SLICE

MIN_LINE_SCORE = 0.42
MAX_STEP = 9  # slices from a proposal to its neighbour
CURVED = 0.09  # spread of a chain around its straight fit, in heights


def build_lines(proposals: Array) -> list[Band]:
    """Builds lines that run from left to right. `proposals` must be sorted by `keys`."""
    chain = _link(proposals)
    order = chain.argsort(kind="stable")
    return _fit(proposals[order], run_starts(np.diff(chain[order]) > 0))


def _link(proposals: Array) -> Array:
    """Links mutually nearest proposals along their slope. Returns each one's first in its chain."""
    column, y, height, slope = (proposals[:, field] for field in (COLUMN, Y, HEIGHT, SLOPE))
    link_left, link_right = proposals[:, LINK_LEFT], proposals[:, LINK_RIGHT]
    key, angle = keys(proposals), np.arctan(slope)
    previous, open_right = np.arange(len(proposals)), np.ones(len(proposals), bool)
    for step in range(1, MAX_STEP + 1):
        if step > 1:  # missing slices are bridged only if both sides predict a link
            open_right &= (link_right > 0) & ((step - 1) * SLICE <= np.maximum(SLICE, height))
        left = np.flatnonzero(open_right)
        if not len(left):
            break
        below = key.searchsorted(key[left] + step * (COLUMN_KEY + SLICE * slope[left]))
        left = np.concatenate([left, left])
        right = np.concatenate([below - 1, below]).clip(0, len(proposals) - 1)
        mean_slope = (slope[left] + slope[right]) / 2
        miss = np.abs(y[right] - y[left] - mean_slope * SLICE * step) / np.hypot(1, mean_slope)
        cost = miss / np.minimum(height[left], height[right])
        fits = (column[right] == column[left] + step) & (previous[right] == right) & (cost < 0.45)
        fits &= np.abs(np.log(height[left] / height[right])) < 0.55
        fits &= np.abs(angle[left] - angle[right]) < 0.75
        fits &= link_left[right] + (link_right[left] if step == 1 else 0) > 0
        order = np.flatnonzero(fits)[cost[fits].argsort()]
        left, right = left[order], right[order]
        cheapest = [np.unique(side, return_index=True)[1] for side in (left, right)]
        mutual = np.intersect1d(cheapest[0], cheapest[1], assume_unique=True)
        previous[right[mutual]], open_right[left[mutual]] = left[mutual], False
    for _ in range(int(column.max() + 1).bit_length()):
        previous = previous[previous]
    return previous


def _fit(proposals: Array, first: Array) -> list[Band]:
    """Weighted least squares for all chains at once. Each starts at an index in `first`."""
    count = np.diff(first, append=len(proposals))
    last, owner = first + count - 1, np.repeat(np.arange(len(first)), count)
    x, weight = (proposals[:, COLUMN] + 0.5) * SLICE, proposals[:, SCORE]
    total = np.add.reduceat(weight, first)

    def mean(values: Array) -> Array:
        return np.add.reduceat(values * weight, first) / total

    score, height = mean(weight), mean(proposals[:, HEIGHT])
    middle_x, middle_y = mean(x), mean(proposals[:, Y])
    dx, dy = x - middle_x[owner], proposals[:, Y] - middle_y[owner]
    prior = height**2  # pulls a short chain to the predicted slope, and to an even height
    spread = mean(dx * dx) + prior
    slope = (mean(dx * dy) + prior * mean(proposals[:, SLOPE])) / spread
    taper = mean(dx * proposals[:, HEIGHT]) / spread
    bend = np.sqrt(mean((dy - slope[owner] * dx) ** 2)) / np.hypot(1, slope) / height

    # Side refinement.
    start = x[first] - proposals[first, LEFT] * SLICE
    end = np.maximum(x[last] + proposals[last, RIGHT] * SLICE, start + 2)
    offset = np.column_stack([start, end]) - middle_x[:, None]
    centres = np.dstack([middle_x[:, None] + offset, middle_y[:, None] + slope[:, None] * offset])
    heights = np.maximum(height[:, None] + taper[:, None] * offset, height[:, None] / 2)
    normal = np.column_stack([-slope, np.ones_like(slope)]) / np.hypot(1, slope)[:, None]
    half = normal[:, None] * heights[..., None] / 2
    edges = np.stack([centres - half, centres + half], axis=1)

    curved = (bend > CURVED) & (count >= 3) & (end - start > 2 * height)
    return [
        _curve(proposals[first[k] : last[k] + 1], start[k], end[k], float(score[k]))
        if curved[k]
        else Band(edges[k], float(score[k]))
        for k in np.flatnonzero(score >= MIN_LINE_SCORE).tolist()
    ]


def _curve(chain: Array, start: float, end: float, score: float) -> Band:
    known, height = (chain[:, COLUMN] + 0.5) * SLICE, chain[:, HEIGHT].mean()
    pieces = int(np.clip((end - start) / max(SLICE, height / 3), 4, 128))
    x = np.linspace(start, end, pieces + 1)
    y = np.interp(x, known, chain[:, Y])
    y += np.minimum(x - known[0], 0) * chain[0, SLOPE]
    y += np.maximum(x - known[-1], 0) * chain[-1, SLOPE]
    heights = (_smooth(np.interp(x, known, chain[:, HEIGHT]), 3) + height) / 2
    smoothed = _smooth(y, 2)
    smoothed += _smooth(y - smoothed, 2)  # restores the curvature that smoothing removed
    return Band.around(np.column_stack([x, smoothed]), heights, score)


def _smooth(values: Array, reach: int) -> Array:
    """A triangular moving average that keeps linear trends at both ends."""
    kernel = np.bartlett(2 * reach + 3)[1:-1]
    padded = np.pad(values, reach, "reflect", reflect_type="odd")
    return np.convolve(padded, kernel / kernel.sum(), "valid")
