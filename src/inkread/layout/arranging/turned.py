"""Finds the parts of a page that are read on their side: vertical Chinese, or a sideways table."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from inkread.core.characters import is_wide
from inkread.layout.boxes import Box, Piece, hull
from inkread.layout.evidence import Evidence, by_direction, vertical

NEIGHBOURING = 3.5  # sizes between the columns of one passage
FEWEST_CELLS = 6  # of a sideways table


def passages(evidence: Evidence) -> Iterator[tuple[list[Piece], int]]:
    """Each passage, and by how many degrees it is turned against the page."""
    level, down = by_direction(evidence.pieces, evidence.frame)
    whole = _length(down) > 2 * _length(level)
    for columns in [down] if whole else _neighbours(down):
        if whole or _is_passage(columns, evidence):
            box = hull(columns)
            # A character that stands alone shows no direction.
            alone = [piece for piece in level if len(piece.text) == 1 and _holds(box, piece)]
            level = [piece for piece in level if piece not in alone]
            lines = (piece.spans[0].line for piece in columns)
            downwards = sum(vertical.runs_downwards(line, evidence.frame) for line in lines)
            yield columns + alone, 90 if 2 * downwards >= len(columns) else -90


def _length(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _holds(box: Box, inner: Box) -> bool:
    return box.left < inner.x < box.right and box.top < inner.y < box.bottom


def _neighbours(columns: Sequence[Piece]) -> list[list[Piece]]:
    """Groups of columns that stand close together, or in line with each other."""
    groups: list[list[Piece]] = []
    for column in sorted(columns, key=lambda column: column.left):
        near = [group for group in groups if any(_are_near(each, column) for each in group[-24:])]
        groups = [group for group in groups if not any(group is each for each in near)]
        groups.append([*(each for group in near for each in group), column])
    return groups


def _are_near(left: Piece, right: Piece) -> bool:
    reach = NEIGHBOURING * min(left.size, right.size)
    apart = abs(left.y - right.y) - (left.height + right.height) / 2
    in_line = abs(left.x - right.x) < left.size / 2 and not is_wide(left.text[0])
    return right.left - left.right < reach and apart < reach * (4 if in_line else 1)


def _is_passage(columns: list[Piece], evidence: Evidence) -> bool:
    """As opposed to the narrow cells of an upright table, or the labels of a chart."""
    steps = [(a, b) for a, b in pairwise(columns) if b.x - a.x > a.size / 2]
    if not steps or any(_holds(picture, hull(columns)) for picture in evidence.pictures):
        return False
    if len(columns) >= max(2 * (len(steps) + 1) - 1, FEWEST_CELLS):
        return True
    gaps = [Box(a.x, b.x, (a.y + b.y) / 2, 0, a.size) for a, b in steps]
    walled = len({owner for owner, _ in evidence.rules.through(gaps)})
    written = any(is_wide(piece.text[0]) or " " in piece.text for piece in columns)
    return written and 2 * walled < len(steps)
