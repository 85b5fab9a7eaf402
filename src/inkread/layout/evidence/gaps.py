"""Measures the white gaps in lines.

The box of a character that was read may be off by most of its width, so the pixels give a gap's
width and place, and the boxes only tell which characters it lies between.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inkread.layout.boxes import Frame, Piece
from inkread.layout.evidence.ink import Ink

NARROWEST = 0.25
INKED = 0.3  # of a line's highest contrast
HALF_HEIGHT = 0.36  # of the strip that is searched; underlines and other rows stay outside it
MOST_RISE = 0.12  # of a line within one level stretch of that strip
BOX_MARGIN = 0.08  # by which the detector's box is wider than the ink, at each end


class Gap(NamedTuple):
    """`owner` is the index of its line."""

    owner: int
    left: float
    right: float


def between_words(pieces: Sequence[Piece], frame: Frame, least: float) -> Iterator[Gap]:
    """By the boxes of the words. Of a line that was read, only gaps over `least` sizes are sure."""
    for owner, piece in enumerate(pieces):
        line = piece.spans[0].line
        for word, following in pairwise(line.words):
            end, start = word.chars[-1].polygon[1], following.polygon[0]
            if line.embedded or math.dist(end, start) > least * piece.size:
                yield Gap(owner, frame.x(end), frame.x(start))


def in_pixels(pieces: Sequence[Piece], frame: Frame, ink: Ink) -> list[Gap]:
    """Of the lines that were read from pixels, whether they are dark or light."""
    (x0, y0), (rows, columns) = ink.origin.tolist(), ink.grey.shape
    strips, owners, firsts, starts, passed = [], [], [], [], 0
    for owner, piece in enumerate(pieces):
        line = piece.spans[0].line
        first = max(round((piece.left - x0) * ink.scale), 0)
        last = min(round((piece.right - x0) * ink.scale), columns)
        if line.embedded or len(line.text) < 2 or last - first < 2:
            continue
        levels, half = _levels(piece, frame), HALF_HEIGHT * piece.size * ink.scale
        for k, level in enumerate(levels):
            y = (level - y0) * ink.scale
            top = min(max(round(y - half), 0), rows - 1)
            left, right = (first + (last - first) * j // len(levels) for j in (k, k + 1))
            strips.append(ink.grey[top : max(round(y + half), top + 1), left:right])
        owners.append(owner)
        firsts.append(first)
        starts.append(passed)
        passed += last - first
    if not strips:
        return []
    low = np.concatenate([np.minimum.reduce(strip) for strip in strips])
    high = np.concatenate([np.maximum.reduce(strip) for strip in strips])
    # Two columns at a time, or a stem that fills the strip would look plain.
    contrast = np.append(np.maximum(high[1:], high[:-1]) - np.minimum(low[1:], low[:-1]), 0)
    ends = np.array([*starts[1:], passed]) - 1
    contrast[ends] = 0
    plain = contrast < np.repeat(INKED * np.maximum.reduceat(contrast, starts), ends + 1 - starts)
    plain[starts] = plain[ends] = False
    start, stop = (np.flatnonzero(np.diff(plain)) + 1).reshape(-1, 2).T
    own = ends.searchsorted(start)
    size = np.array([pieces[owner].size for owner in owners])[own]
    shift = (np.array(firsts) - starts)[own]
    lefts, rights = (start + shift) / ink.scale + x0, (stop + 1 + shift) / ink.scale + x0
    kept = (rights - lefts >= NARROWEST * size) & (start > np.array(starts)[own] + 1)
    kept &= stop < ends[own]
    fields = np.array(owners)[own], lefts + BOX_MARGIN * size, rights - BOX_MARGIN * size
    return list(map(Gap, *(field[kept].tolist() for field in fields)))


def _levels(piece: Piece, frame: Frame) -> list[float]:
    """The line's y in the middle of each of some equal stretches."""
    line = piece.spans[0].line
    if len(line.polygon) > 4:
        boxes = [frame.box(char.polygon) for char in line.chars]
        count = math.ceil(piece.width / piece.size / 2)
        xs = piece.left + (np.arange(count) + 0.5) * piece.width / count
        levels: list[float] = np.interp(
            xs, [box.x for box in boxes], [box.y for box in boxes]
        ).tolist()
        return levels
    rise = piece.slope * piece.width
    count = int(abs(rise) / (MOST_RISE * piece.size)) + 1
    return [piece.y + rise * ((k + 0.5) / count - 0.5) for k in range(count)]
