"""Builds results as the reader gives them, on pages of 1000 x 1400 pixels."""

import io
import re
from itertools import accumulate

import inkread
from inkread import Block, Cell, Char, Line, Page, Table, Word
from inkread.core.characters import usual_width
from inkread.layout.wording import unwrapped

WIDTH, HEIGHT, SIZE, PITCH = 1000, 1400, 20, 30


def box(left, top, right, bottom):
    corners = (left, top), (right, top), (right, bottom), (left, bottom)
    return tuple((round(float(x), 1), round(float(y), 1)) for x, y in corners)


def line(text, x, y, size=SIZE, width=None, doubtful=""):
    """`width` stretches it. The characters of `doubtful` get a low confidence."""
    ends = [0, *accumulate(map(usual_width, text))]
    xs = [x + end * (width / ends[-1] if width else size) for end in ends]
    # As the detector's, its box hugs the ink.
    size *= 1.12 if re.search("[gjpqy,;()\u2e80-\uffff]", text) else 0.88
    words, start = [], 0
    for word in text.split(" "):
        chars = tuple(
            Char(c, 0.3 if c in doubtful else 1.0, box(xs[k], y, xs[k + 1], y + size))
            for k, c in enumerate(word, start)
        )
        outline = box(xs[start], y, xs[start + len(word)], y + size)
        words.append(Word(word, min(char.confidence for char in chars), outline, chars))
        start += len(word) + 1
    sure = min(word.confidence for word in words)
    return Line(text, sure, box(x, y, xs[-1], y + size), tuple(words))


def text(*rows, kind="paragraph", x=100, y=200, level=0, full=0, indent=0, **look):
    """The first `full` rows are justified to a column of 380 pixels."""
    lines = []
    for k, row in enumerate(rows):
        inset = 0 if k else indent
        width = 380 - inset if k < full else None
        lines.append(line(row, x + inset, y + PITCH * k, width=width, **look))
    return Block(kind, unwrapped(rows), tuple(lines), level)


def row(texts, y=200, x=100, kind="row"):
    lines = tuple(line(each, x + 200 * k, y) for k, each in enumerate(texts) if each)
    return Block(kind, " ".join(each.text for each in lines), lines)


def table(rows, y=200, x=100, header_rows=0, merged=(), **look):
    """A text of None is covered by a merged cell. `merged` maps a place to its two spans."""
    cells = (
        Cell(
            r,
            c,
            *dict(merged).get((r, c), (1, 1)),
            each,
            (line(each, x + 200 * c, y + PITCH * r, **look),) if each else (),
        )
        for r, texts in enumerate(rows)
        for c, each in enumerate(texts)
        if each is not None
    )
    return Block.of(Table(tuple(cells), header_rows))


def figure(outline=(100, 400, 500, 700), *texts, kind="figure"):
    lines = tuple(
        line(each, outline[0] + 10, outline[1] + PITCH * k) for k, each in enumerate(texts)
    )
    return Block(kind, " ".join(texts), lines, polygon=box(*outline))


def head(words, y=40, x=100):
    return text(words, kind="running_head", x=x, y=y)


def pages(*blocks_of_each):
    return [Page(WIDTH, HEIGHT, 0, tuple(blocks), k) for k, blocks in enumerate(blocks_of_each, 1)]


def written(pages, format, **options):
    inkread.write(pages, file := io.BytesIO(), format, **options)
    return file.getvalue()
