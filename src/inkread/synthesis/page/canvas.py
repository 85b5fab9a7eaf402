"""An image to draw on, which collects the labels of its text."""

from dataclasses import dataclass
from random import choice, randint
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.synthesis.page.camera import transform
from inkread.synthesis.page.colours import Channels, flat, ink_for
from inkread.synthesis.page.pen import Pen, TextRow
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources
from inkread.synthesis.typesetting import InkBox

LOWEST_PLAIN_LINE = 11  # px
CURVE_POINTS = 9


class Drawing(NamedTuple):
    rgb: Array  # uint8 (height, width, 3)
    lines: list[tuple[Band, str]]  # may stick out of the image
    ignored: list[Array]  # outlines (n, 2) of text that training and scoring skip

    def projected(self, matrix: Array, rgb: Array) -> "Drawing":
        """Maps the labels onto `rgb` by a homography, dropping those near its horizon."""

        def in_front(points: Array) -> bool:
            return bool((points @ matrix[2, :2] + matrix[2, 2] > 0.2).all())

        lines = [(Band(transform(b.edges, matrix)), t) for b, t in self.lines if in_front(b.edges)]
        ignored = [transform(outline, matrix) for outline in self.ignored if in_front(outline)]
        return Drawing(rgb, lines, ignored)


def row_edges(box: InkBox) -> Array:
    left, top, right, bottom = box
    return np.array([[(left, top), (right, top)], [(left, bottom), (right, bottom)]], float)


def subdivided(edges: Array) -> Array:
    """Straight edges with enough points to follow a curve."""
    return np.linspace(edges[:, 0], edges[:, -1], CURVE_POINTS, axis=1)


@dataclass
class Canvas:
    resources: Resources
    rgb: Array
    ground: Channels
    plain: bool = False  # lines that are too low or not wholly inside are left out

    def __post_init__(self) -> None:
        self.height, self.width = self.rgb.shape[:2]
        self.chinese, self.fancy = chance(0.55), chance(0.15) and not self.plain
        self.colourful = choice([0, 0, 0.1, 0.4])
        self.lines: list[tuple[Band, str]] = []
        self.ignored: list[Array] = []

    @property
    def drawing(self) -> Drawing:
        return Drawing(self.rgb, self.lines, self.ignored)

    def pen(self, size: float, chinese: bool | None = None) -> Pen:
        chinese = self.chinese != chance(0.1) if chinese is None else chinese
        pen = Pen.pick(self.resources, size, chinese, self.fancy != chance(0.06))
        pen.colour = ink_for(self.ground, self.colourful)
        return pen

    def area(self, left: int, top: int, right: int, bottom: int) -> Array:
        return self.rgb[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]

    def paint(self, mask: Array, x: int, y: int, colour: Channels, opacity: float = 1.0) -> None:
        area = self.area(x, y, x + mask.shape[1], y + len(mask))
        if area.size:
            height, width = area.shape[:2]
            alpha = mask[max(-y, 0) :, max(-x, 0) :][:height, :width] * np.float32(opacity / 255)
            area[:] = cv2.blendLinear(flat(width, height, colour), area, alpha, 1 - alpha)

    def write(
        self, pen: Pen, text: str, x: float, y: float, width: float, align: float = 0.0
    ) -> InkBox | None:
        """Write and label as much of `text` as fits. `align` is 0 for left and 1 for right."""
        row = pen.row(text, width)
        return (
            self.put(row, x + align * (width - row.mask.shape[1]), y, pen.colour) if row else None
        )

    def put(self, row: TextRow, x: float, y: float, colour: Channels) -> InkBox | None:
        left, top = round(x), round(y + row.drop)
        box = left, top, left + row.mask.shape[1], top + len(row.mask)
        inside = min(left, top) >= 0 and box[2] <= self.width and box[3] <= self.height
        if self.plain and not (inside and len(row.mask) >= LOWEST_PLAIN_LINE):
            return None
        self.paint(row.mask, left, top, colour)
        self.lines.append((Band(row_edges(box)), row.text))
        return box

    def join(self, spaced: bool) -> None:
        """Merges the last two labels, which lie side by side, into one line."""
        (first, start), (second, end) = self.lines[-2:]
        corners = np.concatenate([first.outline, second.outline])
        (left, top), (right, bottom) = corners.min(0), corners.max(0)
        space = " " * (spaced and " " in self.resources.alphabet)
        self.lines[-2:] = [(Band(row_edges((left, top, right, bottom))), start + space + end)]

    def rule(self, ends: InkBox, colour: Channels, thickness: int = 1, dash: int = 0) -> None:
        """Only a level rule can be dashed."""
        x0, y0, x1, y1 = map(int, ends)
        if dash:
            strip = self.area(x0, y0, x1, y0 + thickness)
            strip[:, np.arange(strip.shape[1]) % dash < 0.6 * dash] = colour
        else:
            cv2.line(self.rgb, (x0, y0), (x1, y1), colour, thickness)

    def panel(self, box: InkBox, colour: Channels, thickness: int = cv2.FILLED) -> None:
        left, top, right, bottom = map(int, box)
        cv2.rectangle(self.rgb, (left, top), (right, bottom), colour, thickness)

    def disc(
        self, x: float, y: float, radius: float, colour: Channels, thickness: int = cv2.FILLED
    ) -> None:
        cv2.circle(self.rgb, (int(x), int(y)), int(radius), colour, thickness, cv2.LINE_AA)

    def icon(self, left: float, top: float, size: float, colour: Channels) -> None:
        """A pictogram: an enclosing shape, a figure, or both."""
        radius, stroke = size / 2, max(1, round(size / 12))
        x, y, frame, filled = left + radius, top + radius, randint(0, 3), chance(0.5)
        thickness = cv2.FILLED if filled else stroke
        if frame == 0:
            self.disc(x, y, radius, colour, thickness)
        elif frame == 1:
            self.panel((left, top, left + size, top + size), colour, thickness)
        if frame < 2:
            radius, colour = 0.6 * radius, self.ground if filled else colour
        if chance(0.15):
            for level in (y - 0.6 * radius, y, y + 0.6 * radius):
                self.rule((x - radius, level, x + radius, level), colour, stroke)
            return
        corners = choice([3, 4, 6, 10, 16])
        turns = np.arange(corners) * 2 * np.pi / corners + choice([0, np.pi / 2])
        radii = np.resize([1, 0.5], corners) if corners > 6 else np.random.uniform(0.5, 1, corners)
        points = around(x, y, radius * radii, turns)
        if chance(0.5):
            cv2.fillPoly(self.rgb, [points], colour, cv2.LINE_AA)
        else:
            cv2.polylines(self.rgb, [points], True, colour, stroke, cv2.LINE_AA)


def around(x: float, y: float, radii: Array | float, turns: Array) -> Array:
    """Integer points around a centre, at angles (radians) clockwise from the top."""
    return np.column_stack([x + radii * np.sin(turns), y - radii * np.cos(turns)]).astype(np.int32)
