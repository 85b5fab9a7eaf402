"""Divides a block of text where its lines plainly did not wrap."""

from itertools import pairwise

from inkread.layout import wording
from inkread.layout.boxes import Piece, joined
from inkread.layout.rows import rows

TABBED = 4  # sizes between two pieces of a row
SPARE = 2.5  # sizes that may stay empty at the end of a wrapped line, besides the next word
FLUSH = 0.5


def divided(pieces: list[Piece]) -> list[list[Piece]]:
    by_row = rows(pieces)
    spread = sum(
        any(b.left - a.right > TABBED * a.size for a, b in pairwise(row)) for row in by_row
    )
    if spread > 1 and 2 * spread >= len(by_row):
        return by_row
    lines, parts = [*map(joined, by_row)], [[*by_row[0]]]
    for index, row in enumerate(by_row[1:], 1):
        if _ends_early(lines[max(index - 2, 0)], lines[index - 1], lines[index]):
            parts.append([])
        parts[-1] += row
    return parts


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
