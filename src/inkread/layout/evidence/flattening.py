"""Corrects a frame for perspective, curl and folds.

Lines of text, aligned ends of lines and straight edges in the pixels are segments that should be
level or upright. A smooth field of slopes is fitted to each of the two kinds. A segment is two
complex points in the rigid frame. Lengths are in text sizes.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import centre_line, middle_line
from inkread.core.imaging import Pyramid
from inkread.core.results import Line, Polygon
from inkread.layout.boxes import Frame
from inkread.layout.evidence.ink import FEWEST_ON_SHEET, Ink
from inkread.layout.evidence.nearby import meeting
from inkread.layout.warp import Shift, Warp, bilinear

LONGEST_SIDE = 16_000  # pixels; OpenCV cannot warp much more
FLAT_SLOPE, FLAT_LEAN = 0.006, 0.035  # of most lines and margins, on a page that is left alone
MOST = 0.6
STEEPEST, SHORTEST, SHORTEST_PART, MOST_SEGMENTS = 0.5, 3, 5, 800
NEAREST_LINE, FARTHEST_LINE, LINKS, ALIGNED = 0.7, 5, 3, 0.13  # for a run of aligned ends
EDGE_SIZE, EDGE_WINDOW, STRAIGHT = 9, 7, 1.3  # pixels of the copy in which edges are sought
EDGE_MARGIN, EDGE_CONTRAST = 2, 10  # around the text; grey levels
END_ERROR, SLOPE_ERROR, OUTLIER = 0.1, 0.004, 2.5  # of a segment; times its error
GRID, NODES, PADDING = (21, 6), 65, 0.3  # of the slopes; of the shifts; of the text's extent
# The usual second differences of the slopes along and across the segments, and the usual first
# difference. Rows may have a fold in them; columns have less evidence and are held stiffer.
ROW_CURVING, COLUMN_CURVING, CURVING_ACROSS, CHANGE = 0.045, 0.008, 0.008, 0.2
ROUNDS = 4
CHANCE = 8  # added to the misfit, so that a few segments explain little
LEAST_EXPLAINED, LEAST_MOVE = 0.3, 0.15


class _Fit(NamedTuple):
    """`explained` is the share of the segments' slopes that `shift` removes."""

    shift: Shift
    explained: float
    is_noticeable: bool


def flattened(page: Pyramid, frame: Frame, lines: Sequence[Line]) -> Frame:
    """`frame` itself, unless a correction explains the slopes and moves text noticeably."""
    outlines = [line.polygon for line in lines if not line.embedded]
    if len(outlines) < max(FEWEST_ON_SHEET, len(lines) / 2):
        return frame
    measures = np.array([middle_line(outline) for outline in outlines])
    ends, size = measures[:, :2] / frame.turn, float(np.median(measures[:, 2].real))
    aligned = np.vstack([_aligned(side, size) for side in ends.T])
    is_flat = _usual_slope(ends, size) < FLAT_SLOPE and _usual_slope(aligned / 1j, size) < FLAT_LEAN
    if is_flat or max(page.width, page.height) > LONGEST_SIDE:
        return frame
    parts = np.array([part for outline in outlines for part in _parts(outline, size)]) / frame.turn
    ink = Ink(page, frame, [*map(frame.box, outlines)], EDGE_MARGIN, EDGE_SIZE / size)
    segments = np.vstack([parts, aligned, _edges(ink, ends)])
    rows = _levelling(_level(segments, size), ends, size, ROW_CURVING)
    levelled, upright = (
        np.vectorize(rows.shift.applied, [complex])(each) / 1j
        for each in (ends, _level(segments / 1j, size) * 1j)
    )
    columns = _levelling(upright, levelled, size, COLUMN_CURVING)
    if any(fit.explained >= LEAST_EXPLAINED and fit.is_noticeable for fit in (rows, columns)):
        return Frame(frame.turn, Warp(frame.turn, rows.shift, columns.shift))
    return frame


