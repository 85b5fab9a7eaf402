"""Tree-edit-distance-based similarity of tables (Zhong, ShafieiBavani and Jimeno Yepes, 2020).

Unlike PubTabNet's, the tree has only rows and cells: no `thead`, `tbody` or markup in a cell.
"""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from inkread.core.arrays import Array
from inkread.evaluation.structure import PlainTable


def similarity(one: PlainTable, other: PlainTable, with_text: bool = True) -> float:
    """1 - distance / nodes of the larger tree, by Zhang and Shasha's recurrence.

    Changing a cell costs 1 if the spans differ, and else the texts' normalized edit distance.
    """
    ours, theirs = ([cell for row in table for cell in row] for table in (one, other))
    if not ours or not theirs:
        return 0.0
    our_spans, their_spans = (np.array([cell[:2] for cell in cells]) for cells in (ours, theirs))
    changes = (our_spans[:, None] != their_spans).any(-1).astype(np.float32)
    if with_text:
        our_texts, their_texts = ([cell.text for cell in cells] for cells in (ours, theirs))
        edits = process.cdist(our_texts, their_texts, scorer=Levenshtein.normalized_distance)
        changes = np.maximum(changes, edits)
    distance = _distance([len(row) for row in one], np.array([len(row) for row in other]), changes)
    return max(0.0, 1 - distance / max(len(ours) + len(one), len(theirs) + len(other)))


def _distance(our_sizes: list[int], sizes: Array, changes: Array) -> float:
    """The sizes count the cells of each row. `changes` is the cost for each pair of cells."""
    cells_of_rows = (sizes.cumsum() - sizes)[:, None] + np.arange(sizes.max())
    cells_of_rows = cells_of_rows.clip(max=changes.shape[1] - 1)
    nodes = changes.shape[1] + len(sizes)  # theirs, in post-order: each row after its cells
    is_row = np.isin(np.arange(nodes), (sizes + 1).cumsum() - 1)
    first = np.arange(nodes)  # of each node's subtree
    first[is_row] -= sizes
    forest, subtrees, costs = np.arange(nodes + 1.0), np.empty(nodes), iter(changes)
    for size in our_sizes:
        before, rows = forest, np.tile(np.arange(sizes.max() + 1.0), (len(sizes), 1))
        for _ in range(size):
            cost = next(costs)
            subtrees[~is_row], subtrees[is_row] = cost, sizes + 1
            forest = _advanced(forest, forest[first] + subtrees)
            rows = _advanced(rows, rows[:, :-1] + cost[cells_of_rows])
        subtrees[~is_row], subtrees[is_row] = size + 1, rows[np.arange(len(sizes)), sizes]
        forest = _advanced(forest, before[first] + subtrees)
    return float(forest[-1])


def _advanced(above: Array, matched: Array) -> Array:
    """The next row of an edit distance's table, on the last axis. Inserting and deleting cost 1."""
    row = above + 1
    row[..., 1:] = np.minimum(row[..., 1:], matched)
    steps = np.arange(row.shape[-1])
    advanced: Array = np.minimum.accumulate(row - steps, axis=-1) + steps
    return advanced
