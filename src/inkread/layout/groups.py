"""Turns the network's prediction into groups of pieces, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from inkread.core.arrays import Array
from inkread.layout import tracks
from inkread.layout.boxes import Piece
from inkread.layout.cells import Slot
from inkread.layout.clustering import averaging, clusters
from inkread.layout.predictor import Prediction
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind, Relation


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
    kinds = (averaging(blocks, count) @ prediction.kinds).argmax(1).tolist()
    parts: list[tuple[Array, list[Group]]] = [
        (block, [Group(PieceKind(kind), [pieces[index] for index in block])])
        for block, kind in zip(blocks, kinds, strict=True)
        if kind != PieceKind.TABLE
    ]
    if cells := [each for each, kind in zip(blocks, kinds, strict=True) if kind == PieceKind.TABLE]:
        shares = averaging(cells, count)
        for chosen in clusters(shares @ relations[Relation.SAME_TABLE] @ shares.T):
            own = [cells[index] for index in chosen]
            parts.append((np.concatenate(own), _table(tracks.slots(pieces, own, prediction))))
    shares = averaging([members for members, _ in parts], count)
    order = _ordered(shares @ relations[Relation.BEFORE] @ shares.T)
    return [group for index in order for group in parts[index][1]]


def _table(slots: list[Slot]) -> list[Group]:
    """With only one row or column, it is text."""
    if len({slot.columns.start for slot in slots}) == 1:
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    if len({slot.rows.start for slot in slots}) == 1:
        if all(len(rows(slot.pieces)) == 1 for slot in slots):
            return [Group(PieceKind.TEXT, Group.table(slots).pieces)]
        return [Group(PieceKind.TEXT, slot.pieces) for slot in slots]
    return [Group.table(slots)]


def _ordered(before: Array) -> list[int]:
    """Takes next whatever has the least that should come before it."""
    against = -np.log1p(-before.clip(max=0.999))
    np.fill_diagonal(against, 0)
    waiting, order = against.sum(0), []
    for _ in range(len(before)):
        order.append(first := int(waiting.argmin()))
        waiting -= against[first]
        waiting[first] = np.inf
    return order
