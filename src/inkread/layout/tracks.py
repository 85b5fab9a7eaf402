"""Finds the rows and columns of a table's cells. A track is a row or a column."""

from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Piece
from inkread.layout.cells import PADDING, Slot, without_overlaps
from inkread.layout.clustering import LIKELY, averaging, runs
from inkread.layout.predictor import Prediction
from inkread.models.relations import CellTrait, Relation


def slots(pieces: Sequence[Piece], cells: Sequence[Array], prediction: Prediction) -> list[Slot]:
    """`cells` holds the indices of each cell's pieces."""
    # Where a cell spans nothing, its pieces are placed one by one, and meet again in their slot.
    spans = prediction.traits[:, [CellTrait.SPANS_ROWS, CellTrait.SPANS_COLUMNS]].max(1)
    cells = [
        each
        for cell in cells
        for each in ([cell] if spans[cell].mean() > LIKELY else cell[:, None])
    ]
    shares = averaging(cells, len(pieces))
    xs, ys = (shares @ np.array([(piece.x, piece.y) for piece in pieces], np.float32)).T
    traits = shares @ prediction.traits
    rows, columns = (
        _tracks(shares @ prediction.relations[relation] @ shares.T, traits[:, trait], places)
        for relation, trait, places in (
            (Relation.SAME_ROW, CellTrait.SPANS_ROWS, ys),
            (Relation.SAME_COLUMN, CellTrait.SPANS_COLUMNS, xs),
        )
    )
    members = [[pieces[index] for index in cell] for cell in cells]
    widest: dict[range, float] = {}
    for span, own in zip(columns, members, strict=True):
        width = max(p.right for p in own) - min(p.left for p in own) + PADDING / 2 * own[0].size
        widest[span] = max(widest.get(span, 0), width)
    headers = (traits[:, CellTrait.IN_HEADER] > LIKELY).tolist()
    return without_overlaps(
        [
            Slot(row, column, widest[column], own, header)
            for row, column, own, header in zip(rows, columns, members, headers, strict=True)
        ]
    )


def _tracks(alike: Array, spanning: Array, places: Array) -> list[range]:
    """The tracks that each cell covers. The cells that span none decide which tracks there are."""
    plain = np.flatnonzero(spanning < LIKELY) if spanning.min() < LIKELY else np.arange(len(places))
    plain = plain[places[plain].argsort()]
    found = [plain[track] for track in runs(alike[np.ix_(plain, plain)])]
    own = {int(cell): index for index, track in enumerate(found) for cell in track}
    scores = alike @ averaging(found, len(places)).T
    return [
        range(own[cell], own[cell] + 1) if cell in own else _covered(scores[cell])
        for cell in range(len(places))
    ]


def _covered(scores: Array) -> range:
    first = last = int(scores.argmax())
    while first > 0 and scores[first - 1] > LIKELY:
        first -= 1
    while last + 1 < len(scores) and scores[last + 1] > LIKELY:
        last += 1
    return range(first, last + 1)
