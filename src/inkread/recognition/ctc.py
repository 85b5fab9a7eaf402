"""Connectionist temporal classification: best path, beam search and text likelihood."""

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
THOROUGH_CONFIDENT, THOROUGH_RELATIVE_PROBABILITY = 1 - MIN_PROBABILITY, MIN_PROBABILITY

Classes = tuple[int, ...]


class BestPath(NamedTuple):
    classes: Array
    confidences: Array
    frames: Array  # where each character peaks
    probability: float
    doubt: float  # the sum over the frames of (1 - probability)²


def best_path(top: TopClasses) -> BestPath:
    return best_paths(top, [slice(0, len(top.blank))])[0]


def best_paths(top: TopClasses, lines: Sequence[slice]) -> list[BestPath]:
    """Take the best class of each frame, merge repeats, then drop blanks.

    `lines` are spans of the frames, with blanks between them.
    """
    labels, support, *runs = _greedy(top)
    starts, ends = map(np.flatnonzero, runs)
    classes, middles = labels[starts], (starts + ends) / 2
    confidences = np.maximum(support[starts], top.probabilities[ends, 0])
    bounds = starts.searchsorted([(line.start, line.stop) for line in lines]).tolist()
    factors, doubts = support.tolist(), np.square(1 - support).tolist()
    return [
        BestPath(
            classes[a:b],
            confidences[a:b],
            middles[a:b] - line.start,
            math.prod(factors[line]),
            sum(doubts[line]),
        )
        for line, (a, b) in zip(lines, bounds, strict=True)
    ]


def _greedy(top: TopClasses) -> tuple[Array, Array, Array, Array]:
    """Per frame: the best class, its probability, and whether a character starts and ends there."""
    blank, best, probability = top.blank, top.classes[:, 0], top.probabilities[:, 0]
    labels = np.zeros(len(best) + 2, int)
    labels[1:-1] = np.where(probability > blank, best, BLANK)
    before, label, after = labels[:-2], labels[1:-1], labels[2:]
    # If a character may be in either of two frames, both paths give the same text and add up.
    same_text = (best == before) != (best == after)
    support = np.where(same_text, blank + probability, np.maximum(blank, probability)).clip(max=1)
    written = label != BLANK
    return label, support, written & (label != before), written & (label != after)


def segments(top: TopClasses, *, thorough: bool = False) -> Iterator[dict[Classes, float]]:
    """Splits a line into segments, and gives the hypotheses of each with their probabilities.

    Only segments around uncertain frames are searched, each by itself. That is fast, and the
    alternatives in one place do not push those of another place out of the beam. A `thorough`
    search keeps every alternative that the classifier gives.
    """
    confident = THOROUGH_CONFIDENT if thorough else CONFIDENT
    least = THOROUGH_RELATIVE_PROBABILITY if thorough else MIN_RELATIVE_PROBABILITY
    labels, support, starts, _ = _greedy(top)
    # A segment starts one frame before an uncertain one. Its last frame keeps its best class.
    searched = np.convolve(support < confident, np.ones(4))[1 : len(labels) + 1] > 0
    bounds = [0, *(np.flatnonzero(np.diff(searched)) + 1).tolist(), len(labels)]
    for start, stop in pairwise(bounds):
        if searched[start]:
            options = _options(TopClasses(*(part[start:stop] for part in top)))
            if stop < len(labels):
                options[-1] = [(int(labels[stop - 1]), float(support[stop - 1]))]
            found = _prefix_beam_search(int(labels[start - 1]) if start else BLANK, options)
            floor = least * max(found.values())
            yield {prefix: p for prefix, p in found.items() if p >= floor}
        else:
            prefix = labels[start:stop][starts[start:stop]]
            yield {tuple(prefix.tolist()): float(support[start:stop].prod())}


def hypotheses(top: TopClasses) -> dict[Classes, float]:
    """The readings of a few frames, with their probabilities."""
    return _prefix_beam_search(BLANK, _options(top))


def _options(top: TopClasses) -> list[list[tuple[int, float]]]:
    """The plausible classes of each frame."""
    options = []
    for blank, classes, probabilities in zip(*(part.tolist() for part in top), strict=True):
        floor = min(MIN_PROBABILITY, max(blank, probabilities[0]))
        choices = (BLANK, blank), *zip(classes, probabilities, strict=True)
        options.append([choice for choice in choices if choice[1] >= floor])
    return options


def _prefix_beam_search(before: int, frames: list[list[tuple[int, float]]]) -> dict[Classes, float]:
    """A prefix beam search, after a frame of the class `before`."""
    beam: list[tuple[tuple[Classes, int], float]] = [(((), before), 1.0)]
    for options in frames:
        grown: dict[tuple[Classes, int], float] = defaultdict(float)
        for (prefix, last), probability in beam:
            for label, factor in options:
                longer = prefix if label in (last, BLANK) else (*prefix, label)
                grown[longer, label] += probability * factor
        beam = sorted(grown.items(), key=itemgetter(1), reverse=True)[:BEAM]
    totals: dict[Classes, float] = defaultdict(float)
    for (prefix, _), probability in beam:
        totals[prefix] += probability
    return totals


def likelihoods(table: Array, texts: Sequence[Sequence[int]]) -> Array:
    """The probability of each text: the sum over its paths through `table` (frames, classes)."""
    lengths = np.array([len(text) for text in texts])
    states = np.full((len(texts), 2 * lengths.max() + 3), BLANK)  # the first two are padding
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
