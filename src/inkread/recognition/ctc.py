"""Connectionist temporal classification: the best path, and the probability of a given text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkread.arrays import Array
from inkread.frames import BLANK
from inkread.recognition.classifier import Peaks


class Path(NamedTuple):
    classes: Array
    confidences: Array
    frames: Array  # where each character peaks
    probability: float


def best_path(peaks: Peaks) -> Path:
    """Take the best class of each frame, merge repeats, then drop blanks."""
    blank, best, chance = peaks
    labels = np.zeros(len(best) + 2, int)
    labels[1:-1] = np.where(chance > blank, best, BLANK)
    before, label, after = labels[:-2], labels[1:-1], labels[2:]
    # Doubt about which of two frames holds a character is no doubt about the text.
    harmless = (best == before) != (best == after)
    support = np.where(harmless, blank + chance, np.maximum(blank, chance)).clip(max=1)
    starts = np.flatnonzero((label != BLANK) & (label != before))
    ends = np.flatnonzero((label != BLANK) & (label != after))
    confidences = np.maximum(support[starts], chance[ends])
    middles = (starts + ends) / 2
    return Path(label[starts], confidences, middles, float(support.prod()))


def likelihoods(table: Array, texts: Sequence[Sequence[int]]) -> Array:
    """The probability of each text: the sum over its paths through `table` (frames, classes)."""
    lengths = np.array([len(text) for text in texts])
    states = np.full((len(texts), 2 * lengths.max() + 3), BLANK)  # two spare ones lead
    for row, text in zip(states, texts, strict=True):
        row[3 : 3 + 2 * len(text) : 2] = text
    may_skip = states[:, 2:] != states[:, :-2]
    forward = np.zeros(states.shape)
    forward[:, 2] = 1
    for emitted in table[:, states[:, 2:]]:
        forward[:, 2:] = (forward[:, 2:] + forward[:, 1:-1] + forward[:, :-2] * may_skip) * emitted
    rows = np.arange(len(texts))
    total: Array = forward[rows, 2 * lengths + 2] + forward[rows, 2 * lengths + 1]
    return total
