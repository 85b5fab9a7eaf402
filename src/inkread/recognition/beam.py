"""Chooses among the readings that the network finds plausible, by what is expected of the text.

Expectation proposes nothing of its own, and has no say on what the network finds legible.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Protocol

MEMORY, WIDTH = 6, 8  # characters, and readings

Hypotheses = Mapping[str, float]  # texts and their probabilities


class Prior(Protocol):
    """Factors on the odds of a reading."""

    def candidates(self, readings: Hypotheses) -> Hypotheses:
        """Those readings of a stretch that it may choose between."""

    def extension_factor(self, before: str, addition: str) -> float:
        """`before` is the last MEMORY characters. A line lies between two spaces."""

    def line_factor(self, text: str) -> float: ...


def search(stretches: Iterable[Hypotheses], expected: Prior) -> Hypotheses:
    """The best readings of a line, from those of each of its stretches.

    Their odds change, but together they stay as probable as the network has them.
    """
    beam, fixed, kept = {" ": 1.0}, "", 1.0
    for readings in (*map(expected.candidates, stretches), {" ": 1.0}):
        kept *= sum(readings.values())
        if len(readings) == 1:
            fixed += next(iter(readings))
            continue
        grown: dict[str, float] = {}
        for text, odds in _carried(beam, fixed, expected).items():
            for addition, chance in readings.items():
                gained = odds * chance * expected.extension_factor(text[-MEMORY:], addition)
                grown[text + addition] = grown.get(text + addition, 0) + gained
        beam, fixed = dict(heapq.nlargest(WIDTH, grown.items(), key=itemgetter(1))), ""
        total = sum(beam.values()) + 1e-300
        kept *= total / (sum(grown.values()) + 1e-300)
        beam = {text: odds / total for text, odds in beam.items()}
    lines: dict[str, float] = defaultdict(float)
    for text, odds in _carried(beam, fixed, expected).items():
        lines[" ".join(text.split())] += odds * expected.line_factor(text)
    total = sum(lines.values()) + 1e-300
    return {text: min(kept, 1) * odds / total for text, odds in lines.items()}


def averaged(ballots: list[Hypotheses]) -> dict[str, float]:
    """The mean probability of each reading, best first."""
    means: dict[str, float] = defaultdict(float)
    for readings in ballots:
        for text, chance in readings.items():
            means[text] += chance / len(ballots)
    return dict(sorted(means.items(), key=itemgetter(1), reverse=True))


def _carried(beam: Hypotheses, fixed: str, expected: Prior) -> dict[str, float]:
    """Each reading with `fixed` after it. Past MEMORY characters, all fare alike."""
    telling = fixed[:MEMORY] if len(beam) > 1 else ""
    return {
        text + fixed: odds * (expected.extension_factor(text[-MEMORY:], telling) if telling else 1)
        for text, odds in beam.items()
    }
