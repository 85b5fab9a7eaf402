"""From embeddings to characters, through the classifier that every head shares."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from inkread import frames
from inkread.arrays import Array
from inkread.model_folder import Model
from inkread.runtime import Network, Runtime

MAYBE_HANZI = -4.0  # logit
MOST_ROWS = 64


class Peaks(NamedTuple):
    """For each frame: the chance of the blank, the likeliest character, and its chance."""

    blank: Array
    best: Array
    chance: Array


class Classifier:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._characters = ["", *model.alphabet]
        self._classes = {each: index for index, each in enumerate(self._characters)}
        self._whole = runtime.open(model.networks["classifier"], precise=True)
        self._short = runtime.open(model.networks["shortlist"], precise=True)
        self._shortlist = np.array(frames.shortlist(model.alphabet))

    def text(self, classes: Iterable[int]) -> str:
        return "".join([self._characters[index] for index in classes])

    def classes(self, text: str) -> tuple[int, ...]:
        return tuple(self._classes[character] for character in text)

    def probabilities(self, embeddings: Array) -> Array:
        """(rows, embedding) to (rows, classes)."""
        return _run(self._whole, embeddings)

    def peaks(self, embeddings: Array, hanzi_cues: Array) -> Peaks:
        """Most frames hold no hanzi, and are spared 95% of the classes."""
        count = len(embeddings)
        peaks = Peaks(np.empty(count), np.empty(count, int), np.empty(count))
        maybe = hanzi_cues > MAYBE_HANZI
        for network, chosen, most in (self._whole, maybe, 1), (self._short, ~maybe, 8):
            rows = np.flatnonzero(chosen)
            for start in range(0, len(rows), most * MOST_ROWS):
                part = rows[start : start + most * MOST_ROWS]
                table = _run(network, embeddings[part])
                peaks.blank[part] = table[:, frames.BLANK]
                table[:, frames.BLANK] = -1
                best = table.argmax(1)
                peaks.chance[part] = table[np.arange(len(part)), best]
                peaks.best[part] = best if network is self._whole else self._shortlist[best]
        return peaks


def _run(network: Network, embeddings: Array) -> Array:
    count = len(embeddings)
    padded = np.zeros((1 << (count - 1).bit_length(), embeddings.shape[1]), np.float32)
    padded[:count] = embeddings
    return network(padded)[0][:count]
