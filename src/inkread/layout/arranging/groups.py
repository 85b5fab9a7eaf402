"""Turns the network's prediction into groups of pieces, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.arranging import order, paragraphs, phrases, tracks
from inkread.layout.arranging.cells import Slot
from inkread.layout.arranging.clustering import LIKELY, averaging, clusters
from inkread.layout.arranging.ranks import SAME_SIZE
from inkread.layout.boxes import Piece, hull, usual_size
from inkread.layout.network.predictor import Prediction
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind, Relation

# How likely a block must be a cell: to be tried, to be kept, and to be kept if it lies in a table.
POSSIBLE_CELL, SURE_CELL, STRAY_CELL = 0.15, 0.3, 0.02
LONGEST_TITLE = 2  # blocks of one size


@dataclass(eq=False)
class Group:
    """The pieces of one block. A table also has them by cell, in `slots`."""

    kind: PieceKind
    pieces: list[Piece]
    slots: list[Slot] = field(default_factory=list)

    @classmethod
    def table(cls, slots: list[Slot]) -> "Group":
        return cls(PieceKind.TABLE, [piece for slot in slots for piece in slot.pieces], slots)


def predicted(pieces: Sequence[Piece], prediction: Prediction) -> list[Group]:
    """Each piece is in exactly one group, whatever the prediction."""
    relations, count = prediction.relations, len(pieces)
    widths = np.array([max(piece.width, piece.size) for piece in pieces], np.float32)
    tied = phrases.of(pieces, prediction.kinds[:, PieceKind.TABLE] < LIKELY)
    shares = averaging(tied, count, widths)
    alike = shares @ relations[Relation.SAME_BLOCK] @ shares.T
    blocks = [np.concatenate([tied[index] for index in each]) for each in clusters(alike)]
    kinds = averaging(blocks, count, widths) @ prediction.kinds
    parts: list[tuple[Array, list[Group]]] = []
    free = np.ones(len(blocks), bool)
    for chosen in _tables(
        pieces, blocks, kinds[:, PieceKind.TABLE], relations[Relation.SAME_TABLE]
    ):
        cells, free[chosen] = [blocks[index] for index in chosen], False
        parts.append(
            (np.concatenate(cells), table_or_text(tracks.slots(pieces, cells, prediction)))
        )
    kinds[:, PieceKind.TEXT] += kinds[:, PieceKind.TABLE]
    kinds[:, PieceKind.TABLE] = 0
    indices = {piece: index for index, piece in enumerate(pieces)}
    middles = np.array([(piece.x, piece.y) for piece in pieces])
    others = [
        Group(PieceKind(int(kinds[index].argmax())), [pieces[each] for each in blocks[index]])
        for index in np.flatnonzero(free)
    ]
    body = _body_among_headings(others, pieces)
    for group in others:
        kind, own = PieceKind.TEXT if group in body else group.kind, group.pieces
        for part in paragraphs.divided(own, middles) if kind == PieceKind.TEXT else [own]:
            parts.append((np.array([indices[piece] for piece in part]), [Group(kind, part)]))
    shares = averaging([members for members, _ in parts], count)
    boxes = [hull([pieces[each] for each in members]) for members, _ in parts]
    headings = np.array([own[0].kind == PieceKind.HEADING for _, own in parts])
    ranked = order.of(shares @ relations[Relation.BEFORE] @ shares.T, boxes, headings)
    return [group for index in ranked for group in parts[index][1]]


def _body_among_headings(groups: list[Group], pieces: Sequence[Piece]) -> list[Group]:
    """Several headings of one size that hold most of a page's text are its body.

    The network takes the short lines of a notice for headings if a stamp or a note is smaller.
    """
    size = usual_size(pieces)
    alike = [
        group
        for group in groups
        if group.kind == PieceKind.HEADING
        and size / SAME_SIZE <= usual_size(group.pieces) <= size * SAME_SIZE
    ]
    held = sum(len(piece.text) for group in alike for piece in group.pieces)
    is_most = 2 * held > sum(len(piece.text) for piece in pieces)
    return alike if is_most and len(alike) > LONGEST_TITLE else []


def _tables(
    pieces: Sequence[Piece], blocks: list[Array], odds: Array, same_table: Array
) -> list[Array]:
    """The blocks of each table. A table is decided on as a whole, and holds all that lies in it."""
    if not len(possible := np.flatnonzero(odds > POSSIBLE_CELL)):
        return []
    shares = averaging([blocks[index] for index in possible], len(pieces))
    found = [possible[each] for each in clusters(shares @ same_table @ shares.T)]
    found = sorted((each for each in found if odds[each].mean() > LIKELY), key=len, reverse=True)
    middles = averaging(blocks, len(pieces)) @ np.array([(p.x, p.y) for p in pieces], np.float32)
    tables, taken = [], np.zeros(len(blocks), bool)
    for chosen in found:
        if not len(sure := chosen[(odds[chosen] > SURE_CELL) & ~taken[chosen]]):
            continue
        box = hull([pieces[each] for index in sure for each in blocks[index]])
        inside = ((box.left, box.top) < middles) & (middles < (box.right, box.bottom))
        held = inside.all(1) & ~taken & (odds > STRAY_CELL)
        held[sure] = True
        tables.append(np.flatnonzero(held))
        taken |= held
    return tables


def table_or_text(slots: list[Slot]) -> list[Group]:
    """With only one row or column, it is text."""
    if len({slot.columns.start for slot in slots}) < 2:
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    if len({slot.rows.start for slot in slots}) == 1:
        if all(len(rows(slot.pieces)) == 1 for slot in slots):
            return [Group(PieceKind.TEXT, Group.table(slots).pieces)]
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    return [Group.table(slots)]
