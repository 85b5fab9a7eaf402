"""A page as the layout network sees it: boxes, texts, rules and pictures, but no pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.evidence import Evidence


class Sketch(NamedTuple):
    """Lengths are in any one unit. The first four fields have an entry for each piece."""

    texts: Sequence[str]
    boxes: Array  # left, right, middle y, size of the text, height
    looks: Array  # see `Evidence`
    confidences: Array
    across: Array  # rules: start, end, place, slope
    down: Array
    pictures: Array  # left, right, top, bottom

    @classmethod
    def of(cls, evidence: Evidence) -> "Sketch":
        pieces = evidence.pieces
        return cls(
            [piece.text for piece in pieces],
            rows_of([(p.left, p.right, p.y, p.size, p.height) for p in pieces], 5),
            evidence.looks,
            np.array([piece.spans[0].line.confidence for piece in pieces], np.float32),
            rows_of(evidence.rules.across, 4),
            rows_of(evidence.rules.down, 4),
            rows_of([(p.left, p.right, p.top, p.bottom) for p in evidence.pictures], 4),
        )

    def part(self, chosen: Array) -> "Sketch":
        """With only the pieces at these indices."""
        return self._replace(
            texts=[self.texts[index] for index in chosen],
            boxes=self.boxes[chosen],
            looks=self.looks[chosen],
            confidences=self.confidences[chosen],
        )


def rows_of(values: Sequence[Sequence[float]], width: int) -> Array:
    return np.array(values, np.float32).reshape(-1, width)
