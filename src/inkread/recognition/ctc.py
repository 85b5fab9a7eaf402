"""Connectionist temporal classification: the best path, its rivals, and the chance of a text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.models.frames import BLANK
from inkread.recognition.classifier import MIN_PROBABILITY, TopClasses

BEAM = 16
CONFIDENT = 0.95  # a frame with this probability is not searched for alternatives
MIN_RELATIVE_PROBABILITY = 0.03  # of a segment's hypothesis, against its best one

Classes = tuple[int, ...]


class BestPath(NamedTuple):
    classes: Array
    confidences: Array
    frames: Array  # where each character peaks
    probability: float


class _Frames(NamedTuple):
    """The best class of each frame, its support, and whether a character starts or ends there."""

    labels: Array
    support: Array
    starts: Array
    ends: Array


def best_path(peaks: TopClasses) -> BestPath:
    return best_paths(peaks, [slice(0, len(peaks.blank))])[0]


def best_paths(peaks: TopClasses, lines: Sequence[slice]) -> list[BestPath]:
    """Take the best class of each frame, merge repeats, then drop blanks.

    `lines` are spans of the frames, with blanks between them.
    """
    labels, support, *runs = _best(peaks)
    starts, ends = map(np.flatnonzero, runs)
    classes, middles = labels[starts], (starts + ends) / 2
    confidences = np.maximum(support[starts], peaks.chances[ends, 0])
    bounds = starts.searchsorted([(line.start, line.stop) for line in lines]).tolist()
    factors = support.tolist()
    return [
        BestPath(
            classes[a:b], confidences[a:b], middles[a:b] - line.start, math.prod(factors[line])
        )
        for line, (a, b) in zip(lines, bounds, strict=True)
    ]


def _best(peaks: TopClasses) -> _Frames:
    blank, best, chance = peaks.blank, peaks.classes[:, 0], peaks.chances[:, 0]
    labels = np.zeros(len(best) + 2, int)
    labels[1:-1] = np.where(chance > blank, best, BLANK)
    before, label, after = labels[:-2], labels[1:-1], labels[2:]
    # Doubt about which of two frames holds a character is no doubt about the text.
    harmless = (best == before) != (best == after)
    support = np.where(harmless, blank + chance, np.maximum(blank, chance)).clip(max=1)
    written = label != BLANK
    return _Frames(label, support, written & (label != before), written & (label != after))


def segments(peaks: TopClasses) -> Iterator[dict[Classes, float]]:
    """The line piece by piece: what each may spell, and how likely that is.

    Only the frames around a doubt are searched, each such stretch by itself. That is quick, and
    doubt in one place does not crowd out the rivals in another.
    """
    labels, support, starts, _ = _best(peaks)
    # A stretch runs from the frame before a doubt to a last frame, which keeps its best class.
    searched = np.convolve(support < CONFIDENT, np.ones(4))[1 : len(labels) + 1] > 0
    bounds = [0, *(np.flatnonzero(np.diff(searched)) + 1).tolist(), len(labels)]
    for start, stop in pairwise(bounds):
        if searched[start]:
            options = _options(TopClasses(*(part[start:stop] for part in peaks)))
            if stop < len(labels):
                options[-1] = [(int(labels[stop - 1]), float(support[stop - 1]))]
            yield _spellings(int(labels[start - 1]) if start else BLANK, options)
        else:
            spelled = labels[start:stop][starts[start:stop]]
            yield {tuple(spelled.tolist()): float(support[start:stop].prod())}


def _options(peaks: TopClasses) -> list[list[tuple[int, float]]]:
    """The plausible classes of each frame."""
    options = []
    for blank, classes, chances in zip(*(part.tolist() for part in peaks), strict=True):
        least = min(MIN_PROBABILITY, max(blank, chances[0]))
        rivals = (BLANK, blank), *zip(classes, chances, strict=True)
        options.append([rival for rival in rivals if rival[1] >= least])
    return options


def _spellings(before: int, frames: list[list[tuple[int, float]]]) -> dict[Classes, float]:
    """A prefix beam search, after a frame of the class `before`."""
    beam: list[tuple[tuple[Classes, int], float]] = [(((), before), 1.0)]
    for options in frames:
        grown: dict[tuple[Classes, int], float] = defaultdict(float)
        for (spelled, last), chance in beam:
            for label, factor in options:
                longer = spelled if label in (last, BLANK) else (*spelled, label)
                grown[longer, label] += chance * factor
        beam = sorted(grown.items(), key=itemgetter(1), reverse=True)[:BEAM]
    totals: dict[Classes, float] = defaultdict(float)
    for (spelled, _), chance in beam:
        totals[spelled] += chance
    least = MIN_RELATIVE_PROBABILITY * max(totals.values())
    return {spelled: chance for spelled, chance in totals.items() if chance >= least}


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
