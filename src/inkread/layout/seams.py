"""Where two lines of a row overlap, both have read the characters in between."""

from collections.abc import Iterator

from inkread.core.results import Line
from inkread.layout.boxes import Frame, Piece
from inkread.layout.words import part_of

LEAST_OVERLAP, SAME_ROW = 0.15, 0.5


def trimmed(pieces: list[Piece], frame: Frame) -> Iterator[Piece]:
    """Whole lines, each without the end that the next one repeats."""
    ranked = sorted(pieces, key=lambda piece: piece.y)
    for index, piece in enumerate(ranked):
        for other in ranked[max(index - 8, 0) : index + 9]:
            if piece.left < other.left < piece.right - LEAST_OVERLAP * piece.size < other.right:
                level = abs(piece.y_at(other.left) - other.y_at(other.left)) < SAME_ROW * piece.size
                if level and (line := _without_repeat(piece, other, frame)):
                    piece = frame.piece(line)
        yield piece


def _without_repeat(piece: Piece, other: Piece, frame: Frame) -> Line | None:
    line = piece.spans[0].line
    if line.embedded or len(line.polygon) > 4:
        return None
    slack = LEAST_OVERLAP * piece.size
    own = [(char.text, frame.box(char.polygon).x) for char in line.chars]
    theirs = [(char.text, frame.box(char.polygon)) for char in other.spans[0].line.chars]
    kept = sum(x < other.left - slack for _, x in own)
    repeated = sum(
        any(text == same and box.left - slack <= x < box.right + slack for same, box in theirs)
        for text, x in own[kept:]
    )
    return part_of(line, 0, kept) if kept and 2 * repeated >= len(own) - kept > 0 else None
