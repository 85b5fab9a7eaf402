"""Pieces of one row that stay together outside tables, whatever the network says."""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Piece
from inkread.layout.rows import rows

SPACE = 0.6  # between two pieces of a phrase
SAME_SIZE = 1.5
WIDEST_LABEL, NEXT_LABEL, ALIGNED = 16, 4, 0.6


def of(pieces: Sequence[Piece], is_text: Array) -> list[Array]:
    """The indices of pieces that only a space divides, or that are a label and its value."""
    indices = {piece: index for index, piece in enumerate(pieces)}
    found = [[index] for index in np.flatnonzero(~is_text).tolist()]
    by_row = rows(compress(pieces, is_text))
    labels = _labels([piece for row in by_row for piece in row[:-1]])
    for row in by_row:
        found.append([indices[row[0]]])
        for before, piece in pairwise(row):
            small, large = sorted((before.size, piece.size))
            touches = piece.left - before.right <= SPACE * small and large <= SAME_SIZE * small
            if not touches and (before not in labels or not _is_value(piece)):
                found.append([])
            found[-1].append(indices[piece])
    return [*map(np.array, found)]


def _labels(pieces: list[Piece]) -> set[Piece]:
    """Short texts that end in a colon and stand one below the other, as on a form."""
    asking = [p for p in pieces if p.text[-1] in ":：" and p.width < WIDEST_LABEL * p.size]
    return {
        piece
        for piece in asking
        for other in asking
        if piece.size < abs(other.y - piece.y) < NEXT_LABEL * piece.size
        and min(abs(other.left - piece.left), abs(other.right - piece.right)) < ALIGNED * piece.size
    }


def _is_value(piece: Piece) -> bool:
    """As opposed to the next label, or a line of the next column."""
    return piece.text[-1] not in ":：" and piece.width < 1.5 * WIDEST_LABEL * piece.size
