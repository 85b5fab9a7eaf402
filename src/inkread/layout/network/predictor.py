"""Runs the layout network on a sketch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.network import features
from inkread.layout.network.sketch import Sketch
from inkread.models.model_folder import Model
from inkread.models.relations import PieceKind, Relation
from inkread.runtime import Runtime


class Prediction(NamedTuple):
    """Probabilities. All relations but `BEFORE` are symmetric."""

    kinds: Array  # (N, PieceKind)
    traits: Array  # (N, CellTrait)
    relations: Array  # (Relation, N, N)


Predict = Callable[[Sketch], Prediction]


class LayoutPredictor:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._runtime, self._network = runtime, runtime.open(model.networks["layout"], bf16=True)

    def prepare(self) -> None:
        self._runtime.prepare([self._network])

    def __call__(self, sketch: Sketch) -> Prediction:
        count = len(sketch.texts)
        # Whatever a diverged network gives, the probabilities must be numbers.
        outputs = self._network(*features.of(sketch))
        own, related = (np.nan_to_num(each, copy=False, posinf=0, neginf=0) for each in outputs)
        kinds, traits = np.split(own[:count], [len(PieceKind)], 1)
        kinds = np.exp(kinds - kinds.max(1, keepdims=True))
        related = related[:, :count, :count]
        signs = np.array([-1 if each == Relation.BEFORE else 1 for each in Relation], np.float32)
        both_ways = (related + signs[:, None, None] * related.transpose(0, 2, 1)) / 2
        return Prediction(
            kinds / kinds.sum(1, keepdims=True), _sigmoid(traits), _sigmoid(both_ways)
        )


def _sigmoid(logits: Array) -> Array:
    result: Array = 0.5 + 0.5 * np.tanh(logits / 2)
    return result
