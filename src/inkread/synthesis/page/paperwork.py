"""Tables, forms and receipts. Each fills a box of a canvas with text of about `size` px."""

from random import choice, randint, random, uniform

import cv2
import numpy as np

from inkread.synthesis.page.canvas import Canvas
from inkread.synthesis.page.colours import any_colour, grey, ink_for
from inkread.synthesis.page.pen import Pen
from inkread.synthesis.random_values import chance
from inkread.synthesis.typesetting import InkBox

# Where each cell of a receipt starts and ends, in widths, and its alignment.
RECEIPT_CELLS = (
    [(0, 0.4, 0), (0.4, 0.55, 0.5), (0.55, 0.78, 1), (0.78, 1, 1)],
    [(0, 0.68, 0), (0.68, 1, 1)],
)


def table(canvas: Canvas, box: InkBox, size: float) -> None:
    left, top, right, bottom = box
    body, head = canvas.pen(size), canvas.pen(size)
    ruled, striped = choice(["grid", "grid", "rows", "none"]), chance(0.25)
    pad = size * (uniform(0.25, 0.8) if ruled == "grid" else uniform(0.7, 1.2))
    pitch = size * (uniform(1.15, 1.8) if ruled == "none" else uniform(1.4, 2.6))
    shares = np.random.uniform(1, 3, max(1, int((right - left) / size / uniform(3.5, 9))))
    xs = (left + (right - left) * np.append(0, shares.cumsum()) / shares.sum()).tolist()
    ys = [top + row * pitch for row in range(max(int((bottom - top) / pitch), 0) + 1)]
    stripe = tuple(0.87 * a + 0.13 * b for a, b in zip(canvas.ground, any_colour(), strict=True))
    for y in ys[:-1:2] if striped else ():
        canvas.panel((left, y, right, y + pitch), stripe)
    columns = [
        (choice([0, 0, 0.5, 0.5, 1]), choice([0, 0.1, 1, 1]), choice([0, 0, 0.1, 0.5]))
        for _ in shares
    ]
    for row, y in enumerate(ys[:-1]):
        for start, end, (align, numbers, empty) in zip(xs, xs[1:], columns, strict=False):
            if not chance(empty):
                room, pen = end - start - 2 * pad, body if row else head
                text = pen.phrase(int(room / size) + 3, numbers if row else 0)
                canvas.write(pen, text, start + pad, y + (pitch - size) / 2, room, align)
    colour = body.colour if chance(0.6) else grey(uniform(110, 210), 10)
    for y in ys if ruled != "none" else ():
        canvas.rule((left, y, right, y), colour)
    for x in xs if ruled == "grid" else ():
        canvas.rule((x, top, x, ys[-1]), colour)


def form(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    pen, pitch = canvas.pen(size), size * uniform(1.6, 3)
    hand = Pen.pick(canvas.resources, size * uniform(0.95, 1.25), pen.chinese, fancy=chance(0.6))
    hand.colour, dash = ink_for(canvas.ground, 0.5), choice([0, 0, 0, 3, 6])
    while y + 1.3 * size <= bottom:
        x = left
        while x < right - 3 * size:
            rest = x, y, right, y + size
            x = (
                _option(canvas, pen, hand, rest)
                if chance(0.25)
                else _field(canvas, pen, hand, rest, dash)
            )
            x += size * uniform(1.6, 4)
        y += pitch


def _option(canvas: Canvas, pen: Pen, hand: Pen, room: InkBox) -> float:
    """Draws a checkbox and its caption. Returns the x at which they end."""
    (x, y, right, _), size = room, pen.size
    canvas.panel((x, y + 0.1 * size, x + 0.8 * size, y + 0.9 * size), pen.colour, 1)
    if chance(0.3):
        canvas.rule((x + 0.2 * size, y + 0.7 * size, x + size, y), hand.colour, 2)
    x += size * uniform(1.2, 1.8)
    caption = canvas.write(pen, pen.phrase(), x, y, right - x)
    return caption[2] if caption else x


def _field(canvas: Canvas, pen: Pen, hand: Pen, room: InkBox, dash: int) -> float:
    """Draws a form field's label and answer. Returns the x at which they end."""
    (x, y, right, _), size, texts = room, pen.size, canvas.resources.texts
    colon = "" if texts.verbatim else texts.fit("：" if pen.chinese else ":")
    question = canvas.write(pen, pen.phrase() + colon, x, y, right - x)
    if question is None:
        return x
    end, near = question[2], chance(0.4)
    stop = min(right, end + size * uniform(4, 14))
    start = end + size * (uniform(0.1, 0.6) if near else uniform(1.6, 3))
    if chance(0.75):
        answer, level = hand.phrase(9, numbers=0.4), y - uniform(0, 0.2) * size
        if canvas.write(hand, answer, start, level, stop - start) and near:
            canvas.join(spaced=True)
    if chance(0.7):
        canvas.rule((end + 2, y + 1.1 * size, stop, y + 1.1 * size), pen.colour, 1, dash)
    return stop


def receipt(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    width = min(right - left, size * uniform(18, 34))
    pen, pitch, cells = canvas.pen(size), size * uniform(1.1, 1.6), choice(RECEIPT_CELLS)
    pen.caps, pen.stretch = pen.caps or chance(0.6), uniform(0.7, 1.1)
    texts = canvas.resources.texts
    while y + size <= bottom:
        kind, middle = random(), y + size / 2
        if kind < 0.07:
            ends = left, middle, left + width, middle
            canvas.rule(ends, pen.colour, randint(1, 2), randint(3, 9))
        elif kind < 0.12:
            _separator(canvas, pen, left, middle, width)
        elif kind < 0.45:
            text = pen.phrase(12)
            if chance(0.75) and not texts.verbatim:
                text += texts.fit(choice([": ", " : ", " "])) + pen.phrase(numbers=1)
            canvas.write(pen, text, left, y, width, choice([0, 0, 0.5]))
        elif kind < 0.95:
            for start, end, align in cells:
                x = left + start * width + 1.35 * size * (start > 0)
                text = pen.phrase(12, numbers=start > 0)
                canvas.write(pen, text, x, y, left + end * width - x, align)
        y += pitch


def _separator(canvas: Canvas, pen: Pen, left: float, middle: float, width: float) -> None:
    """Draws a rule made of *, = or -, which is not labelled as text."""
    mark, resources = choice("*=-"), canvas.resources
    if mark not in resources.texts.known:
        return
    if glyph := resources.fonts.glyph(pen.latin_font, round(pen.size), mark):
        gap = max(round(glyph.advance) - glyph.bitmap.shape[1], 1)
        cell = cv2.copyMakeBorder(glyph.bitmap, 0, 0, 0, gap, cv2.BORDER_CONSTANT)
        row = np.tile(cell, (1, max(int(width / cell.shape[1]), 0)))
        canvas.paint(row, int(left), int(middle - len(row) / 2), pen.colour)
