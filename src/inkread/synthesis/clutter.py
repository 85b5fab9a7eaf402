"""Adds clutter to a line's mask: bolder strokes, parts of neighbouring text, and rules."""

import math
import random
from random import randint, uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.fonts import EM
from inkread.synthesis.random_values import chance
from inkread.synthesis.typesetting import BASELINE, TypesetLine

Point = tuple[int, int]


def add_clutter(ink: TypesetLine, neighbour: TypesetLine | None, scene: bool, cell: bool) -> None:
    if ink.em == EM:
        _embolden(ink, scene)
    if neighbour is not None and neighbour.em == ink.em:
        if scene and chance(0.12):
            _add_slivers(ink, neighbour)
        if chance(0.4):
            _add_rows(ink, neighbour)
    if ink.em == EM and chance(0.04):  # a wire, a branch or a fold across the text
        x = randint(int(ink.box[0]), int(ink.box[2]))
        ends = (x + randint(-EM, EM), 0), (x + randint(-EM, EM), len(ink.mask))
        cv2.line(ink.mask, *ends, random.choice([0, 0, 160]), randint(1, 4), cv2.LINE_AA)
    if scene and ink.text.isascii() and ink.text.isalpha() and len(ink.text) > 4 and chance(0.08):
        _occlude(ink)
    if not ink.sideways and ink.text and chance(0.05):
        _mark_span(ink)
    _add_rules(ink, cell)


def doodle(height: int, width: int) -> Array:
    """A mask of random lines and boxes, like a false positive of the detector."""
    mask = np.zeros((height, width), np.uint8)
    if width > 3 * height and chance(0.3):
        y = randint(height // 4, 3 * height // 4)
        _rule(mask, (0, y), (width, y + randint(-2, 2)), randint(1, 3), height, dashed=0.8)
        return mask
    for _ in range(random.choice([0, 0, 4, 7, 12])):
        a, b = ((random.randrange(width), random.randrange(height)) for _ in range(2))
        (cv2.line if chance(0.5) else cv2.rectangle)(mask, a, b, randint(90, 255), randint(1, 5))
    return mask


def _embolden(ink: TypesetLine, scene: bool) -> None:
    left, top, right, bottom = map(int, ink.box)
    if chance(0.2):
        bolder = cv2.dilate(ink.mask, np.ones(random.choice([(2, 2), (1, 2), (2, 3)]), np.uint8))
        ink.mask = cv2.addWeighted(ink.mask, 0.25, bolder, 0.75, 0)
    elif scene and ink.text.isascii() and chance(0.12):
        brush = random.choice([(3, 3), (1, 4), (4, 1), (3, 4)])
        heavy = cv2.dilate(ink.mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, brush))
        if heavy[top:bottom, left:right].mean() < 150:  # or the holes in the letters would close
            ink.mask = heavy


def _occlude(ink: TypesetLine) -> None:
    """Hides part of one or two letters. The word can still be read from the others."""
    left, top, right, bottom = map(int, ink.box)
    centre = randint(left, right), random.choice([top, bottom])
    axes = int(ink.em * uniform(0.15, 0.6)), int((bottom - top) * uniform(0.25, 0.55))
    cv2.ellipse(ink.mask, centre, axes, uniform(-30, 30), 0, 360, random.choice([0, 0, 130]), -1)


def _add_slivers(ink: TypesetLine, neighbour: TypesetLine) -> None:
    """Adds the edges of neighbouring words on both sides, too narrow to be read."""
    left, _, right, _ = map(int, ink.box)
    first, _, last, _ = map(int, neighbour.box)
    width = min(int(ink.em * uniform(0.06, 0.2)), last - first)
    gap = int(ink.em * uniform(0.1, 0.25))
    if chance(0.6) and left >= gap + width:
        ink.mask[:, left - gap - width : left - gap] |= neighbour.mask[:, last - width : last]
    if chance(0.6):
        ink.mask[:, right + gap : right + gap + width] |= neighbour.mask[:, first : first + width]


def _add_rows(ink: TypesetLine, neighbour: TypesetLine) -> None:
    mask, (_, top, _, bottom) = ink.mask, map(int, ink.box)
    rows = neighbour.mask[int(neighbour.box[1]) : int(neighbour.box[3])]
    rows = np.tile(rows, (1, mask.shape[1] // rows.shape[1] + 1))[:, : mask.shape[1]]
    above, below = (int(ink.em * uniform(0.02, 0.3)) for _ in range(2))
    if (count := min(top - above, len(rows))) > 0 and chance(0.7):
        mask[top - above - count : top - above] |= rows[-count:]
    if (count := min(len(mask) - bottom - below, len(rows))) > 0 and chance(0.7):
        mask[bottom + below : bottom + below + count] |= rows[:count]


def _mark_span(ink: TypesetLine) -> None:
    """Strikes through or underlines some characters."""
    count, em, (left, _, right, bottom) = len(ink.text), ink.em, ink.box
    first, last = (0, count) if chance(0.3) else sorted(random.sample(range(count + 1), 2))
    edges = [left, *(ink.centres[1:] + ink.centres[:-1]) / 2, right]
    levels, beyond = [bottom + em * uniform(-0.1, 0.1)], em * uniform(0, 0.5)
    if chance(0.55) and last - first > 1 and set(ink.text[first:last]).isdisjoint("-–—一=+"):
        middle, beyond = (BASELINE - uniform(0.22, 0.42)) * em, 0
        levels = [middle] if chance(0.85) else [middle - em / 14, middle + em / 14]
    for y in levels:
        ends = (int(edges[first] - beyond), int(y)), (int(edges[last] + beyond), int(y))
        _rule(ink.mask, *ends, randint(1, max(1, em // 16)), em, dashed=0)


def _rule(mask: Array, start: Point, end: Point, thickness: int, em: int, dashed: float) -> None:
    """`dashed` is the probability that it is made of dashes or dots."""
    parts = np.array([[start, end]], float)
    if chance(dashed):
        length, pitch = (
            max(math.dist(start, end), 1),
            max(em * uniform(0.12, 0.5), 2 * thickness + 1),
        )
        dash = max(pitch * uniform(0.2, 0.75) - thickness, 0)
        shares = (np.arange(0, length, pitch)[:, None] + (0, dash)) / length
        parts = start + shares[..., None] * np.subtract(end, start)
    cv2.polylines(
        mask, list(parts.astype(np.int32)), False, randint(120, 255), thickness, cv2.LINE_AA
    )


def _add_rules(ink: TypesetLine, cell: bool) -> None:
    mask, em, (left, top, right, bottom) = ink.mask, ink.em, map(int, ink.box)
    thickness = randint(1, max(1, em // 14))
    if chance(0.14):
        y = int(bottom + em * uniform(-0.12, 0.2))
        dashed = 0.3 * (y > bottom + 1)  # or it could pass for punctuation
        _rule(mask, (0, y), (mask.shape[1], y + randint(-2, 2)), thickness, em, dashed)
    if chance(0.5 if cell else 0.04):  # column rules, which must not be read as 1, I or |
        for edge, side in random.sample([(left, -1), (right, 1)], randint(1, 2)):
            x = int(edge + side * em * uniform(0.08, 0.35))
            _rule(mask, (x, 0), (x + randint(-1, 1), len(mask)), thickness, em, dashed=0.25)
    elif chance(0.25 if cell else 0.07):
        gaps = [int(em * uniform(0.12, 0.5)) for _ in range(4)]
        corners = (left - gaps[0], top - gaps[1] // 2), (right + gaps[2], bottom + gaps[3] // 2)
        cv2.rectangle(mask, *corners, randint(120, 255), thickness)
