"""Runs SCATTER's selective decoder: it reads a word freely while it scores given readings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.models.frames import BLANK
from inkread.models.model_folder import Model
from inkread.runtime import Runtime

MAX_LENGTH = 25  # characters that the decoder was trained to read


class Decoding(NamedTuple):
    classes: tuple[int, ...]
    chances: tuple[float, ...]  # of each character, and then of the end


class Decoder:
    def __init__(self, model: Model, classify: Callable[[Array], Array], runtime: Runtime) -> None:
        """`classify` turns what a step gives into the probability of each class."""
        self._select = runtime.open(model.networks["selector"])
        self._step = runtime.open(model.networks["decoder"])
        self._classify = classify

    def spell(self, features: Array, given: Sequence[tuple[int, ...]]) -> list[Decoding]:
        """The `given` readings with their chances, then the greedy one unless it never ends."""
        rows = len(given) + 1
        values, keys, state = (part.repeat(rows, 0) for part in self._select(features[None]))
        wanted = np.full((rows, MAX_LENGTH + 1), BLANK, np.int64)
        for row, classes in zip(wanted, given, strict=False):
            row[: len(classes)] = classes
        chances = np.zeros(wanted.shape)
        previous, ended = np.full(rows, BLANK, np.int64), np.zeros(rows, bool)
        for step in range(MAX_LENGTH + 1):
            embeddings, state = self._step(values, keys, state, previous)
            table = self._classify(embeddings)
            wanted[-1, step] = BLANK if ended[-1] else table[-1].argmax()
            previous = wanted[:, step].copy()
            chances[:, step] = table[np.arange(rows), previous]
            ended |= previous == BLANK
            if ended.all():
                break
        lengths = np.count_nonzero(wanted, axis=1).tolist()
        return [
            Decoding(tuple(wanted[row, :n].tolist()), tuple(chances[row, : n + 1].tolist()))
            for row, n in enumerate(lengths)
            if ended[row]
        ]