def _parts(outline: Polygon, size: float) -> Iterator[tuple[complex, complex]]:
    """A straight line as one segment, and a curved one as a few."""
    centres = centre_line(outline)
    room = int(abs(centres[-1] - centres[0]) / (SHORTEST_PART * size))
    count = max(min(len(centres) - 1, room), 1)
    return pairwise(centres[k * (len(centres) - 1) // count] for k in range(count + 1))


def _level(segments: Array, size: float) -> Array:
    """The longest of those that run roughly along x."""
    runs = np.diff(segments)[:, 0]
    kept = np.flatnonzero(abs(runs.real) > np.maximum(abs(runs.imag) / STEEPEST, SHORTEST * size))
    longest: Array = segments[kept[np.argsort(-abs(runs[kept]))[:MOST_SEGMENTS]]]
    return longest


def _usual_slope(segments: Array, size: float) -> float:
    runs = np.diff(_level(segments, size))[:, 0]
    if len(runs) <= LINKS:
        return 0
    slopes = abs(runs.imag / runs.real)
    return float(np.quantile(slopes, MOST, weights=abs(runs), method="inverted_cdf"))


def _aligned(points: Array, size: float) -> Array:
    """Segments through runs of points that lie one below the other on a straight line."""
    x, y = points.real, points.imag
    aside = STEEPEST * FARTHEST_LINE * size
    reach = np.array([x - aside, y + NEAREST_LINE * size, x + aside, y + FARTHEST_LINE * size])
    upper, lower = meeting(reach, np.array([x, y, x, y]))
    steps = points[lower] - points[upper]
    order = np.argsort(-abs(steps))
    order = order[(abs(steps.real) < STEEPEST * steps.imag)[order]]
    following = np.full(len(points) + 1, -1)
    following[upper[order]] = lower[order]  # the nearest is written last
    runs = [np.arange(len(points))]
    for _ in range(LINKS):
        runs.append(following[runs[-1]])
    chains = points[np.array(runs)[:, runs[-1] >= 0]]
    chords = chains[-1] - chains[0]
    off = abs(((chains - chains[0]) / chords).imag).max(0) * abs(chords)
    segments: Array = chains[[0, -1]].T[off < ALIGNED * size]
    return segments


def _edges(ink: Ink, ends: Array) -> Array:
    """The straight stretches of rules and of other edges that lie among the text."""
    dark = cv2.adaptiveThreshold(
        ink.grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, EDGE_WINDOW, EDGE_CONTRAST
    )
    corners = (np.stack([ends.real, ends.imag], -1).reshape(-1, 2) - ink.origin) * ink.scale
    hull, among = cv2.convexHull(corners.astype(np.int32)), np.zeros_like(dark)
    cv2.fillConvexPoly(among, hull, 255)
    cv2.polylines(among, [hull], True, 255, ink.pixels(2 * EDGE_MARGIN))
    marks = cv2.subtract(cv2.bitwise_and(dark, among), ink.text)
    segments = [np.empty((0, 2), complex)]
    for outline in cv2.findContours(marks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(outline) > 2 * ink.pixels(SHORTEST):
            points = ink.to_frame(cv2.approxPolyDP(outline, STRAIGHT, True)[:, 0] + 0.5) @ (1, 1j)
            segments.append(np.stack([points, np.roll(points, 1)], 1))
    return np.vstack(segments)


def _levelling(segments: Array, text: Array, size: float, curving: float) -> _Fit:
    """Fits the slopes over the extent of the points `text`."""
    low = np.array([text.real.min(), text.imag.min()]) - size
    extent = np.array([text.real.max(), text.imag.max()]) + size - low

    def on_grid(points: Array) -> tuple[Array, Array]:
        x, y = (points.real - low[0]) / extent[0], (points.imag - low[1]) / extent[1]
        return bilinear(x * (GRID[0] - 1), y * (GRID[1] - 1), GRID)

    runs = np.diff(segments)
    nodes, shares = on_grid(segments[:, :1] + runs * np.linspace(0.1, 0.9, 5))
    means = np.zeros((len(runs), GRID[0] * GRID[1]))
    np.add.at(means, (np.arange(len(runs))[:, None], nodes), shares / 5)
    slopes = (runs.imag / runs.real)[:, 0]
    errors = np.hypot(END_ERROR * size / runs.real[:, 0], SLOPE_ERROR)
    field = _fitted(means / errors[:, None], slopes / errors, _roughness(curving))
    before, after = (
        np.log1p((each / errors) ** 2).sum() for each in (slopes, slopes - means @ field)
    )
    xs, ys = (low + extent * np.linspace(-PADDING, 1 + PADDING, NODES)[:, None]).T
    nodes, shares = on_grid(xs[:, None] + 1j * ys)
    dense = (field.take(nodes) * shares).sum(0).clip(-STEEPEST, STEEPEST)
    shift = Shift(xs, ys, dense)
    is_noticeable = np.quantile(abs(shift.undone(text) - text), 0.9) >= LEAST_MOVE * size
    return _Fit(shift, float((before - after) / (before + CHANCE)), bool(is_noticeable))


def _fitted(design: Array, wanted: Array, roughness: Array) -> Array:
    """Least squares for a smooth field, with less weight on outliers in each round."""
    trust = np.ones(len(wanted))
    for _ in range(ROUNDS):
        weighted = design.T * trust
        field = np.linalg.solve(weighted @ design + roughness, weighted @ wanted)
        trust = 1 / (1 + np.square((design @ field - wanted) / OUTLIER))
    return field


@cache
def _roughness(curving: float) -> Array:
    """The quadratic form of the prior on a field."""
    nodes = np.eye(GRID[0] * GRID[1]).reshape(*GRID, -1)
    terms = [
        np.diff(nodes, 2, 0) / curving,
        np.diff(nodes, 2, 1) / CURVING_ACROSS,
        np.diff(np.diff(nodes, 1, 0), 1, 1) / curving,
        np.diff(nodes, 1, 0) / CHANGE,
        np.diff(nodes, 1, 1) / CHANGE,
        nodes / STEEPEST,
    ]
    rows = np.vstack([term.reshape(-1, nodes.shape[-1]) for term in terms])
    return rows.T @ rows
