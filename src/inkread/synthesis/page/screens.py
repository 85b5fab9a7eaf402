"""Blocks of screenshots. Each fills a box of a canvas with text of about `size` px."""

from dataclasses import replace
from random import choice, randint, uniform

import cv2

from inkread.synthesis.page.canvas import Canvas
from inkread.synthesis.page.colours import Channels, any_colour, grey, ink_for
from inkread.synthesis.page.pen import Pen
from inkread.synthesis.random_values import chance
from inkread.synthesis.templates import STATEMENTS
from inkread.synthesis.typesetting import InkBox

ROWS = "entry", "menu", "buttons", "tools"


def interface(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    pen, accent, kind = canvas.pen(size), ink_for(canvas.ground, 0.7), choice(ROWS)
    minor = replace(pen, size=max(8.0, size * 0.82), colour=ink_for(canvas.ground))
    while y + 2.6 * size <= bottom:
        kind = choice(ROWS) if chance(0.4) else kind
        row = left + 0.3 * size, y, right, y + size
        if kind == "entry":
            y += _entry(canvas, pen, minor, accent, row)
        else:
            _bar(canvas, pen, accent, row, kind)
        y += size * uniform(1.9, 2.8)
        if chance(0.3):
            canvas.rule((left, y - 0.5 * size, right, y - 0.5 * size), grey(uniform(100, 220)))


def _entry(canvas: Canvas, pen: Pen, minor: Pen, accent: Channels, row: InkBox) -> float:
    """An entry of a list. Returns the height of its second line, if it has one."""
    (x, y, right, _), size = row, pen.size
    side = size * choice([1, 1.2, 2.3])
    canvas.icon(x, y, side, accent)
    x += side + size * uniform(0.4, 1)
    canvas.write(pen, pen.phrase(14), x, y, right - x - 6.5 * size)
    if chance(0.5) and right - 5 * size > x:
        canvas.write(minor, pen.phrase(3, numbers=0.7), right - 5 * size, y, 5 * size, 1)
    else:
        canvas.icon(right - size, y, size, minor.colour)
    if side < 2 * size:
        return 0
    canvas.write(minor, pen.prose(randint(4, 30)), x, y + 1.35 * size, right - x)
    return 1.3 * size


def _bar(canvas: Canvas, pen: Pen, accent: Channels, row: InkBox, kind: str) -> None:
    (x, y, right, _), size = row, pen.size
    while x < right - 3 * size:
        if kind == "tools" or chance(0.2):
            canvas.icon(x, y, size, accent)
            x += size * uniform(1.4, 2)
        if kind == "tools" and chance(0.8):
            continue
        text = pen.phrase(4, numbers=0.1)
        if kind == "buttons" and (caption := pen.row(text, right - x - size)):
            fill = any_colour() if chance(0.6) else None
            margin = 0.6 * size + 2
            end = x + caption.mask.shape[1] + 2 * margin
            button = x, y - 0.3 * size, end, y + 1.3 * size
            canvas.panel(button, fill or accent, cv2.FILLED if fill else 1)
            canvas.put(caption, x + margin, y, ink_for(fill, 0) if fill else pen.colour)
            x = end + size * uniform(0.7, 2)
        else:
            written = canvas.write(pen, text, x, y, right - x)
            x = (written[2] if written else x) + size * uniform(1.3, 3)


def code(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    pen = replace(canvas.pen(size, chinese=False), caps=False, tracking=0, space=0.58)
    pens = [pen] + [replace(pen, colour=ink_for(canvas.ground, 1)) for _ in range(3)]
    texts, pitch, depth = canvas.resources.texts, size * uniform(1.15, 1.6), 0
    number = randint(1, 150) * chance(0.5)
    while y + size <= bottom:
        x = left + size * (3.6 * (number > 0) + 2 * depth)
        if number:
            canvas.write(
                pen, texts.pattern([str(number).replace("9", "\\9")]), left, y, 2.2 * size, 1
            )
            number += 1
        for index in range(randint(0, 5)):
            written = canvas.write(choice(pens), texts.pattern(STATEMENTS), x, y, right - x)
            if written is None:
                break
            if index:
                canvas.join(spaced=True)
            x = written[2] + 0.45 * size
        y, depth = y + pitch, min(4, max(0, depth + randint(-1, 1)))
