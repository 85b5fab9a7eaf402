"""Geometric distortion of a line's mask, and cropping with a detector's loose margins."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from random import uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.random_values import chance
from inkread.synthesis.typesetting import InkBox, TypesetLine


def wave(ink: TypesetLine) -> TypesetLine:
    """Shifts upright letters along an arch or a wave and varies their size, as on a logo."""
    left, top, right, bottom = ink.box
    middle, half = (top + bottom) / 2, (bottom - top) / 2
    x = np.arange(ink.mask.shape[1], dtype=np.float32)
    along = ((x - left) / max(right - left, 1) * 2 - 1).clip(-1.1, 1.1)
    shapes = along, along**2 * 2 - 1, np.sin(along * uniform(2, 5) + uniform(0, 2 * math.pi))
    reach = min(half, 0.12 * (right - left))
    lift = random.choice(shapes) * reach * uniform(-1, 1) * chance(0.7)
    size = 1 + random.choice(shapes[:2]) * uniform(-0.35, 0.35) * chance(0.6)
    source_y = middle + (np.arange(len(ink.mask))[:, None] - middle - lift) / size
    source_x = np.tile(x, (len(ink.mask), 1))
    mask = cv2.remap(ink.mask, source_x, source_y.astype(np.float32), cv2.INTER_LINEAR)
    inside = slice(int(left), int(right))
    top, bottom = (lift - half * size)[inside].min(), (lift + half * size)[inside].max()
    return replace(ink, mask=mask, box=(left, middle + top, right, middle + bottom))


def bend(
    mask: Array, box: InkBox, radius: float, pad: int
) -> tuple[Array, Callable[[Array], Array]]:
    """Bends `box` of the mask into an arc, with `pad` px around it.

    Returns the new mask and a function that maps points to it. A positive radius lowers the ends.
    """
    left, top, right, bottom = box
    middle, level, sign = (left + right) / 2, (top + bottom) / 2, math.copysign(1, radius)

    def onto_arc(points: Array) -> Array:
        turn, reach = (points[..., 0] - middle) / radius, radius + level - points[..., 1]
        return np.stack([reach * np.sin(turn), radius - reach * np.cos(turn)], axis=-1)

    frame = onto_arc(np.linspace([(left, top), (left, bottom)], [(right, top), (right, bottom)], 9))
    low, high = frame.min((0, 1)) - pad, frame.max((0, 1)) + pad
    x, y = (np.arange(a + 0.5, b, dtype=np.float32) for a, b in zip(low, high, strict=True))
    inward = float(radius) - y[:, None]
    source_x = middle - 0.5 + radius * np.arctan2(sign * x, sign * inward)
    source_y = level - 0.5 + radius - sign * np.sqrt(x * x + inward * inward)
    maps = source_x.astype(np.float32), source_y.astype(np.float32)
    return cv2.remap(mask, *maps, cv2.INTER_LINEAR), lambda points: onto_arc(points) - low


def arch(ink: TypesetLine, least: float, most: float) -> TypesetLine:
    """The line on an arc whose tangent turns by `least` to `most` radians from end to end."""
    radius = max(float(ink.box[2] - ink.box[0]) / uniform(least, most), 1.8 * ink.em)
    mask, _ = bend(ink.mask, ink.box, random.choice([-1, 1, 1]) * radius, ink.em)
    box = ink.em, ink.em, mask.shape[1] - ink.em, mask.shape[0] - ink.em
    return replace(ink, mask=mask, box=box, centres=np.zeros(0))


def dotted(ink: TypesetLine) -> TypesetLine:
    """Makes a dot of each pixel of a small line, as a dot-matrix or inkjet printer does."""
    pitch = 4 if ink.em < 14 else 3
    grid = np.zeros((pitch * len(ink.mask), pitch * ink.mask.shape[1]), np.uint8)
    grid[pitch // 2 :: pitch, pitch // 2 :: pitch] = ink.mask
    if chance(0.15):  # a worn pin
        grid[random.randint(ink.em, 2 * ink.em) * pitch + pitch // 2] //= 3
    steps, sigma = np.arange(-2, 3, dtype=np.float32), pitch * uniform(0.2, 0.4)
    across, down = (np.exp(-0.5 * (steps / (sigma * k)) ** 2) for k in (uniform(1, 1.4), 1))
    mask = cv2.sepFilter2D(grid, -1, across * uniform(1.2, 2), down)
    left, top, right, bottom = (side * pitch for side in ink.box)
    box = left, top, right, bottom
    return replace(ink, mask=mask, box=box, centres=ink.centres * pitch, em=ink.em * pitch)


def mirrored(ink: TypesetLine) -> TypesetLine:
    """A line that shows through from the back of the sheet. It has no label."""
    (left, top, right, bottom), width = ink.box, ink.mask.shape[1]
    box = width - right, top, width - left, bottom
    return replace(ink, mask=ink.mask[:, ::-1] // 2, text="", centres=np.zeros(0), box=box)


def loose_quad(box: InkBox, irregular: bool, level: bool) -> Array:
    """Random corners around `box`, as imprecise as a detector's or a labeller's."""
    left, top, right, bottom = box
    height, slant, tilt = bottom - top, 0.0, 0.0
    if not level:
        slant = uniform(-0.1, 0.3) * height * chance(0.35 if irregular else 0.1)
        steep = irregular and chance(0.4)
        tilt = uniform(-1, 1) * (
            min(0.4 * (right - left), 1.1 * height) if steep else 0.12 * height
        )
    margin = 0.32 if chance(0.25) else 0.17
    top, bottom = top - height * uniform(-0.04, margin), bottom + height * uniform(-0.04, margin)
    left -= height * uniform(-0.02, 0.36) + abs(slant) / 2
    right += height * uniform(-0.02, 0.36) + abs(slant) / 2
    up, down = max(tilt, 0), max(-tilt, 0)
    lean = (slant - irregular * tilt * height / max(right - left, height)) / 2
    quad = [
        [left - lean, top - up],
        [right - lean, top - down],
        [right + lean, bottom + up],
        [left + lean, bottom + down],
    ]
    if irregular and not level and chance(0.3):  # perspective: one end looks smaller
        upper, lower = random.choice([(0, 3), (1, 2)])
        quad[upper][1] -= height * uniform(0, 0.35)
        quad[lower][1] += height * uniform(0, 0.35)
    return np.array(quad, np.float32)


def cut(
    image: Array, quad: Array, height: int, width: int, border: int = cv2.BORDER_CONSTANT
) -> tuple[Array, Array]:
    """Rectifies `quad` (float32, clockwise from the top left). Returns image and homography."""
    target = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(quad - 0.5, target - 0.5)
    return cv2.warpPerspective(image, matrix, (width, height), borderMode=border), matrix
