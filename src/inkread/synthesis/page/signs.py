"""Places signs, in perspective, in the free areas of a canvas."""

import random
from random import choice, randint, uniform
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.synthesis.distortion import bend
from inkread.synthesis.masks import touched
from inkread.synthesis.page import camera
from inkread.synthesis.page.canvas import Canvas, row_edges, subdivided
from inkread.synthesis.page.colours import any_colour, brightness, grey, ink_for
from inkread.synthesis.page.pen import Pen, TextRow
from inkread.synthesis.random_values import chance, log_uniform

CELL = 4  # px; the resolution of the occupancy grid


class SignMask(NamedTuple):
    mask: Array
    edges: Array  # (lines, 2, points, 2)
    texts: list[str]


class SignWriter:
    """Avoids the text already on the canvas, and earlier signs."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        outlines = [*canvas.ignored, *(band.outline for band, _ in canvas.lines)]
        grid = canvas.height // CELL + 1, canvas.width // CELL + 1
        taken = touched(outlines, grid, (CELL, CELL)).astype(np.uint8)
        self.taken = cv2.dilate(taken, np.ones((7, 15), np.uint8))

    def sign(self, size: float, degrees: float) -> None:
        sign = self._sign_mask(size)
        if sign is None:
            return
        height, width = sign.mask.shape
        shear, depth = random.gauss(0, 0.15) * chance(0.4), 0.4 / max(width, height) * chance(0.5)
        matrix = camera.view(degrees, 1, log_uniform(0.75, 1.2), shear, depth)
        matrix = matrix @ camera.shift(-width / 2, -height / 2)
        corners = camera.transform(Band(row_edges((0, 0, width, height))).outline, matrix)
        low = corners.min(0)
        width, height = (int(side) + 1 for side in corners.max(0) - low)
        if place := self._reserve(width, height, int(size / 2)):
            matrix = camera.shift(*-low) @ matrix
            mask = camera.warp(sign.mask, matrix, np.zeros((height, width), np.uint8))
            self._paint(mask, corners - low, *place, size)
            edges = camera.transform(sign.edges, camera.shift(*place) @ matrix)
            self.canvas.lines += zip(map(Band, edges), sign.texts, strict=True)

    def _reserve(self, width: int, height: int, margin: int) -> tuple[int, int] | None:
        """Reserves a free position. An eighth of the sign may lie outside the canvas."""
        for _ in range(6):
            x, y = (
                randint(*sorted((-side // 8, room - side + side // 8)))
                for side, room in ((width, self.canvas.width), (height, self.canvas.height))
            )
            rows = slice(max(y, 0) // CELL, (y + height) // CELL + 1)
            columns = slice(max(x - margin, 0) // CELL, (x + width + margin) // CELL + 1)
            if not self.taken[rows, columns].any():
                self.taken[rows, columns] = 1
                return x, y
        return None

    def _sign_mask(self, size: float) -> SignMask | None:
        """Renders a few rows or columns, sometimes on an arc."""
        chinese = self.canvas.chinese != chance(0.25)
        upright = chinese and self.canvas.resources.texts.has_wide and chance(0.2)
        rows = self._rows(size, chinese, upright)
        if not rows:
            return None
        gap = int(size * (uniform(0.3, 0.8) if upright else uniform(0, 0.5)))
        mask, edges, texts = _stack(rows, gap, margin=int(size * uniform(0.2, 0.6)) + 2)
        height, width = mask.shape
        if upright:
            turned = np.stack([height - edges[..., 1], edges[..., 0]], -1)
            return SignMask(cv2.rotate(mask, cv2.ROTATE_90_CLOCKWISE), turned, texts)
        if max(row.mask.shape[1] for row in rows) > 4 * size and chance(0.2):
            radius = choice([-1, 1]) * max(width / uniform(0.4, 2.1), height)
            mask, onto_arc = bend(mask, (0, 0, width, height), radius, 3)
            edges = onto_arc(np.array([subdivided(each) for each in edges]))
        return SignMask(mask, edges, texts)

    def _rows(self, size: float, chinese: bool, upright: bool) -> list[TextRow]:
        canvas = self.canvas
        pen = Pen.pick(canvas.resources, size, chinese, fancy=chance(0.55))
        pen.caps |= chance(0.35)
        if chance(0.2):
            pen.tracking, pen.stretch = uniform(0.1, 0.8 if chinese else 0.4), 1.0
        rows = []
        for _ in range(choice([1, 1, 1, 2, 2, 3, 4]) if size < 70 else 1):
            text = pen.phrase(choice([2, 5, 8, 14]), numbers=0.15)
            if upright:
                rows.append(pen.column(text + pen.phrase(2), 1.1 * canvas.height))
            else:
                rows.append(pen.row(text, 1.2 * canvas.width))
            if chance(0.4):
                smaller, same = max(10.0, size * uniform(0.45, 1)), upright or chance(0.6)
                pen = Pen.pick(canvas.resources, smaller, chinese and same, fancy=chance(0.4))
        return [row for row in rows if row]

    def _paint(self, mask: Array, corners: Array, x: int, y: int, size: float) -> None:
        canvas = self.canvas
        mean, deviation = cv2.meanStdDev(canvas.area(x, y, x + mask.shape[1], y + len(mask)))
        ground, busy = tuple(mean.ravel().tolist()), bool(np.mean(deviation) > 40)
        if chance(0.6 if busy else 0.25):
            ground, busy = any_colour() if chance(0.6) else grey(choice([20, 235]), 20), False
            board = np.zeros_like(mask)
            cv2.fillConvexPoly(board, corners.astype(np.int32), 255, cv2.LINE_AA)
            canvas.paint(board, x, y, ground, uniform(0.8, 1))
        ink, reach = ink_for(ground, 0.6, 60), max(1, round(size * uniform(0.02, 0.06)))
        if chance(0.6 if busy else 0.15):  # an outline
            edge = ink_for(ink, 0.4)
            canvas.paint(cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8)), x, y, edge)
            if size > 36 and abs(brightness(edge) - brightness(ground)) > 80 and chance(0.4):
                ink = ground  # hollow letters
        elif chance(0.2):  # a shadow
            canvas.paint(
                mask, x + choice([-reach, reach]), y + reach, ink_for(ink), uniform(0.5, 1)
            )
        if size > 24 and chance(0.1):  # a display made of dots
            pitch = max(3, int(size / 10))
            mask[::pitch], mask[:, ::pitch] = 0, 0
        canvas.paint(mask, x, y, ink, uniform(0.8, 1))


def _stack(rows: list[TextRow], gap: int, margin: int) -> SignMask:
    width, align = max(row.mask.shape[1] for row in rows), choice([0, 0.5, 0.5])
    height = sum(len(row.mask) + gap for row in rows) - gap
    mask, y, edges = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8), margin, []
    for row in rows:
        down, across = row.mask.shape
        x = margin + int(align * (width - across))
        mask[y : y + down, x : x + across] = row.mask
        edges.append(row_edges((x, y, x + across, y + down)))
        y += down + gap
    return SignMask(mask, np.array(edges), [row.text for row in rows])
