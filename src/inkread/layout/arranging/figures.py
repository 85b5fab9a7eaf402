"""Joins the pictures that the pixels show with the text that the network takes for their labels."""

from collections.abc import Sequence

from inkread.layout.arranging.groups import Group
from inkread.layout.boxes import Box, hull
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind

TOUCHING = 1.0  # sizes between a picture and its labels
FEWEST_LABELS = 3  # of a figure in which no picture was found
MOST_COVERED = 0.3  # of a picture, by text that is not its own; with more, it is a background
MOST_LABELS = 0.9  # of the page's text; with more, the picture is what the user wants read


def joined(
    groups: list[Group], pictures: Sequence[Box]
) -> tuple[list[Group], dict[Group, Box], list[Box]]:
    """The groups, the outline of each figure among them, and the pictures that have no text."""
    labels = [group for group in groups if group.kind == PieceKind.FIGURE]
    others = [piece for group in groups if group not in labels for piece in group.pieces]
    lengths = [
        sum(len(p.text) for group in each for p in group.pieces) for each in (labels, groups)
    ]
    if lengths[0] > MOST_LABELS * lengths[1]:
        return _as_text(groups, labels), {}, []
    shown = [
        picture
        for picture in pictures
        if sum(_shared_area(picture, piece) for piece in others)
        <= MOST_COVERED * picture.width * picture.height
    ]
    figures: list[tuple[Box, list[Group], bool]] = [(picture, [], True) for picture in shown]
    for group in labels:
        box, members, seen = hull(group.pieces), [group], False
        for figure in [each for each in figures if _touch(each[0], box)]:
            figures.remove(figure)
            box, members, seen = hull([box, figure[0]]), figure[1] + members, seen or figure[2]
        figures.append((box, members, seen))
    outlines, absorbed, doubtful = {}, set(), []
    for box, members, seen in figures:
        if not members:
            continue
        first, *rest = sorted(members, key=groups.index)
        first.pieces += [piece for group in rest for piece in group.pieces]
        absorbed.update(rest)
        if seen or len(first.pieces) >= FEWEST_LABELS:
            outlines[first] = box
        else:
            doubtful.append(first)
    kept = _as_text([group for group in groups if group not in absorbed], doubtful)
    return kept, outlines, [box for box, members, _ in figures if not members]


def _as_text(groups: list[Group], chosen: list[Group]) -> list[Group]:
    return [
        Group(PieceKind.TEXT, row) if group in chosen else group
        for group in groups
        for row in (rows(group.pieces) if group in chosen else [[]])
    ]


def _touch(one: Box, other: Box) -> bool:
    slack = TOUCHING * min(one.size, other.size)
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    return min(across, down) > -slack and max(across, down) > 0


def _shared_area(one: Box, other: Box) -> float:
    across = min(one.right, other.right) - max(one.left, other.left)
    down = min(one.bottom, other.bottom) - max(one.top, other.top)
    return max(across, 0) * max(down, 0)
