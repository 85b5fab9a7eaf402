"""The shape of a text line, and overlaps between shapes. Pixel i covers [i, i + 1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from inkread.core.arrays import Array
from inkread.core.results import Polygon

MARGIN, END_MARGIN = 0.08, 0.2  # around the text of a crop, in text heights


@dataclass(frozen=True, eq=False)
class Band:
    """The strip of the page that a line of text fills, straight or curved.

    `edges` is (2, n, 2): the edge above the text and the edge below it, each as n points in reading
    order. A straight line has n = 2. A vertical one runs downwards, its upper edge on the right.
    """

    edges: Array
    score: float = 1.0

    @classmethod
    def around(cls, centres: Array, heights: Array, score: float) -> "Band":
        """The band of these `heights` along a centre line."""
        tangents = np.gradient(centres, axis=0)
        normals = tangents[:, ::-1] * (-1, 1) / (np.hypot(*tangents.T)[:, None] + 1e-9)
        half = normals * heights[:, None] / 2
        return cls(np.stack([centres - half, centres + half]), score)

    @cached_property
    def height(self) -> float:
        above, below = self.edges.tolist()
        return sum(map(math.dist, above, below)) / len(above)

    @cached_property
    def centres(self) -> list[list[float]]:
        points: list[list[float]] = ((self.edges[0] + self.edges[1]) / 2).tolist()
        return points

    @cached_property
    def distances(self) -> list[float]:
        """The distance of each point from the start, along the centre line."""
        travelled = [0.0]
        for step in map(math.dist, self.centres, self.centres[1:]):
            travelled.append(travelled[-1] + max(step, 1e-6))
        return travelled

    @property
    def length(self) -> float:
        return self.distances[-1]

    @property
    def angle(self) -> float:
        """The reading direction in radians, clockwise from the x axis."""
        (x0, y0), (x1, y1) = self.centres[0], self.centres[-1]
        return math.atan2(y1 - y0, x1 - x0)

    @property
    def vertical(self) -> bool:
        return abs(math.cos(self.angle)) < math.sqrt(0.5)

    @property
    def straight(self) -> bool:
        return len(self.centres) == 2

    @property
    def outline(self) -> Array:
        return np.concatenate([self.edges[0], self.edges[1, ::-1]])

    def edges_at(self, distances: Array) -> Array:
        """Both edges (2, n, 2) at n distances along the band, extended straight past its ends."""
        if self.straight:
            first, last = self.edges[:, :1], self.edges[:, 1:]
            along: Array = first + (last - first) * (distances / self.length)[:, None]
            return along
        known = np.array(self.distances)
        piece = known[1:-1].searchsorted(distances)
        share = (distances - known[piece]) / (known[piece + 1] - known[piece])
        start, end = self.edges[:, piece], self.edges[:, piece + 1]
        points: Array = start + (end - start) * share[:, None]
        return points

    def reversed(self) -> "Band":
        """The same strip, turned by 180 degrees for text that is upside down."""
        return replace(self, edges=self.edges[::-1, ::-1])

    def mapped(self, matrix: Array) -> "Band":
        """The band after an affine transform (2, 3)."""
        return replace(self, edges=self.edges @ matrix[:, :2].T + matrix[:, 2])


def distances_in_crop(band: Band, shares: Array) -> Array:
    """Converts positions across a band's crop (0 to 1) to distances along the band."""
    margin = END_MARGIN * band.height
    return shares * (band.length + 2 * margin) - margin


def as_polygon(points: Array, width: int, height: int) -> Polygon:
    return tuple(map(tuple, on_page(points, width, height).tolist()))


def middle_line(outline: Polygon) -> tuple[complex, complex, float]:
    """The centre line's two ends as complex numbers, and their mean height (at least 1 px)."""
    half = len(outline) // 2
    a, b = complex(*outline[0]), complex(*outline[half - 1])
    c, d = complex(*outline[half]), complex(*outline[-1])
    return (a + d) / 2, (b + c) / 2, max((abs(a - d) + abs(b - c)) / 2, 1)


def centre_line(outline: Polygon) -> list[complex]:
    """The points halfway between a line's upper and lower edge, in reading order."""
    pairs = zip(outline[: len(outline) // 2], reversed(outline), strict=False)
    return [complex(x0 + x1, y0 + y1) / 2 for (x0, y0), (x1, y1) in pairs]


def on_page(points: Array, width: int, height: int) -> Array:
    """Clips points (..., 2) to the page and rounds them to 0.1 px, as results give them."""
    return np.minimum(np.maximum(points, 0.0), (width, height)).round(1)


def shapes_of(outlines: Sequence[Array]) -> Array:
    """Shapely polygons for outlines of 3 or more points. One that crosses itself gives its hull."""
    if not outlines:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
    shapes: Array = shapely.polygons(shapely.linearrings(np.concatenate(outlines), indices=owners))
    crossed = ~shapely.is_valid(shapes)
    shapes[crossed] = shapely.convex_hull(shapes[crossed])
    return shapes


def overlaps(first: Array, second: Array) -> list[tuple[int, int, float]]:
    """Index in `first`, index in `second` and intersection area of each overlapping pair."""
    i, j = shapely.STRtree(second).query(first)
    if first is second:
        i, j = i[i < j], j[i < j]
    common = shapely.area(shapely.intersection(first[i], second[j]))
    met = common > 0
    return list(zip(i[met].tolist(), j[met].tolist(), common[met].tolist(), strict=True))


def coverage(bands: Sequence[Band]) -> list[dict[int, float]]:
    """For each band, the share of it that each other band covers."""
    shapes = shapes_of([band.outline for band in bands])
    areas = shapely.area(shapes).tolist()
    covered: list[dict[int, float]] = [{} for _ in bands]
    for i, j, common in overlaps(shapes, shapes):
        covered[i][j], covered[j][i] = common / areas[i], common / areas[j]
    return covered
