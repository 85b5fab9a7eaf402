"""Finds patches of ink that are no larger than a short word, and lie clear of the text."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Box
from inkread.layout.evidence.ink import Ink

LEAST_CONTRAST, BAND_CONTRAST = 40, 120  # grey levels
MOST_OUTLINES = 20  # for each blot that may be found
# In text sizes:
BAND_STEP = 0.45  # between the samples of the ground
HIGHEST, WIDEST = 1.4, 5
LETTER_GAP, ACCENT_GAP = 0.45, 0.2  # between the parts of one blot
FLAT, SHORTEST_STROKE = 0.55, 0.45  # the most height and the least width of a part of 三

Sides = tuple[int, int, int, int]  # left, top, right and bottom


class Blots(NamedTuple):
    """An array for each field, in the frame's units. `fill` is the inked share of a blot's box."""

    left: Array
    right: Array
    y: Array
    height: Array
    fill: Array

    @property
    def x(self) -> Array:
        middle: Array = (self.left + self.right) / 2
        return middle


def find(ink: Ink, most: int, uncovered: Sequence[Box] = ()) -> Blots:
    """Over `most` are a picture or noise, and give none. `uncovered` is searched like paper."""
    text = cv2.subtract(ink.text, ink.cover(uncovered, 0.15)) if uncovered else ink.text
    marked, unit = cv2.subtract(_inked(ink), text), ink.size * ink.scale
    outlines = cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = map(cv2.boundingRect, outlines if len(outlines) <= MOST_OUTLINES * most else [])
    # A rule beside the characters stays out of their blot.
    small = [box for box in boxes if max(box[2:]) < HIGHEST * unit and box[2] * box[3] > 1]
    joined = _stacked(_joined(small, unit), unit)
    found = [
        (left, top, right, bottom, cv2.mean(marked[top:bottom, left:right])[0] / 255)
        for left, top, right, bottom in (joined if len(joined) <= most else [])
        if bottom - top < HIGHEST * unit
        and right - left < WIDEST * unit
        and _stands_clear(ink, left, top, right, bottom)
    ]
    table = np.array(found).reshape(-1, 5)
    (left, top), (right, bottom) = ink.to_frame(table[:, :2]).T, ink.to_frame(table[:, 2:4]).T
    return Blots(left, right, (top + bottom) / 2, bottom - top, table[:, 4])


def _inked(ink: Ink) -> Array:
    """A mask of the thin things that stand out from their ground."""
    grey, text = (np.ascontiguousarray(each[::4]) for each in (ink.grey, ink.text))
    paper = float(np.median(grey[::4, ::16]))
    lead = paper - cv2.mean(grey, text)[0]
    dark_text = lead > 0 if abs(lead) > 5 else paper > 127  # a PDF's own text is not drawn
    depth = _depth(ink.grey, ink, dark_text)
    least = max(cv2.mean(depth[::4], text)[0], LEAST_CONTRAST)
    # On a band that is as dark as the text, such as a table's header, the text is light.
    step = ink.pixels(BAND_STEP)
    ground = cv2.medianBlur(np.ascontiguousarray(ink.grey[::step, ::step]), 5)
    inverse = ground < paper - BAND_CONTRAST if dark_text else ground > paper + BAND_CONTRAST
    x, y, width, height = cv2.boundingRect(inverse.view(np.uint8))
    if width:
        part = np.s_[y * step : (y + height) * step, x * step : (x + width) * step]
        bands = inverse[y : y + height, x : x + width].repeat(step, 0).repeat(step, 1)
        other = _depth(ink.grey[part], ink, not dark_text)
        np.copyto(depth[part], other, where=bands[: len(other), : other.shape[1]])
    return cv2.threshold(depth, least, 255, cv2.THRESH_BINARY)[1]


def _depth(grey: Array, ink: Ink, dark: bool) -> Array:
    """How much darker, or else lighter, than their ground the things are that fit into a line."""
    square = np.ones((ink.pixels(1.1),) * 2, np.uint8)
    return cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT if dark else cv2.MORPH_TOPHAT, square)


def _joined(boxes: list[Sequence[int]], unit: float) -> list[Sides]:
    """Characters side by side as one box. Takes x, y, width and height; gives the sides."""
    blots: list[Sides] = []
    latest: dict[int, int] = {}  # the blot that last reached into each row of pixels
    margin = round(ACCENT_GAP * unit)
    for x, y, width, height in sorted(map(tuple, boxes)):
        near = {latest[row] for row in range(y - margin, y + height + margin) if row in latest}
        index = max(near, key=lambda k: blots[k][2], default=-1)
        if near and x - blots[index][2] < LETTER_GAP * unit:
            left, top, right, bottom = blots[index]
            blots[index] = left, min(top, y), max(right, x + width), max(bottom, y + height)
        else:
            index = len(blots)
            blots.append((x, y, x + width, y + height))
        latest.update(dict.fromkeys(range(y, y + height), index))
    return blots


def _stacked(blots: list[Sides], unit: float) -> list[Sides]:
    """The strokes of 二 and 三 as one box. Dashes in the rows of a table are farther apart."""
    flat = [b for b in blots if b[3] - b[1] < FLAT * unit and b[2] - b[0] > SHORTEST_STROKE * unit]
    stacks: list[Sides] = []
    for left, top, right, bottom in sorted(flat, key=lambda sides: sides[1]):
        for k in range(len(stacks) - 1, -1, -1):
            x0, y0, x1, _ = stacks[k]
            if bottom - y0 < unit and x0 < (left + right) / 2 < x1:
                stacks[k] = min(left, x0), y0, max(right, x1), bottom
                break
        else:
            stacks.append((left, top, right, bottom))
    return sorted({*blots}.difference(flat).union(stacks))


def _stands_clear(ink: Ink, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether the paper above a patch is like that below it, as it is not at a picture's edge."""
    if top < 2 or bottom + 2 > len(ink.grey):
        return False
    above, below = (cv2.mean(ink.grey[y : y + 1, left:right])[0] for y in (top - 2, bottom + 1))
    return abs(above - below) < LEAST_CONTRAST / 2
