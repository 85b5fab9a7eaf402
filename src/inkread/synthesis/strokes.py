"""Writes hanzi with a simulated pen, along the centre lines of their strokes."""

import json
import lzma
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.synthesis.fonts import EM, GlyphBitmap
from inkread.synthesis.glyph_forms import MIDDLE, trimmed

POINTS = 8  # of each stroke
UNITS, TOP = 1024, 900  # the file's em, and the y of its top; y runs upwards
SIDE, FINE = 3 * EM // 2, 3  # the canvas in px, and how many times larger it is drawn

# For each character, its forms. A form is (strokes, POINTS), as x + iy in ems from its middle.
Strokes = dict[str, list[Array]]


def load(files: Sequence[Path]) -> Strokes:
    """Each file maps characters to their strokes in order, and a stroke is a list of [x, y]."""
    forms: Strokes = {}
    for file in files:
        try:
            for character, strokes in json.loads(lzma.decompress(file.read_bytes())).items():
                forms.setdefault(character, []).append(np.array(list(map(_even, strokes))))
        except (OSError, lzma.LZMAError, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{file}: not xz-compressed JSON of strokes") from error
    return forms


def _even(stroke: list[list[int]]) -> Array:
    points = np.array([complex(x / UNITS - 0.5, (TOP - y) / UNITS - 0.5) for x, y in stroke])
    along = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    return np.asarray(np.interp(np.arange(POINTS) * (along[-1] / (POINTS - 1)), along, points))


def write(strokes: Array, haste: float, width: float) -> GlyphBitmap | None:
    """`haste`, from 0 to 1, moves strokes, rounds corners and leaves the pen down between strokes.

    `width` is the pen's, in px.
    """
    points = _displaced(strokes, haste)
    jumps = np.abs(points[1:, 0] - points[:-1, -1])
    joined = np.random.random(len(jumps)) < 1.5 * haste * np.exp(-2 * jumps)
    ends = (np.flatnonzero(~joined) + 1) * POINTS
    path = points.ravel()
    give = np.full(len(path), 0.25)
    give[ends] = give[ends - 1] = 0
    for _ in range(int(uniform(0, 1.2 + 3.5 * haste))):
        path[1:-1] += give[1:-1] * (path[:-2] + path[2:] - 2 * path[1:-1])

    pixels = ((path * EM + SIDE / 2 * (1 + 1j)) * FINE).view(float).reshape(-1, 2).astype(np.int32)
    canvas = np.zeros((SIDE * FINE, SIDE * FINE), np.uint8)
    thickness = max(round(width * FINE * uniform(0.9, 1.1)) - 1, 2)  # OpenCV draws it wider
    bounds = [0, *ends.tolist(), len(path)]
    paths = [pixels[start:end] for start, end in pairwise(bounds)]
    # The pen presses less on its way from one stroke to the next.
    cv2.polylines(canvas, paths, False, int(uniform(150, 255)), max(thickness - 2, 2))
    cv2.polylines(canvas, list(pixels.reshape(-1, POINTS, 2)), False, 255, thickness)
    reduced = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return trimmed(reduced, (SIDE - EM) // 2, SIDE // 2 + int(MIDDLE * EM), EM)


def _displaced(strokes: Array, haste: float) -> Array:
    """Turns, stretches and moves each stroke, and then the character's two halves."""
    count, care = len(strokes), 0.55 + 0.75 * haste
    noise = np.random.normal(0, care, (count + 2, 6)).view(complex)
    own, halves = noise[:count], noise[count:]
    centres = strokes.mean(1, keepdims=True)
    around = strokes - centres
    points: Array = strokes + around * own[:, :1] * 0.1 + around.conj() * own[:, 1:2] * 0.03
    points += own[:, 2:] * (0.012 + 0.1 / (count + 5))
    # Components follow each other in stroke order, so a half is often a component.
    split = int(count * uniform(0.25, 0.7))
    for part, (turn, skew, move) in zip((points[:split], points[split:]), halves, strict=True):
        part += part * (turn * 0.045) + part.conj() * (skew * 0.045) + move * 0.018
    return points
