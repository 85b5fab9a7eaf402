"""Where two lines of a row overlap, both have read the characters in between."""

import numpy as np

from inkread.layout.boxes import Frame, Piece
from inkread.layout.evidence.nearby import meeting
from inkread.layout.words import part_of, spaces_of

LEAST_OVERLAP, SAME_ROW = 0.15, 0.5


def trimmed(pieces: list[Piece], frame: Frame) -> list[Piece]:
    """Whole lines from the top down, with what two of them share left to one."""
    pieces = sorted(pieces, key=lambda piece: piece.y)
    left, right, y, size, slope = np.array(
        [(piece.left, piece.right, piece.y, piece.size, piece.slope) for piece in pieces]
    ).T
    reach, start = (
        np.abs(slope) * (right - left) / 2 + SAME_ROW * size,
        y - slope * (right - left) / 2,
    )
    rows = np.array([left + 1e-6, y - reach, right - LEAST_OVERLAP * size, y + reach])
    for first, second in np.transpose(meeting(rows, np.array([left, start, left, start]))).tolist():
        one, other = pieces[first], pieces[second]
        overlaps = one.left < other.left < one.right - LEAST_OVERLAP * one.size < other.right
        if overlaps and abs(one.y_at(other.left) - other.y_at(other.left)) < SAME_ROW * one.size:
            pieces[first], pieces[second] = _without_repeat(one, other, frame)
    return pieces


def _without_repeat(one: Piece, other: Piece, frame: Frame) -> tuple[Piece, Piece]:
    """`other` starts within `one`. A word stays with the line that has all of it."""
    first, second = one.spans[0].line, other.spans[0].line
    if first.embedded:
        return one, other
    slack = LEAST_OVERLAP * one.size
    own = [(char.text, frame.box(char.polygon).x) for char in first.chars]
    theirs = [(char.text, frame.box(char.polygon)) for char in second.chars]
    kept = sum(x < other.left - slack for _, x in own)
    repeated = sum(
        any(
            text == same and box.left - 2 * slack <= x < box.right + 2 * slack
            for same, box in theirs
        )
        for text, x in own[kept:]
    )
    if not (kept and 2 * repeated >= len(own) - kept > 0):
        return one, other
    shared = sum(box.x < one.right for _, box in theirs)
    if kept not in spaces_of(first) and shared in spaces_of(second) and not second.embedded:
        return one, frame.piece(part_of(second, shared, len(theirs)))
    return frame.piece(part_of(first, 0, kept)), other
