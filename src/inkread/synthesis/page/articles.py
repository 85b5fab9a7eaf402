"""Blocks of running text. Each fills a box of a canvas with text of about `size` px."""

from dataclasses import replace
from random import choice, randint, uniform

import numpy as np

from inkread.core.geometry import Band
from inkread.synthesis.page.canvas import Canvas, row_edges
from inkread.synthesis.page.colours import ink_for
from inkread.synthesis.page.pen import Pen
from inkread.synthesis.random_values import chance, log_uniform
from inkread.synthesis.typesetting import InkBox


def prose(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    columns = randint(1, max(1, min(3, int((right - left) / size / 12))))
    gutter, pen = size * uniform(1.4, 3), canvas.pen(size)
    width = (right - left - gutter * (columns - 1)) / columns
    pitch = size * (uniform(1.08, 1.3) if chance(0.5) else uniform(1.3, 2.1))
    align, ragged = choice([0, 0, 0, 0, 0, 0.5, 1]), choice([0.1, 0.15, 0.3, 0.8])
    bullets, underline = chance(0.12) and align == 0, choice([0, 0, 0, 0.1, 0.8])
    recoloured = replace(pen, colour=ink_for(canvas.ground, 0.9))
    stress = recoloured if chance(0.5) else canvas.pen(size, pen.chinese)
    while y + size <= bottom:
        for column in range(columns):
            x = left + column * (width + gutter)
            indent = size * (1.4 if bullets else 2 * chance(0.08))
            room = (width - indent) * (uniform(0.08, 1) if chance(ragged) else 1)
            if bullets and chance(0.6):
                canvas.disc(x + size / 3, y + size / 2, size / 6 + 1, pen.colour)
            x += indent + align * (width - indent - room)
            if align == 0 and chance(0.1):
                written = _stressed_line(canvas, stress, pen, x, y, room)
            else:
                written = canvas.write(pen, _sentence(pen, room), x, y, room, align)
            if written and chance(underline):
                canvas.rule((written[0], y + size, written[2], y + size), pen.colour)
        y += pitch * (uniform(1.4, 2) if chance(0.06) else 1)


def _sentence(pen: Pen, room: float) -> str:
    text = pen.prose(room / pen.size * 1.4 + 2)
    if pen.resources.texts.verbatim or not chance(0.15):
        return text
    at = randint(0, len(text))  # a number or a Latin word inside the line
    return f"{text[:at]} {replace(pen, chinese=False).phrase(3, numbers=0.5)} {text[at:]}"


def _stressed_line(
    canvas: Canvas, stress: Pen, pen: Pen, x: float, y: float, room: float
) -> InkBox | None:
    """A line that starts in another colour or font."""
    share = room * uniform(0.1, 0.6)
    start = canvas.write(stress, _sentence(stress, share), x, y, share)
    if start is None:
        return None
    resume = start[2] + (0 if pen.chinese else 0.2 * pen.size)
    rest = canvas.write(pen, _sentence(pen, room - share), resume, y, x + room - resume)
    if rest is None:
        return start
    canvas.join(spaced=not pen.chinese)
    return start[0], start[1], rest[2], rest[3]


def titles(canvas: Canvas, box: InkBox, size: float) -> None:
    left, y, right, bottom = box
    align = choice([0, 0.5, 0.5])
    while y + size <= bottom:
        pen = canvas.pen(min(size * log_uniform(1, 3.2), bottom - y))
        if chance(0.25):
            pen.tracking, pen.stretch = uniform(0.2, 0.9 if pen.chinese else 0.5), 1.0
        if chance(0.08):  # so far apart that each character stands alone
            step = pen.size * uniform(2.5, 4)
            for index, character in enumerate(pen.phrase(5)):
                x = left + index * step
                canvas.write(pen, character, x, y, right - x)
        else:
            canvas.write(pen, pen.phrase(12, numbers=0.1), left, y, right - left, align)
        y += pen.size * uniform(1.1, 1.9)


def vertical(canvas: Canvas, box: InkBox, size: float) -> None:
    """Columns of Chinese, from right to left."""
    left, top, x, bottom = box
    size = max(size, 10) * uniform(1, 1.5)
    pen = canvas.pen(size, chinese=True)
    pen.tracking = choice([0, 0, uniform(0, 0.2)])
    pitch, ruled = size * uniform(1.35 + pen.tracking, 2.3), chance(0.25)
    while x - 1.15 * size >= left:
        y = round(top + 2 * size * chance(0.15))
        room = (bottom - y) * (uniform(0.2, 1) if chance(0.35) else 1)
        if column := pen.column(pen.prose(room / size + 1), room):
            thickness, length = column.mask.shape
            near = round(x - size / 2 - thickness / 2)
            canvas.paint(np.rot90(column.mask, -1), near, y, pen.colour)
            edges = row_edges((y, near + thickness, y + length, near))[..., ::-1].copy()
            canvas.lines.append((Band(edges), column.text))
        if ruled:
            between = x - (size + pitch) / 2
            canvas.rule((between, top, between, bottom), pen.colour)
        x -= pitch
