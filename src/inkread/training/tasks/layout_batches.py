"""Batches for the layout network: features of labelled sketches, and the answers wanted."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.network import features
from inkread.layout.network.features import NEIGHBOURS, VERTICAL_DISTANCE
from inkread.models.relations import PieceKind
from inkread.synthesis import layouts
from inkread.synthesis.layouts import noise
from inkread.synthesis.layouts.content import Content
from inkread.synthesis.layouts.labels import LabelledSketch
from inkread.synthesis.random_values import chance, seed_all
from inkread.training.tasks.task import ON_HOST, Batch, RandomStream

MOST_PIECES = 352  # of a page; a larger one is cropped
ASKED = 48  # pieces of a page whose pairs are judged
ROWS = 128  # a batch's pieces are padded to a multiple of this, to keep the shapes few
NEAR = 1.1  # a squashed distance of about three lines
RARE = PieceKind.HEADING, PieceKind.CAPTION, PieceKind.RUNNING_HEAD


@dataclass(frozen=True)
class LayoutBatches:
    """`synthetic` is the share of pages that are generated; the rest are `real`, by `weights`."""

    content: Content
    real: Sequence[LabelledSketch]
    weights: Sequence[float]
    synthetic: float
    size: int
    seed: int
    rank: int

    def __call__(self, step: int) -> Batch:
        seed_all(self.seed, RandomStream.SYNTHESIS, step, self.rank)
        pages = [_cropped(self._draw()) for _ in range(self.size)]
        smallest, *others = sorted(pages, key=lambda page: len(page.labels))
        spare = -sum(features.padded_count(page.sketch) for page in pages) % ROWS
        parts = [_example(smallest, spare), *map(_example, others)]
        return Batch(
            {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}, []
        )

    def _draw(self) -> LabelledSketch:
        if chance(self.synthetic):
            return layouts.page(self.content)
        return noise.varied(random.choices(self.real, self.weights)[0])


def _cropped(page: LabelledSketch) -> LabelledSketch:
    """A band across the page, as reading makes of a page with too many pieces."""
    count = len(page.labels)
    if count <= MOST_PIECES:
        return page
    kept = random.randint(MOST_PIECES // 2, MOST_PIECES)
    start = random.choice([0, random.randint(0, count - kept)])
    return page.part(page.sketch.boxes[:, 2].argsort()[start : start + kept])


def _example(page: LabelledSketch, more_padding: int = 0) -> dict[str, Array]:
    pieces, pairs, mask = features.of(page.sketch, more_padding)
    labels, count = page.labels, len(page.labels)
    kind, in_table = labels["kind"], labels["table"] >= 0
    odds = 1 + 2.0 * ~in_table
    asked = np.argsort(np.random.exponential(1 / odds))[:ASKED]
    wanted, judged = page.relations(asked)
    # Far pairs are many and easy, so near ones count for more.
    near = 12 * pairs[NEIGHBOURS, asked].max(0) + 3 * (pairs[VERTICAL_DISTANCE, asked] < NEAR)
    weights = judged * (1 + near[:, :count])
    weights /= weights.sum((1, 2), keepdims=True) + 50
    traits = [labels[name][:, 1] - labels[name][:, 0] > 1 for name in ("rows", "columns")]
    rows = min(ASKED, len(mask))

    def padded(values: Array, *shape: int) -> Array:
        whole = np.zeros(shape, np.float32)
        whole[tuple(map(slice, values.shape))] = values
        return whole

    return {
        "pieces": pieces,
        "pairs": pairs.ravel(),
        "mask": mask,
        ON_HOST: np.array([len(mask)]),
        "asked": padded(asked, rows).astype(np.int64),
        "kinds": padded(kind, len(mask)).astype(np.int64),
        "kind_weights": padded((1 + 2 * np.isin(kind, RARE)) / max(count, 12), len(mask)),
        "traits": padded(np.stack([*traits, labels["header"]], 1), len(mask), 3),
        "relations": padded(wanted, len(wanted), rows, len(mask)).reshape(len(wanted), -1).T,
        "weights": padded(weights, len(wanted), rows, len(mask)).reshape(len(wanted), -1).T,
    }
