"""Beam search over the network's hypotheses for a line, weighted by a prior on the text.

The prior adds no hypotheses of its own, and does not change what the network reads clearly.
"""

import heapq
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import itemgetter

CONTEXT, WIDTH = 6, 8  # characters that the prior sees; hypotheses in the beam

Hypotheses = Mapping[str, float]  # texts and their probabilities


class Prior(ABC):
    """Gives factors that multiply the odds of a hypothesis."""

    def candidates(self, hypotheses: Hypotheses) -> Hypotheses:
        """The hypotheses of a segment that this prior may choose between."""
        return hypotheses

    @abstractmethod
    def extension_factor(self, before: str, addition: str) -> float:
        """`before` is the last CONTEXT characters. A line starts and ends with a space."""

    def line_factor(self, text: str) -> float:
        return 1.0


def search(segments: Iterable[Hypotheses], prior: Prior) -> Hypotheses:
    """The best hypotheses for a line, from those of each of its segments.

    The prior changes their ratios, but their sum stays the probability that the network gives.
    """
    beam, fixed, kept = {" ": 1.0}, "", 1.0
    for hypotheses in (*map(prior.candidates, segments), {" ": 1.0}):
        kept *= sum(hypotheses.values())
        if len(hypotheses) == 1:
            fixed += next(iter(hypotheses))
            continue
        grown: dict[str, float] = {}
        for text, odds in _extended(beam, fixed, prior).items():
            for addition, probability in hypotheses.items():
                gained = odds * probability * prior.extension_factor(text[-CONTEXT:], addition)
                grown[text + addition] = grown.get(text + addition, 0) + gained
        beam, fixed = dict(heapq.nlargest(WIDTH, grown.items(), key=itemgetter(1))), ""
        total = sum(beam.values()) + 1e-300
        kept *= total / (sum(grown.values()) + 1e-300)
        beam = {text: odds / total for text, odds in beam.items()}
    lines: dict[str, float] = defaultdict(float)
    for text, odds in _extended(beam, fixed, prior).items():
        lines[" ".join(text.split())] += odds * prior.line_factor(text)
    total = sum(lines.values()) + 1e-300
    return {text: min(kept, 1) * odds / total for text, odds in lines.items()}


def averaged(passes: list[Hypotheses]) -> dict[str, float]:
    """The mean probability of each hypothesis over several passes, best first."""
    means: dict[str, float] = defaultdict(float)
    for hypotheses in passes:
        for text, probability in hypotheses.items():
            means[text] += probability / len(passes)
    return dict(sorted(means.items(), key=itemgetter(1), reverse=True))


def _extended(beam: Hypotheses, fixed: str, prior: Prior) -> dict[str, float]:
    """Appends `fixed` to each hypothesis. After CONTEXT characters, the prior scores all alike."""
    scored = fixed[:CONTEXT] if len(beam) > 1 else ""
    return {
        text + fixed: odds * (prior.extension_factor(text[-CONTEXT:], scored) if scored else 1)
        for text, odds in beam.items()
    }
