"""Glyphs that vary more than fonts show: seven-segment digits and marked check boxes."""

import random
from random import uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.fonts import EM, GlyphBitmap
from inkread.synthesis.glyph_forms import trimmed
from inkread.synthesis.random_values import chance

FINE = 3  # shapes are drawn this many times larger, and then reduced
SIDE, PEN_X, BASELINE = 2 * EM, EM // 2, 3 * EM // 2  # of the canvas, in px

SEGMENTS = {  # from and to, on a digit that is 1 wide and 1 high, with y upwards
    "a": ((0, 1), (1, 1)), "b": ((1, 1), (1, 0.5)), "c": ((1, 0.5), (1, 0)), "d": ((0, 0), (1, 0)),
    "e": ((0, 0.5), (0, 0)), "f": ((0, 1), (0, 0.5)), "g": ((0, 0.5), (1, 0.5)),
}  # fmt: skip
LIT = {
    "0": ["abcdef"], "1": ["bc"], "2": ["abged"], "3": ["abgcd"], "4": ["fgbc"], "5": ["afgcd"],
    "6": ["afgedc", "afgedc", "fgedc"], "7": ["abc", "abc", "fabc"], "8": ["abcdefg"],
    "9": ["abfgcd", "abfgcd", "abfgc"], "-": ["g"],
}  # fmt: skip
BOXES = "□☑☒"


class SegmentDisplay:
    """One random design of a seven-segment display. Called with a character, it draws it."""

    def __init__(self) -> None:
        self._size = np.array([uniform(0.32, 0.56), 0.8])
        self._half, self._gap = uniform(0.022, 0.07), uniform(0, 0.03)
        self._slant = uniform(0.04, 0.2) * chance(0.6)
        self._space = 2 * self._half + uniform(0.1, 0.28)
        self._point = uniform(0.1, 0.3) * chance(0.35)  # or it lies between two digits' cells
        self._unlit = int(uniform(10, 45) * chance(0.3))
        self._tip = self._half * chance(0.8)
        self._lit = {character: random.choice(forms) for character, forms in LIT.items()}

    def __call__(self, character: str) -> GlyphBitmap | None:
        canvas = _canvas()
        if character in ".:":
            room = self._point if character == "." else 0.2
            for y in (0,) if character == "." else (0.22, 0.58):
                middle = ((room - self._space) / 2 + self._slant * y, y)
                radius = round(max(self._half * 1.1, 0.04) * EM * FINE)
                cv2.circle(canvas, _pixels(np.array(middle)).tolist(), radius, 255, -1)
            return _finished(canvas, room)
        if character not in self._lit:
            return None
        for name, ends in SEGMENTS.items():
            if level := 255 if name in self._lit[character] else self._unlit:
                cv2.fillConvexPoly(canvas, _pixels(self._segment(self._size * ends)), level)
        return _finished(canvas, self._size[0] + self._space)

    def _segment(self, ends: Array) -> Array:
        along = (ends[1] - ends[0]) / np.abs(ends[1] - ends[0]).sum()
        start, end = ends[0] + along * self._gap, ends[1] - along * self._gap
        tip, side = along * self._tip, along[::-1] * self._half
        outline = [start, start + tip + side, end - tip + side, end, end - tip - side]
        corners = np.array([*outline, start + tip - side])
        corners[:, 0] += self._slant * corners[:, 1]
        return corners


def check_box(character: str) -> GlyphBitmap | None:
    """One of BOXES. A mark is printed inside the box, or made by hand and reaches out of it."""
    canvas, side = _canvas(), uniform(0.55, 0.85)
    corner = np.array([0.1, 0.36 - side / 2])

    def stroke(points: list[tuple[float, float]], error: float, width: int) -> None:
        moved = np.array(points) + np.random.uniform(-error, error, (len(points), 2))
        cv2.polylines(canvas, [_pixels(corner + side * moved)], False, 255, width)

    stroke([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], 0, random.randint(3, 8))
    by_hand, width = chance(0.5), random.randint(4, 11)
    error, out = (0.13, uniform(0, 0.45)) if by_hand else (0.02, uniform(-0.2, 0))
    if character == "☑":
        stroke([(0.15 - out / 3, 0.52), (0.42, 0.2), (1 + out, 1 + out)], error, width)
    elif character == "☒":
        near, far = -out / 2, 1 + out / 2
        stroke([(near, near), (far, far)], error * by_hand, width)
        stroke([(near, far), (far, near)], error * by_hand, width)
    return _finished(canvas, side + uniform(0.15, 0.3))


def _canvas() -> Array:
    return np.zeros((SIDE * FINE, SIDE * FINE), np.uint8)


def _pixels(ems: Array) -> Array:
    """Points in ems from the pen's position, with y upwards, as pixels of the canvas."""
    return np.asarray((ems * (EM, -EM) + (PEN_X, BASELINE)) * FINE, np.int32)


def _finished(canvas: Array, advance: float) -> GlyphBitmap | None:
    reduced = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return trimmed(reduced, PEN_X, BASELINE, advance * EM)
