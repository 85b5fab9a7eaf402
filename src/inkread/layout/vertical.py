"""Lines that run down the page: columns of Chinese, or table cells that only look like one."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from inkread.core.results import Line
from inkread.layout.boxes import Frame, Piece
from inkread.layout.rules import Rules
from inkread.layout.words import part_of, standing_alone

NEIGHBOURING = 3.5  # between the columns of one passage
LEAST_STEP = 1.3  # between characters that stand in rows of their own


def runs_downwards(line: Line, frame: Frame) -> bool:
    """As opposed to upwards."""
    return frame.x(line.polygon[0]) > frame.x(line.polygon[-1])


def divided(line: Line, frame: Frame, level: Sequence[Piece], rules: Rules) -> list[Line]:
    """The line, or its parts if it was found across the rows of a table."""
    box, chars = frame.box(line.polygon), line.chars
    if not runs_downwards(line, frame) or len(line.polygon) > 4 or len(chars) < 2:
        return [line]
    ys = np.array([frame.box(char.polygon).y for char in chars])
    floors = sorted(rule.at(box.x) for rule in rules.across if rule.start < box.x < rule.end)
    cuts = np.flatnonzero(np.diff(np.searchsorted(floors, ys))) + 1
    spaced = np.diff(ys).min() >= LEAST_STEP * min(box.size, level[0].size if level else box.size)
    enclosed = rules.crossing(box.left - 3 * box.size, box.right + 3 * box.size, box.y)
    if spaced and not enclosed and all(_has_row(y, level) for y in ys):
        cuts = np.arange(1, len(chars))
    if not len(cuts):
        return [line]
    return [
        part_of(line, start, stop) if stop - start > 1 else standing_alone(line, chars[start])
        for start, stop in pairwise([0, *cuts.tolist(), len(chars)])
    ]


def _has_row(y: float, level: Sequence[Piece]) -> bool:
    return any(abs(each.y - y) < 0.35 * each.size for each in level)


def passages(columns: Sequence[Piece]) -> list[list[Piece]]:
    """Groups of columns that stand close together."""
    groups: list[list[Piece]] = []
    for column in sorted(columns, key=lambda column: column.left):
        near = [group for group in groups if any(_are_near(each, column) for each in group[-8:])]
        groups = [group for group in groups if not any(group is each for each in near)]
        groups.append([*(each for group in near for each in group), column])
    return groups


def _are_near(left: Piece, right: Piece) -> bool:
    reach = NEIGHBOURING * min(left.size, right.size)
    apart = abs(left.y - right.y) - (left.height + right.height) / 2
    return right.left - left.right < reach and apart < reach
