"""Runs SCATTER's selective decoder: decodes a word greedily, and scores given hypotheses too."""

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
    probabilities: tuple[float, ...]  # of each character, and then of the end


class Decoder:
    def __init__(self, model: Model, classify: Callable[[Array], Array], runtime: Runtime) -> None:
        """`classify` turns the output of a step into the probability of each class."""
        self._select = runtime.open(model.networks["selector"])
        self._step = runtime.open(model.networks["decoder"])
        self._classify = classify

    def decode(self, features: Array, given: Sequence[tuple[int, ...]]) -> list[Decoding]:
        """Scores `given` by teacher forcing, then adds the greedy decoding if that ends."""
        rows = len(given) + 1
        values, keys, state = (part.repeat(rows, 0) for part in self._select(features[None]))
        tokens = np.full((rows, MAX_LENGTH + 1), BLANK, np.int64)
        for row, classes in zip(tokens, given, strict=False):
            row[: len(classes)] = classes
        probabilities = np.zeros(tokens.shape)
        previous, ended = np.full(rows, BLANK, np.int64), np.zeros(rows, bool)
        for step in range(MAX_LENGTH + 1):
            embeddings, state = self._step(values, keys, state, previous)
            table = self._classify(embeddings)
            tokens[-1, step] = BLANK if ended[-1] else table[-1].argmax()
            previous = tokens[:, step].copy()
            probabilities[:, step] = table[np.arange(rows), previous]
            ended |= previous == BLANK
            if ended.all():
                break
        lengths = np.count_nonzero(tokens, axis=1).tolist()
        return [
            Decoding(tuple(tokens[row, :n].tolist()), tuple(probabilities[row, : n + 1].tolist()))
            for row, n in enumerate(lengths)
            if ended[row]
        ]
