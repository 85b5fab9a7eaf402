"""Which way up a page is, from the votes of its lines."""

import math
from collections.abc import Iterable

import numpy as np

from inkread.core.arrays import Array
from inkread.core.transcript import EmbeddedText, PlacedText

MAJORITY = 0.6
LEAST_VOTES = 2.5  # legible characters


def page_angle(lines: Iterable[PlacedText], embedded: Iterable[EmbeddedText] = ()) -> int:
    """How far the content is turned clockwise: 0, 90, 180 or 270."""
    votes = [0.0] * 4
    for band, transcript in lines:
        quarters = round(band.angle / (math.pi / 2)) - transcript.is_column
        votes[quarters % 4] += len(transcript.text) * transcript.legibility**4
    for band, text, _, _, column in embedded:
        votes[(round(band.angle / (math.pi / 2)) - column) % 4] += len(text)
    most = max(votes)
    return 90 * votes.index(most) if most >= max(MAJORITY * sum(votes), LEAST_VOTES) else 0


def turning_back(angle: int, width: int, height: int) -> Array:
    """The transform (2, 3) from the upright copy of a page to the page, whose size is given."""
    return np.array(
        {
            0: [[1, 0, 0], [0, 1, 0]],
            90: [[0, -1, width], [1, 0, 0]],
            180: [[-1, 0, width], [0, -1, height]],
            270: [[0, 1, 0], [-1, 0, height]],
        }[angle],
        float,
    )
