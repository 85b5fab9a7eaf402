"""Finds the pieces of hanzi that have pinyin above them. The network has not seen such pages."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from inkread.layout import pinyin
from inkread.layout.boxes import Piece, hull
from inkread.layout.evidence.rules import Rules
from inkread.layout.rows import rows

LARGER, FARTHEST, ASIDE = 1.15, 2.5, 1.5  # of the hanzi: their size; the last two in its units


def pairs(pieces: Sequence[Piece], rules: Rules) -> Iterator[tuple[list[Piece], list[Piece]]]:
    """Each row of pinyin, and the row of hanzi below it. Those in a ruled table stay there."""
    if not any(pinyin.is_pinyin(piece.spans[0].line.text) for piece in pieces):
        return
    for above, below in pairwise(rows(pieces)):
        texts = (" ".join(piece.text for piece in row) for row in (above, below))
        if not (pinyin.is_pinyin(next(texts)) and pinyin.is_chinese(next(texts))):
            continue
        sounds, base = hull(above), hull(below)
        is_over = (
            max(abs(sounds.left - base.left), abs(sounds.right - base.right)) < ASIDE * base.size
        )
        is_close = base.y - sounds.y < FARTHEST * sounds.size + base.size / 2
        if is_over and is_close and base.size > LARGER * sounds.size and not rules.through([base]):
            yield above, below
