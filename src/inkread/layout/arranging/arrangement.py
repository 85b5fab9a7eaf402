"""From a page's lines to its blocks in reading order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import as_polygon
from inkread.core.imaging import Pyramid
from inkread.core.results import Block, Line, Polygon
from inkread.layout.arranging import annotated, blocks, figures, ruled, turned, windows
from inkread.layout.arranging.groups import Group
from inkread.layout.boxes import Box, Frame, Piece, hull, lines_of, usual_size
from inkread.layout.evidence import Evidence, gather
from inkread.layout.network.predictor import Predict
from inkread.layout.network.sketch import Sketch
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind

MARGIN = 0.3  # sizes around a figure or a formula
Placed = tuple[Box, list[Block]]


def arrange(
    page: Pyramid,
    evidence: Evidence,
    angle: int,
    predict: Predict,
    seals: Sequence[tuple[Array, list[Line]]] = (),
) -> list[Block]:
    """`angle` is how far the content of `page` is turned. Each piece ends up in one block.

    Each of `seals` is an outline on the page and its lines, and becomes a figure. That
    follows the text which it covers.
    """
    pieces = evidence.pieces
    insets: list[Placed] = []
    for passage, turn in turned.passages(evidence):
        own = gather(page, lines_of(passage), angle + turn)._replace(pictures=[])
        insets.append((hull(passage), _flat(_in_order(page, own, own.pieces, [], predict))))
        taken = set(passage)
        pieces = [piece for piece in pieces if piece not in taken]
    for pair in annotated.pairs(pieces, evidence.rules):
        insets.append((hull([*pair[0], *pair[1]]), [*map(blocks.row_block, pair)]))
        pieces = [piece for piece in pieces if piece not in pair[0] and piece not in pair[1]]
    placed = _in_order(page, evidence, pieces, insets, predict)
    for outline, lines in seals:
        box = _box_around(outline, evidence)
        own_pieces = [*map(evidence.frame.piece, lines)]
        block = blocks.seal_block(own_pieces, _outline(box, evidence.frame, page))
        beneath = [k for k, (other, _) in enumerate(placed) if box.meets(other)]
        place = max(beneath) + 1 if beneath else _place_of(box, [other for other, _ in placed])
        placed.insert(place, (box, [block]))
    return _flat(placed)


def _flat(placed: list[Placed]) -> list[Block]:
    return [block for _, own in placed for block in own]


def _box_around(outline: Array, evidence: Evidence) -> Box:
    corners = np.array([evidence.frame.point(complex(*point)) for point in outline])
    x, y = corners.real, corners.imag
    return Box(x.min(), x.max(), (y.min() + y.max()) / 2, np.ptp(y), usual_size(evidence.pieces))


def _in_order(
    page: Pyramid, evidence: Evidence, pieces: list[Piece], insets: list[Placed], predict: Predict
) -> list[Placed]:
    """`insets` are laid out already, and only need their place."""
    frame = evidence.frame
    placed: list[Placed] = []
    if pieces:
        size = usual_size(pieces)
        groups = ruled.with_grids(_grouped(pieces, evidence, predict), evidence.rules, size)
        groups, outlines, pictures = figures.joined(groups, evidence.pictures)
        for group, block in zip(groups, blocks.of(groups), strict=True):
            box = outlines.get(group) or hull(group.pieces)
            if block.kind in ("figure", "formula"):
                block = replace(block, polygon=_outline(box, frame, page))
            placed.append((box, [block]))
        for box in pictures:
            insets.append((box, [Block("figure", "", (), polygon=_outline(box, frame, page))]))
    for inset in sorted(insets, key=lambda inset: (inset[0].top, inset[0].left)):
        placed.insert(_place_of(inset[0], [box for box, _ in placed]), inset)
    return placed


def _grouped(pieces: list[Piece], evidence: Evidence, predict: Predict) -> list[Group]:
    if len(pieces) == 1 or evidence.is_scene:
        return [Group(PieceKind.TEXT, row) for row in rows(pieces)]
    kept = set(pieces)
    sketch = Sketch.of(evidence).part(np.flatnonzero([each in kept for each in evidence.pieces]))
    groups = windows.grouped(pieces, sketch, predict)
    if all(group.kind == PieceKind.RUNNING_HEAD for group in groups) and not evidence.pictures:
        return [Group(PieceKind.TEXT, group.pieces) for group in groups]
    return groups


def _place_of(box: Box, placed: Sequence[Box]) -> int:
    """After the nearest block above it, or else before the nearest one below or to its right."""
    stacked = [index for index, each in enumerate(placed) if each.is_above_or_below(box)]
    if above := [index for index in stacked if placed[index].y < box.y]:
        lowest = max(placed[index].bottom for index in above)
        return max(index for index in above if placed[index].bottom > lowest - 2 * box.size) + 1
    later = (
        index for index, each in enumerate(placed) if each.bottom > box.top and each.x > box.left
    )
    return next(later, len(placed))


def _outline(box: Box, frame: Frame, page: Pyramid) -> Polygon:
    margin = MARGIN * box.size
    left, right = box.left - margin, box.right + margin
    top, bottom = box.top - margin, box.bottom + margin
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return as_polygon(frame.to_page(corners), page.width, page.height)
