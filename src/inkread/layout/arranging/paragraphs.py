"""Divides a block of text where its lines plainly did not wrap."""

import re
from itertools import pairwise

from inkread.core.arrays import Array
from inkread.layout import wording
from inkread.layout.boxes import Piece, joined
from inkread.layout.rows import rows

TABBED = 4  # sizes between two pieces of a row
SPARE = 2.5  # sizes that may stay empty at the end of a wrapped line, besides the next word
FLUSH, BETWEEN = 0.5, 0.9
# Signs that a line was cut out of sentences.
_RUNNING = re.compile(r"^[a-z]|[，。；]|[a-z][,;.](?: |$)|(?:-| (?:the|of|and|to|in|an?|for|by))$")


def divided(pieces: list[Piece], middles: Array) -> list[list[Piece]]:
    """`middles` holds the x and y of all pieces of the page."""
    by_row = rows(pieces)
    spread = sum(
        any(b.left - a.right > TABBED * a.size for a, b in pairwise(row)) for row in by_row
    )
    if spread > 1 and 2 * spread >= len(by_row):
        return by_row
    lines, parts = [*map(joined, by_row)], [[*by_row[0]]]
    texts = [line.text for line in lines]
    is_prose = bool(wording.MARKER.match(texts[0])) or any(map(_RUNNING.search, texts))
    for index, row in enumerate(by_row[1:], 1):
        line, below = lines[index - 1 : index + 1]
        ends = _ends_early(lines[max(index - 2, 0)], line, below) or _skips(line, below, middles)
        if ends or (not is_prose and _starts_anew(line, below)):
            parts.append([])
        parts[-1] += row
    return parts


def _starts_anew(line: Piece, below: Piece) -> bool:
    capital = below.text[0].isupper() and not below.text.isupper()
    return below.y - line.y >= line.size and (
        capital or wording.change_script(line.text, below.text)
    )


def _skips(line: Piece, below: Piece, middles: Array) -> bool:
    """Whether other text stands between two lines."""
    top, bottom = line.y + BETWEEN * line.size, below.y - BETWEEN * below.size
    corners = (max(line.left, below.left), top), (min(line.right, below.right), bottom)
    return top < bottom and bool(((corners[0] < middles) & (middles < corners[1])).all(1).any())


def _ends_early(above: Piece, line: Piece, below: Piece) -> bool:
    """Whether the next word would have fitted. `above` is the line itself, if that is the first."""
    if below.y - line.y < line.size or (
        above is not line and abs(above.right - line.right) < FLUSH * line.size
    ):
        return False  # an entry that slipped from its row; a narrow passage, as beside a picture
    room = min(
        max(above.right, below.right) - line.right, max(above.width, below.width) - line.width
    )
    return room > (wording.first_word_width(below.text) + SPARE) * line.size
