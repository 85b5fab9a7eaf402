"""Turns the network's prediction into groups of pieces, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from inkread.core.arrays import Array
from inkread.layout import tracks
from inkread.layout.boxes import Box, Piece, hull
from inkread.layout.cells import Slot
from inkread.layout.clustering import LIKELY, averaging, clusters
from inkread.layout.predictor import Prediction
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind, Relation

# How likely a block must be a cell: to be tried, to be kept, and to be kept if it lies in a table.
POSSIBLE_CELL, SURE_CELL, STRAY_CELL = 0.15, 0.3, 0.02
TABBED = 4  # sizes between two pieces of a row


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
    blocks = clusters(relations[Relation.SAME_BLOCK])
    kinds = averaging(blocks, count) @ prediction.kinds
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
    for index in np.flatnonzero(free):
        kind, block = PieceKind(int(kinds[index].argmax())), blocks[index]
        own = [pieces[each] for each in block]
        parts.append((block, _text(own) if kind == PieceKind.TEXT else [Group(kind, own)]))
    shares = averaging([members for members, _ in parts], count)
    boxes = [hull([pieces[each] for each in members]) for members, _ in parts]
    order = _ordered(shares @ relations[Relation.BEFORE] @ shares.T, boxes)
    return [group for index in order for group in parts[index][1]]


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


def _text(pieces: list[Piece]) -> list[Group]:
    """Rows with wide gaps in them are not the lines of a paragraph."""
    by_row = rows(pieces)
    spread = sum(
        any(b.left - a.right > TABBED * a.size for a, b in pairwise(row)) for row in by_row
    )
    is_list = spread > 1 and 2 * spread >= len(by_row)
    return [Group(PieceKind.TEXT, each) for each in (by_row if is_list else [pieces])]


def table_or_text(slots: list[Slot]) -> list[Group]:
    """With only one row or column, it is text."""
    if len({slot.columns.start for slot in slots}) < 2:
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    if len({slot.rows.start for slot in slots}) == 1:
        if all(len(rows(slot.pieces)) == 1 for slot in slots):
            return [Group(PieceKind.TEXT, Group.table(slots).pieces)]
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    return [Group.table(slots)]


def _ordered(before: Array, boxes: list[Box]) -> list[int]:
    """Takes next whatever has the least that should come before it. What stands above it does."""
    left, right, top, y = np.array(
        [(box.left, box.right, box.top, box.last_level) for box in boxes]
    ).T
    shared = np.minimum(right, right[:, None]) - np.maximum(left, left[:, None])
    above = (2 * shared > np.minimum(right - left, (right - left)[:, None])) & (y[:, None] < top)
    against = -np.log1p(-np.where(above, 1, before * ~above.T).clip(max=0.999))
    np.fill_diagonal(against, 0)
    waiting, order = against.sum(0), []
    for _ in range(len(before)):
        order.append(first := int(waiting.argmin()))
        waiting -= against[first]
        waiting[first] = np.inf
    return order
