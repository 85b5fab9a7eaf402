"""Labelled examples for fitting the probes."""

from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array, Rgb

UNKNOWN = -1  # a label that the loss leaves out
# For a letter outside the alphabet: 1 if the recognizer gives nothing for it, else UNKNOWN.
IF_UNREAD = 2


class Span(NamedTuple):
    """From 0 to 1 across a crop. `foreign` is 1, 0, UNKNOWN or IF_UNREAD."""

    start: float
    end: float
    foreign: int


class Example(NamedTuple):
    """`writing` labels the whole crop. `default` is the `foreign` label outside every span."""

    crop: Rgb
    writing: int
    spans: tuple[Span, ...] = ()
    default: int = 0

    def labels(self, positions: Array, read: Array) -> Array:
        """Targets (frames, 2) for a probe. `read` holds the centres of recognized characters."""
        labels = np.tile(np.array([self.default, self.writing], np.int8), (len(positions), 1))
        for start, end, foreign in self.spans:
            if foreign == IF_UNREAD:
                foreign = UNKNOWN if ((start <= read) & (read < end)).any() else 1
            labels[(start <= positions) & (positions < end), 0] = foreign
        return labels
