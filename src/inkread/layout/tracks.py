"""Finds the rows and columns of a table's cells. A track is a row or a column."""

import os
from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Piece
from inkread.layout.cells import PADDING, Slot, without_overlaps
from inkread.layout.clustering import LIKELY, averaging, clusters, runs
from inkread.layout.predictor import Prediction
from inkread.models.relations import CellTrait, Relation


def slots(pieces: Sequence[Piece], cells: Sequence[Array], prediction: Prediction) -> list[Slot]:
    """`cells` holds the indices of each cell's pieces."""
    if os.environ.get("PIECE"):
        span = prediction.traits[:, :2].max(1)
        cells = [p for c in cells for p in ([c] if span[c].mean() > LIKELY else c[:, None])]
    shares = averaging(cells, len(pieces))
    xs, ys = (shares @ np.array([(piece.x, piece.y) for piece in pieces], np.float32)).T
    traits = shares @ prediction.traits
    rows, columns = (
        _tracks(shares @ prediction.relations[relation] @ shares.T, traits[:, spans], places)
        for relation, spans, places in (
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
    method = clusters if os.environ.get("AVG") else runs
    found = [plain[track] for track in method(alike[np.ix_(plain, plain)])]
    found.sort(key=lambda track: places[track].mean())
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
