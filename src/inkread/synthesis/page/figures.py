"""Hard negatives for the detector: pictures, bar codes, charts, ornaments and seals."""

from random import choice, randint, uniform

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.synthesis.distortion import bend
from inkread.synthesis.page.canvas import Canvas, around, row_edges, subdivided
from inkread.synthesis.page.colours import Channels, any_colour, flat, ink_for
from inkread.synthesis.page.pen import Pen
from inkread.synthesis.random_values import chance
from inkread.synthesis.typesetting import InkBox


def figure(canvas: Canvas, box: InkBox, size: float) -> None:
    left, top = max(int(box[0]), 0), max(int(box[1]), 0)
    area = canvas.area(left, top, int(box[2]), int(box[3]))
    height, width = area.shape[:2]
    if min(height, width) < 8:
        return
    box, ink = (left, top, left + width, top + height), ink_for(canvas.ground)
    match choice(["picture", "picture", "code", "chart", "ornament", "sketch", "sketch"]):
        case "picture":
            area[:] = canvas.resources.backgrounds.view(width, height)
        case "code":
            _code(canvas, box, size, ink)
        case "chart":
            _scatter_labels(canvas, _chart(canvas, box, ink), size)
        case "ornament":
            _ornament(canvas, area, ink)
        case "sketch":
            _sketch(Canvas(canvas.resources, area, canvas.ground), ink)
            _scatter_labels(canvas, box, size)


def _code(canvas: Canvas, box: InkBox, size: float, ink: Channels) -> None:
    """A bar code or a matrix code, over its number."""
    (left, top, right, bottom), bars, module = map(int, box), chance(0.5), randint(2, 5)
    height = min(bottom - top, randint(20, 70) if bars else randint(40, 140))
    width = min(right - left, randint(100, 260) if bars else height)
    shape = (1, width // 2) if bars else (height // module, width // module)
    bits = np.random.randint(0, 2, shape, dtype=np.uint8) * 255
    canvas.paint(cv2.resize(bits, (width, height), interpolation=cv2.INTER_NEAREST), left, top, ink)
    if top + height + 2 + size < bottom:
        number = canvas.resources.texts.pattern(["9" * randint(8, 13)])
        canvas.write(canvas.pen(size, chinese=False), number, left, top + height + 2, width, 0.5)


def _chart(canvas: Canvas, box: InkBox, ink: Channels) -> InkBox:
    """Draws a line or bar chart. Returns the part of the box that is free for labels."""
    left, top, right, bottom = box
    canvas.panel(box, ink, 1)
    xs = np.linspace(left, right, randint(5, 60))
    for _ in range(randint(1, 3)):
        walk = np.random.normal(0, (bottom - top) / 12, len(xs)).cumsum()
        ys = np.clip((top + bottom) / 2 + walk, top, bottom)
        curve = np.column_stack([xs, ys]).astype(np.int32)
        cv2.polylines(canvas.rgb, [curve], False, any_colour(), 1, cv2.LINE_AA)
    if not chance(0.4):
        return box
    for x, y in zip(xs[:-1], ys, strict=False):
        canvas.panel((x, y, x + 0.6 * (xs[1] - xs[0]), bottom), ink)
    return left, top, right, float(ys.min())


def _ornament(canvas: Canvas, area: Array, ink: Channels) -> None:
    """Tiles one motif over the area, like an ornament, a fence or rows of windows."""
    side, (height, width) = randint(6, 40), area.shape[:2]
    motif = flat(side, round(side * uniform(1, 2.5)), canvas.ground)
    Canvas(canvas.resources, motif, canvas.ground).icon(0, 0, side * uniform(0.4, 0.95), ink)
    area[:] = np.tile(motif, (height // side + 1, width // side + 1, 1))[:height, :width]


def _sketch(canvas: Canvas, ink: Channels) -> None:
    for _ in range(randint(3, 14)):
        a, b = ((randint(0, canvas.width), randint(0, canvas.height)) for _ in range(2))
        if chance(0.3):
            size = min(uniform(8, 60), 0.3 * min(canvas.width, canvas.height))
            canvas.icon(a[0] * 0.7, a[1] * 0.7, size, ink)
        elif chance(0.3):
            axes, end = (b[0] // 3, b[1] // 3), randint(90, 500)
            cv2.ellipse(canvas.rgb, a, axes, 0, 0, end, ink, randint(1, 2), cv2.LINE_AA)
        else:
            draw = cv2.line if chance(0.5) else cv2.rectangle
            draw(canvas.rgb, a, b, ink, randint(1, 2), cv2.LINE_AA)


def _scatter_labels(canvas: Canvas, box: InkBox, size: float) -> None:
    (left, y, right, bottom), pen, pitch = box, canvas.pen(size), size * uniform(2, 4)
    while y < bottom - 1.5 * size:
        x = left + uniform(0, 8) * size
        while x < right - 2 * size and chance(0.75):
            if chance(1 / 3):
                text = canvas.resources.texts.pattern("999AAa")
            else:
                text = pen.phrase(1) if chance(0.5) else pen.phrase(4, numbers=0.5)
            written = canvas.write(pen, text, x, y + uniform(0, 0.5) * size, right - x)
            x = (written[2] if written else x) + size * uniform(2, 10)
        y += pitch


def seal(canvas: Canvas) -> None:
    """Stamps a round red seal. Its ring of text is ignored, as the detector cannot follow it."""
    pen = Pen.pick(canvas.resources, uniform(12, 22), canvas.chinese)
    row = pen.row(pen.prose(17), uniform(9, 13) * pen.size)
    if row is None or row.mask.shape[1] < 4 * len(row.mask):
        return
    height, length = row.mask.shape
    box, radius = (0, 0, length, height), length / uniform(3.3, 4.4)
    mask, onto_arc = bend(row.mask, box, radius, 3)
    x, y = randint(0, int(0.75 * canvas.width)), randint(0, int(0.75 * canvas.height))
    red, opacity = (randint(170, 240), randint(10, 70), randint(20, 90)), uniform(0.5, 0.9)
    canvas.paint(mask, x, y, red, opacity)
    canvas.ignored.append(Band(onto_arc(subdivided(row_edges(box))) + np.array([x, y])).outline)

    middle = int(radius + height) + 4
    ring = np.zeros((2 * middle, 2 * middle), np.uint8)
    cv2.circle(ring, (middle, middle), middle - 4, 255, randint(2, 4), cv2.LINE_AA)
    cv2.fillPoly(ring, [around(middle, middle, 0.3 * middle, np.arange(5) * 4 * np.pi / 5)], 255)
    canvas.paint(ring, x + mask.shape[1] // 2 - middle, y - height // 2 - 1, red, opacity)
