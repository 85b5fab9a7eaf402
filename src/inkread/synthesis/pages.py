"""Renders clean labelled pages, screens and scenes. `Painter.capture_pages` degrades them."""

import random
from random import choice, randint, uniform

import cv2
import numpy as np

from inkread.synthesis.page.camera import page_angle
from inkread.synthesis.page.canvas import Canvas, Drawing
from inkread.synthesis.page.colours import any_colour, grey
from inkread.synthesis.page.documents import USUAL_SIDE, document, plain_document
from inkread.synthesis.page.signs import SignWriter
from inkread.synthesis.random_values import chance, log_uniform
from inkread.synthesis.resources import Resources

__all__ = ["Drawing", "add_signs", "draw_page", "small_print"]

SCENE_SHARE = 0.33
USUAL_PRINT = 24.0  # px


def draw_page(resources: Resources, width: int, height: int, *, plain: bool = False) -> Drawing:
    """Sides are 128 px or more. Plain pages have only level lines, whole and 11 px high or more."""
    if plain:
        for _ in range(10):  # on a small page, a block may have no room
            if (drawing := plain_document(resources, width, height)).lines:
                break
        return drawing
    return (_scene if chance(SCENE_SHARE) else document)(resources, width, height)


def add_signs(resources: Resources, drawing: Drawing) -> Drawing:
    """A copy with signs in its empty parts. Real pages have clutter that backgrounds lack."""
    canvas = Canvas(resources, drawing.rgb.copy(), grey(128))
    canvas.lines += drawing.lines
    canvas.ignored += drawing.ignored
    writer = SignWriter(canvas)
    for _ in range(randint(1, 5)):
        writer.sign(log_uniform(11, 70), page_angle())
    return canvas.drawing


def small_print(drawing: Drawing) -> float:
    """The 10th percentile of the line heights in px, which limits how much damage is applied."""
    heights = sorted(band.height for band, _ in drawing.lines)
    return heights[len(heights) // 10] if heights else USUAL_PRINT


def _scene(resources: Resources, width: int, height: int) -> Drawing:
    """Signs on a photograph or a poster. One scene in ten has no text."""
    ground = any_colour()
    if chance(0.8):
        rgb = resources.backgrounds.view(width, height)
    else:
        wash = np.random.normal(ground, 30, (3, 3, 3)).clip(0, 255).astype(np.uint8)
        rgb = cv2.resize(wash, (width, height))
    canvas = Canvas(resources, rgb, ground)
    for _ in range(randint(0, 8) * chance(0.4)):
        canvas.icon(randint(0, width), randint(0, height), log_uniform(10, 120), any_colour())
    if chance(0.9):
        writer, degrees = SignWriter(canvas), page_angle()
        largest = min(choice([30, 50, 80, 120, 330]), 0.65 * min(width, height))
        count = randint(1, 12 * max(min(width, height) // USUAL_SIDE, 1))
        sizes = [log_uniform(11, min(largest, 70)) for _ in range(count)]
        for size in sorted([largest * uniform(0.5, 1), *sizes], reverse=True):
            askew = uniform(-60, 60) if chance(0.12) else random.gauss(0, 4) * chance(0.5)
            writer.sign(size, degrees + askew)
    return canvas.drawing
