"""Lays out a page or a screen in blocks, and leaves it flat or simulates a photo of it."""

import random
from collections.abc import Callable
from random import choice, uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.synthesis.page import camera
from inkread.synthesis.page.articles import prose, titles, vertical
from inkread.synthesis.page.canvas import Canvas, Drawing, subdivided
from inkread.synthesis.page.colours import Channels, any_colour, flat, grey, ink_for
from inkread.synthesis.page.figures import figure, seal
from inkread.synthesis.page.paperwork import form, receipt, table
from inkread.synthesis.page.screens import code, interface
from inkread.synthesis.random_values import chance, log_uniform, weighted
from inkread.synthesis.resources import Resources
from inkread.synthesis.typesetting import InkBox

Blocks = dict[Callable[[Canvas, InkBox, float], None], float]
LAYOUTS: list[tuple[float, Blocks]] = [  # the share of each, and its mix of blocks
    (28, {prose: 7, titles: 1, figure: 1.2, table: 0.8}),
    (22, {table: 5, form: 4, prose: 1, titles: 1}),
    (11, {receipt: 9, figure: 0.5, titles: 0.5}),
    (17, {interface: 6, figure: 1, prose: 1.5, table: 0.5}),
    (4, {code: 5, interface: 1}),
    (11, {titles: 4, figure: 3, prose: 2, vertical: 0.6}),
    (7, {vertical: 7, titles: 1, figure: 1, prose: 1}),
]
USUAL_SIDE = 512  # px; margins and the number of blocks scale relative to this side


def document(resources: Resources, width: int, height: int) -> Drawing:
    blocks = _layout(columns=resources.texts.has_wide, figures=True)
    screen = interface in blocks
    size = log_uniform(8, 22) if chance(0.75) else log_uniform(18, 48)
    direct = chance(0.7 if screen else 0.25)  # not resampled, so that strokes stay crisp
    scales = (1.0, 1.0) if direct else (0.55, 1.1) if chance(0.25) else (1.02, 1.17)
    across, down = (round(side * uniform(*scales)) for side in (width, height))
    ground = _ground(dark=chance(0.35 if screen else 0.1))
    rgb = flat(across, down, ground)
    if chance(0.25):  # stained or patterned paper
        _mix(rgb, resources.backgrounds.view(across, down), uniform(0.05, 0.25))
    canvas = Canvas(resources, rgb, ground)
    _fill_page(canvas, size, blocks, bleeds=0.3 * direct)
    if not screen:
        _add_paper_artefacts(canvas, size)
    if direct:
        return canvas.drawing
    paper = _curled(canvas.drawing) if chance(0.12) else canvas.drawing
    if chance(0.45):
        return _photographed(paper, resources.backgrounds.view(width, height))
    return _photographed(paper, flat(width, height, ground if chance(0.6) else any_colour()))


def plain_document(resources: Resources, width: int, height: int) -> Drawing:
    ground = _ground(dark=chance(0.1))
    canvas = Canvas(resources, flat(width, height, ground), ground, plain=True)
    _fill_page(canvas, log_uniform(16, 40), _layout(columns=False, figures=False), bleeds=0)
    return canvas.drawing


def _layout(columns: bool, figures: bool) -> Blocks:
    blocks = random.choices([mix for _, mix in LAYOUTS], [share for share, _ in LAYOUTS])[0]
    wanted: dict[object, bool] = {vertical: columns, figure: figures}
    return {block: weight for block, weight in blocks.items() if wanted.get(block, True)}


def _ground(dark: bool) -> Channels:
    if dark:
        return grey(uniform(10, 60), 10) if chance(0.6) else any_colour()
    return grey(255) if chance(0.4) else grey(uniform(190, 250), 10)


