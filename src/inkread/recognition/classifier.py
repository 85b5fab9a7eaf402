"""Maps embeddings to characters, with the classifier that the CTC head and the decoder share."""

from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.models import frames
from inkread.models.model_folder import Model
from inkread.runtime import Network, Runtime, padded

MAYBE_HANZI = -4.5  # logit
TOP_K, MIN_PROBABILITY = 4, 0.01  # of the characters that are kept for a frame
CACHED_VALUES = 150_000  # about as many probabilities per call stay in the processor's cache


class TopClasses(NamedTuple):
    """Per frame: the blank's probability, then the top characters and their probabilities."""

    blank: Array
    classes: Array
    probabilities: Array


class Classifier:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.text = model.text
        self._classes = {each: index for index, each in enumerate(["", *model.alphabet])}
        self._whole = runtime.open(model.networks["classifier"])
        self._short = runtime.open(model.networks["shortlist"])
        self.networks = self._whole, self._short
        self._shortlist = np.array(frames.shortlist(model.alphabet))

    def classes(self, text: str) -> tuple[int, ...]:
        return tuple(self._classes[character] for character in text)

    def probabilities(self, embeddings: Array) -> Array:
        """(rows, embedding) to (rows, classes)."""
        return _run(self._whole, embeddings)

    def top_classes(self, embeddings: Array, hanzi_cues: Array, wanted: Array) -> TopClasses:
        """Classifies the `wanted` frames. Most hold no hanzi, and need only the shortlist."""
        shape = *wanted.shape, TOP_K
        top = TopClasses(np.ones(wanted.shape), np.zeros(shape, int), np.zeros(shape))
        maybe = hanzi_cues > MAYBE_HANZI
        for network, classes, chosen in (
            (self._whole, np.arange(len(self._classes)), wanted & maybe),
            (self._short, self._shortlist, wanted & ~maybe),
        ):
            rows = np.flatnonzero(chosen)
            batch = 1 << (CACHED_VALUES // len(classes)).bit_length()
            for start in range(0, len(rows), batch):
                part = rows[start : start + batch]
                table = _run(network, embeddings[part])
                top.blank[part] = table[:, frames.BLANK]
                best, top.probabilities[part] = _top_k(table)
                top.classes[part] = classes[best]
        return top


def _top_k(table: Array) -> tuple[Array, Array]:
    """Each row's best characters, until the rest sum to MIN_PROBABILITY. Overwrites `table`."""
    best, probabilities = np.zeros((len(table), TOP_K), int), np.zeros((len(table), TOP_K))
    rows, left = np.arange(len(table)), 1 - table[:, frames.BLANK]
    table[:, frames.BLANK] = -1
    for rank in range(TOP_K):
        best[rows, rank] = found = (table[rows] if rank else table).argmax(1)
        probabilities[rows, rank], table[rows, found] = table[rows, found], -1
        left -= probabilities[:, rank]
        if not len(rows := np.flatnonzero(left > MIN_PROBABILITY)):
            break
    return best, probabilities


def _run(network: Network, embeddings: Array) -> Array:
    return network(padded(embeddings))[0][: len(embeddings)]
