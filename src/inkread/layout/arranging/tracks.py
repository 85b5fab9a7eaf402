"""Finds the rows and columns of a table's cells. A track is a row or a column."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.arranging.cells import PADDING, Slot, without_overlaps
from inkread.layout.arranging.clustering import LIKELY, averaging, runs
from inkread.layout.boxes import Piece
from inkread.layout.network.predictor import Prediction
from inkread.models.relations import CellTrait, Relation

INTO_EMPTY = 0.1  # how likely a merged cell must cover an empty place beside it
_SPANS = [CellTrait.SPANS_ROWS, CellTrait.SPANS_COLUMNS]


def slots(pieces: Sequence[Piece], cells: Sequence[Array], prediction: Prediction) -> list[Slot]:
    """`cells` holds the indices of each cell's pieces."""
    # Where a cell spans nothing, its pieces are placed one by one, and meet again in their slot.
    merged = prediction.traits[:, _SPANS].max(1)
    cells = [
        each
        for cell in cells
        for each in ([cell] if merged[cell].mean() > LIKELY else cell[:, None])
    ]
    shares = averaging(cells, len(pieces))
    middles = shares @ np.array([(piece.y, piece.x) for piece in pieces], np.float32)
    traits = shares @ prediction.traits
    spanning = traits[:, _SPANS] > LIKELY
    axes = [
        _tracks(shares @ prediction.relations[relation] @ shares.T, spanning[:, k], middles[:, k])
        for k, relation in enumerate((Relation.SAME_ROW, Relation.SAME_COLUMN))
    ]
    places = [[*place] for place in zip(*(spans for spans, _ in axes), strict=True)]
    _grow(places, spanning, [scores for _, scores in axes])
    headers = (traits[:, CellTrait.IN_HEADER] > LIKELY).tolist()
    members = [[pieces[index] for index in cell] for cell in cells]
    widest: dict[range, float] = {}
    for (_, columns), own in zip(places, members, strict=True):
        width = max(p.right for p in own) - min(p.left for p in own) + PADDING / 2 * own[0].size
        widest[columns] = max(widest.get(columns, 0), width)
    found = [
        Slot(rows, columns, widest[columns], own, header)
        for (rows, columns), own, header in zip(places, members, headers, strict=True)
    ]
    return _with_whole_sections(without_overlaps(found))


def _tracks(alike: Array, spanning: Array, middles: Array) -> tuple[list[range], Array]:
    """The tracks that each cell covers, and how likely it is in each (cells, tracks).

    The cells that span none decide which tracks there are.
    """
    plain = np.arange(len(middles)) if spanning.all() else np.flatnonzero(~spanning)
    plain = plain[middles[plain].argsort()]
    found = [plain[track] for track in runs(alike[np.ix_(plain, plain)])]
    own = {int(cell): index for index, track in enumerate(found) for cell in track}
    scores = alike @ averaging(found, len(middles)).T
    covered = [
        range(own[cell], own[cell] + 1) if cell in own else _covered(scores[cell])
        for cell in range(len(middles))
    ]
    return covered, scores


def _covered(scores: Array) -> range:
    first = last = int(scores.argmax())
    while first > 0 and scores[first - 1] > LIKELY:
        first -= 1
    while last + 1 < len(scores) and scores[last + 1] > LIKELY:
        last += 1
    return range(first, last + 1)


def _grow(places: list[list[range]], spanning: Array, scores: list[Array]) -> None:
    """Merged cells take the empty places beside them, the likeliest first."""
    taken = {each for place in places for each in product(*place)}
    offers = sorted(
        (-scores[axis][cell, track], cell, axis, track)
        for cell, axis in np.argwhere(spanning).tolist()
        for track in np.flatnonzero(scores[axis][cell] > INTO_EMPTY).tolist()
    )
    for _, cell, axis, track in offers:
        place, span = [*places[cell]], places[cell][axis]
        place[axis] = range(min(span.start, track), max(span.stop, track + 1))
        gained = set(product(*place)).difference(product(*places[cell]))
        if taken.isdisjoint(gained):
            places[cell] = place
            taken |= gained


def _with_whole_sections(slots: list[Slot]) -> list[Slot]:
    """A section's name, alone in its row, takes the first column if it fits there, or else all."""
    counts = Counter(row for slot in slots for row in slot.rows)
    width = max(slot.columns.stop for slot in slots)
    others = (piece.left for slot in slots if slot.columns.start for piece in slot.pieces)
    limit, result = min(others, default=math.inf), []
    for slot in slots:
        is_alone = all(counts[row] == 1 for row in slot.rows)
        if is_alone and slot.columns.start == 0 and len(slot.columns) > 1:
            fits = all(piece.right < limit for piece in slot.pieces)
            slot = slot._replace(columns=range(1 if fits else width))
        result.append(slot)
    return result
