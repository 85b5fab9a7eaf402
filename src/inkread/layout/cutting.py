"""Cuts a line into pieces wherever it may cross a gutter or the border of a cell."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from inkread.core.characters import is_wide
from inkread.layout.boxes import Frame, Piece, Span

RULED_STEP = 1.2  # between two characters that have room for a rule between them
CELL_GAP, FIGURE_GAP = 0.85, 0.68  # between words, or before a figure: it may divide two cells


def cut(piece: Piece, frame: Frame, rules: Sequence[float] = ()) -> list[Piece]:
    """Divide a whole line at its wide gaps, and at the x of each rule that crosses it."""
    line = piece.spans[0].line
    forwards = frame.x(line.polygon[0]) < frame.x(line.polygon[1])
    if len(line.polygon) > 4 or not forwards or piece.height > 2 * piece.size:
        return [piece]
    cuts, spaces, passed = set(), [], 0
    for word, following in pairwise(line.words):
        passed += len(word.chars)
        spaces.append(passed)
        gap = frame.x(following.polygon[0]) - frame.x(word.polygon[1])
        spread = len(word.text) == len(following.text) == 1 and is_wide(word.text)  # as in 姓 名
        dotted = ".." in word.text[-2:] + following.text[:2]
        least = FIGURE_GAP if following.text[0].isdigit() else CELL_GAP
        if gap > least * piece.size and not (dotted or (spread and is_wide(following.text))):
            cuts.add(passed)
    if not cuts and not rules:
        return [piece]
    extents = [(frame.x(char.polygon[0]), frame.x(char.polygon[1])) for char in line.chars]
    centres = [(start + end) / 2 for start, end in extents]
    for x in rules:  # text that merely runs over a rule stays whole
        place = bisect(centres, x)
        near = [
            k for k in spaces if centres[k - 1] - piece.size / 2 < x < centres[k] + piece.size / 2
        ]
        if (
            near
            or not 0 < place < len(centres)
            or centres[place] - centres[place - 1] > RULED_STEP * piece.size
        ):
            cuts.add(min(near, key=lambda k: abs(k - place), default=place))
    parts = []
    for start, stop in pairwise(sorted(cuts | {0, len(extents)})):
        left, right = extents[start][0], extents[stop - 1][1]
        box = left, right, piece.y_at((left + right) / 2), piece.height, piece.size, piece.slope
        parts.append(Piece(*box, [Span(line, start, stop)]))
    return parts
