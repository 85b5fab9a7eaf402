"""Converts a labelled polygon to a `Band`: the upper and lower edges of its text."""

import math

import cv2
import numpy as np
import shapely

from inkread.core.arrays import Array
from inkread.core.geometry import Band

LEAST_AREA = 4
BOX_LIKE = 0.82  # a polygon that fills this share of its enclosing rectangle is taken as that
EVEN_RUNGS = 2.5  # limit on the longest over the shortest distance between paired points
SQUARE_RUNGS = 0.7  # least share of that distance that is perpendicular to the line
CUTS = 24  # slices across a curved polygon
NODES = 9  # points on each edge of a curved band


def band_of(points: Array, text: str) -> Band | None:
    """A clockwise polygon's first edge gives the reading direction, if the text fits that way."""
    points = np.asarray(points, float)
    points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
    if len(points) == 4 and not shapely.LinearRing(points).is_simple:  # corners out of order
        points = cv2.convexHull(points.astype(np.float32), clockwise=True)[:, 0].astype(float)
    if len(points) < 3 or abs(area := _area(points)) < LEAST_AREA:
        return None
    if area < 0:
        points = np.roll(points[::-1], 1, axis=0)
    if len(points) == 4 and cv2.isContourConvex(points.astype(np.float32)):
        given = _paired(points)
        return given if area > 0 and not _is_too_tall(given, text) else _upright(points, text)
    if len(points) > 4 and len(points) % 2 == 0:
        starts = [_paired(np.roll(points, -start, axis=0)) for start in range(len(points) // 2)]
        ladders = [band for band in starts if _is_ladder(band) and not _is_too_tall(band, text)]
        if area > 0 and starts[0] in ladders:
            return starts[0]
        if ladders:
            return _forwards(min(ladders, key=lambda band: band.height))
    return _fitted(points, text)


def _area(points: Array) -> float:
    """Positive if the points run clockwise on the page."""
    return float(cv2.contourArea(points.astype(np.float32), oriented=True))


def _paired(points: Array) -> Band:
    half = len(points) // 2
    return Band(np.stack([points[:half], points[half:][::-1]]))


def _is_ladder(band: Band) -> bool:
    """Whether the paired points face each other across the line."""
    rungs = np.hypot(*(band.edges[1] - band.edges[0]).T)
    across = _area(band.outline) / band.length
    return bool(rungs.max() < EVEN_RUNGS * rungs.min() and across > SQUARE_RUNGS * band.height)


def _is_too_tall(band: Band, text: str) -> bool:
    """Whether the band is too tall and narrow to hold `text` in a row."""
    if len(text) == 1:
        return False
    most = 2.2 if len(text) == 2 and text.isascii() else 1.8 if 0 < len(text) < 4 else 1.4
    return band.height > most * band.length


def _upright(corners: Array, text: str) -> Band:
    """Left to right if the text fits that way, and else downwards."""
    row, column = sorted(
        (_paired(corners), _paired(np.roll(corners, -1, axis=0))),
        key=lambda band: abs(math.sin(band.angle)),
    )
    return _forwards(column if _is_too_tall(row, text) else row)


def _forwards(band: Band) -> Band:
    heading = math.sin(band.angle) if band.vertical else math.cos(band.angle)
    return band if heading > 0 else band.reversed()


def _fitted(points: Array, text: str) -> Band | None:
    corners = cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32))).astype(float)
    box, area = _upright(corners, text), _area(points)
    if area > BOX_LIKE * _area(corners) or (box.length < 1.5 * box.height and len(text) < 3):
        return box
    band = _bent(points, box.angle)
    return band if 0.75 < _area(band.outline) / area < 1.3 else None


def _bent(points: Array, angle: float) -> Band:
    """Slices a polygon across the direction `angle`, and fits a cubic to the slices' middles."""
    frame = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    x, y = frame @ points.T
    cuts = np.linspace(x.min(), x.max(), CUTS + 2)[1:-1]
    share = (cuts[:, None] - x) / (np.roll(x, -1) - x + 1e-9)
    levels, crossed = y + share * (np.roll(y, -1) - y), (share >= 0) & (share <= 1)
    top = np.where(crossed, levels, np.inf).min(axis=1)
    bottom = np.where(crossed, levels, -np.inf).max(axis=1)
    whole = bottom - top >= 0.8 * np.median(bottom - top)  # cuts through a slanted end are short
    centre = np.polynomial.Polynomial.fit(cuts[whole], (top + bottom)[whole] / 2, 3)
    slope = centre.deriv()
    height = np.median((bottom - top)[whole] / np.hypot(1, slope(cuts[whole])))
    slant = np.abs(np.sin(np.arctan(slope(np.array([x.min(), x.max()])))))
    inset = np.minimum(height / 2 * slant, np.ptp(x) / 4)
    along = np.linspace(x.min() + inset[0], x.max() - inset[1], NODES)
    return Band.around(np.column_stack([along, centre(along)]) @ frame, np.full(NODES, height), 1.0)