def _fill_page(canvas: Canvas, size: float, blocks: Blocks, bleeds: float) -> None:
    """`bleeds` is the probability that the content runs over an edge."""
    shorter = min(canvas.width, canvas.height)
    left, top, right, bottom = (
        (uniform(-30, 0) if chance(bleeds) else uniform(1, 45)) * shorter / USUAL_SIDE
        for _ in range(4)
    )
    box = left, top, canvas.width - right, canvas.height - bottom
    splits = choice([0, 1, 2, 2, 3]) + (shorter // (2 * USUAL_SIDE)).bit_length()
    _fill(canvas, box, min(size, shorter / 7), blocks, splits)


def _fill(canvas: Canvas, box: InkBox, size: float, blocks: Blocks, splits: int) -> None:
    """Divide a box at random and fill each part with a block."""
    left, top, right, bottom = box
    if splits and right - left > 22 * size and chance(0.3):
        x, gap = left + (right - left) * uniform(0.3, 0.7), size * uniform(0.9, 1.8) + 1
        parts = (left, top, x - gap, bottom), (x + gap, top, right, bottom)
        if chance(0.25):
            canvas.rule((x, top, x, bottom), ink_for(canvas.ground))
    elif splits and bottom - top > 8 * size and chance(0.75):
        y, gap = top + (bottom - top) * uniform(0.2, 0.8), size * uniform(0.3, 1) + 1
        parts = (left, top, right, y - gap), (left, y + gap, right, bottom)
    else:
        ground = canvas.ground
        if chance(0.04 + canvas.colourful / 2):
            canvas.ground = any_colour() if chance(0.6) else grey(uniform(0, 255), 10)
            panel = left - size / 2, top - size / 4, right + size / 2, bottom + size / 4
            canvas.panel(panel, canvas.ground)
        weighted(blocks)(canvas, box, max(8.0, size * uniform(0.85, 1.15)))
        canvas.ground = ground
        return
    for part in parts:
        _fill(canvas, part, size, blocks, splits - 1)


def _mix(rgb: Array, other: Array, share: float) -> None:
    cv2.addWeighted(rgb, 1 - share, other, share, 0, rgb)


def _add_paper_artefacts(canvas: Canvas, size: float) -> None:
    """Adds artefacts of paper: a seal, show-through, and too much or too little ink."""
    rgb = canvas.rgb
    if chance(0.08):
        seal(canvas)
    if chance(0.08):  # print that shows through from the back
        _mix(rgb, cv2.blur(cv2.flip(rgb, 1), (3, 3)), uniform(0.03, 0.1))
    if size > 15 and chance(0.12):  # too much or too little ink
        _mix(rgb, (cv2.erode if chance(0.6) else cv2.dilate)(rgb, np.ones((2, 2), np.uint8)), 0.6)


def _curled(paper: Drawing) -> Drawing:
    height, width = paper.rgb.shape[:2]
    swing, phase = uniform(3, 12) * min(width / USUAL_SIDE, 1), uniform(0, 7)
    period = uniform(70, 160) * width / USUAL_SIDE

    def sag(x: Array) -> Array:
        return np.asarray(swing * np.sin(x / period + phase))

    def moved(points: Array) -> Array:
        return np.stack([points[..., 0], points[..., 1] + sag(points[..., 0])], -1)

    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    rgb = cv2.remap(paper.rgb, x, y - sag(x[:1]), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    lines = [(Band(moved(subdivided(band.edges))), text) for band, text in paper.lines]
    return Drawing(rgb, lines, [moved(outline) for outline in paper.ignored])


def _photographed(paper: Drawing, desk: Array) -> Drawing:
    (down, across), (height, width) = paper.rgb.shape[:2], desk.shape[:2]
    depth = 0.25 / max(width, height) * chance(0.3)
    matrix = (
        camera.shift(width * uniform(0.44, 0.56), height * uniform(0.44, 0.56))
        @ camera.view(camera.page_angle(), uniform(0.92, 1.12), depth=depth)
        @ camera.shift(-across / 2, -down / 2)
    )
    return paper.projected(matrix, camera.warp(paper.rgb, matrix, desk))
