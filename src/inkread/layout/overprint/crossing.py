"""Finds a watermark by its geometry alone, for one that is dark or is a PDF's own text."""

import math
from collections.abc import Sequence

import numpy as np

from inkread.core.geometry import middle_line, overlaps, shapes_of
from inkread.core.results import Line

SLANTED, PARALLEL = math.radians(12), math.radians(8)
SHORTEST_PROSE, FEWEST_PROSE, SHORTEST = 8, 3, 2
LEAST_CROSSED = 0.1  # of a slanted line, by level ones
SAME_SIZE = 1.5


def divided(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The lines of the body, and those of a watermark."""
    marks = _watermark(lines)
    body = [line for k, line in enumerate(lines) if k not in marks]
    return body, [lines[k] for k in sorted(marks)]


def _watermark(lines: Sequence[Line]) -> set[int]:
    """The slanted lines that cross the page's prose, and their repetitions."""
    if len(lines) <= FEWEST_PROSE:
        return set()
    start, end, height = np.array([middle_line(line.polygon) for line in lines]).T
    runs, height = end - start, height.real
    length = abs(runs) / height
    # The page's direction is that of its longest line: a watermark is a few words.
    turns = np.angle(runs * runs[length.argmax()].conj())
    slanted = abs(np.sin(2 * turns)) > math.sin(2 * SLANTED)
    candidates = np.flatnonzero(slanted & (length > SHORTEST))
    if not len(candidates) or np.sum(~slanted & (length > SHORTEST_PROSE)) < FEWEST_PROSE:
        return set()
    shapes = shapes_of([np.array(line.polygon) for line in lines])
    crossed = np.zeros(len(lines))
    for own, _, area in overlaps(shapes[candidates], shapes[~slanted]):
        crossed[candidates[own]] += area
    seeds = np.flatnonzero(crossed > LEAST_CROSSED * abs(runs) * height)
    parallel = abs(np.angle(runs[:, None] * runs[seeds].conj())) < PARALLEL
    alike = abs(np.log(height[:, None] / height[seeds])) < math.log(SAME_SIZE)
    return set(np.flatnonzero(slanted & (parallel & alike).any(1)).tolist())
