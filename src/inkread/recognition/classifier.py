"""From embeddings to characters, through the classifier that every head shares."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.models import frames
from inkread.models.model_folder import Model
from inkread.runtime import Network, Runtime, padded

MAYBE_HANZI = -4.5  # logit
TOP_K, MIN_PROBABILITY = 4, 0.01  # characters kept for a frame, and the least chance of one
CACHED_VALUES = 150_000  # about as many probabilities per call stay in the processor's cache


class TopClasses(NamedTuple):
    """For each frame: the chance of the blank, then the likeliest characters and their chances."""

    blank: Array
    classes: Array
    chances: Array


class Classifier:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._characters = ["", *model.alphabet]
        self._classes = {each: index for index, each in enumerate(self._characters)}
        self._whole = runtime.open(model.networks["classifier"])
        self._short = runtime.open(model.networks["shortlist"])
        self.networks = self._whole, self._short
        self._shortlist = np.array(frames.shortlist(model.alphabet))

    def text(self, classes: Iterable[int]) -> str:
        return "".join([self._characters[index] for index in classes])

    def classes(self, text: str) -> tuple[int, ...]:
        return tuple(self._classes[character] for character in text)

    def probabilities(self, embeddings: Array) -> Array:
        """(rows, embedding) to (rows, classes)."""
        return _run(self._whole, embeddings)

    def peaks(self, embeddings: Array, hanzi_cues: Array, wanted: Array) -> TopClasses:
        """For the `wanted` frames. Most hold no hanzi, and are spared those classes."""
        shape = *wanted.shape, TOP_K
        peaks = TopClasses(np.ones(wanted.shape), np.zeros(shape, int), np.zeros(shape))
        maybe = hanzi_cues > MAYBE_HANZI
        for network, classes, chosen in (
            (self._whole, np.arange(len(self._characters)), wanted & maybe),
            (self._short, self._shortlist, wanted & ~maybe),
        ):
            rows = np.flatnonzero(chosen)
            most = 1 << (CACHED_VALUES // len(classes)).bit_length()
            for start in range(0, len(rows), most):
                part = rows[start : start + most]
                table = _run(network, embeddings[part])
                peaks.blank[part] = table[:, frames.BLANK]
                best, peaks.chances[part] = _likeliest(table)
                peaks.classes[part] = classes[best]
        return peaks


def _likeliest(table: Array) -> tuple[Array, Array]:
    """Each row's best characters, until the others have no plausible chance. Spoils `table`."""
    best, chances = np.zeros((len(table), TOP_K), int), np.zeros((len(table), TOP_K))
    rows, left = np.arange(len(table)), 1 - table[:, frames.BLANK]
    table[:, frames.BLANK] = -1
    for rank in range(TOP_K):
        best[rows, rank] = found = (table[rows] if rank else table).argmax(1)
        chances[rows, rank], table[rows, found] = table[rows, found], -1
        left -= chances[:, rank]
        if not len(rows := np.flatnonzero(left > MIN_PROBABILITY)):
            break
    return best, chances


def _run(network: Network, embeddings: Array) -> Array:
    return network(padded(embeddings))[0][: len(embeddings)]
