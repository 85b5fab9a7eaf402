"""Which way the short lines of a passage on its side run, such as the cells of a turned table.

Alone, 66 is as good as 99 upside down, and a 1 on its side is a dash.
"""

from collections.abc import Callable, Sequence

import numpy as np

from inkread.core.geometry import Band
from inkread.core.transcript import PlacedText, Transcript
from inkread.layout.evidence.nearby import meeting

FEWEST_SURE, SHORTEST_SURE = 3, 3  # lines that show the direction; letters in each
MAJORITY = 0.8
LONGEST_UNSURE = 2  # characters of a level line
SAME_ROW, ROW_REACH = 0.5, 40  # in text heights
LEAST_PROBABILITY = 0.5  # of the new reading, as a share of the old one's


def realigned(
    lines: list[PlacedText], read: Callable[[Sequence[Band]], list[Transcript]]
) -> list[PlacedText]:
    """The lines of an upright page. Those that run against their row are read again along it."""
    sure = [line.band for line in lines if _shows_direction(line)]
    downwards = [band.angle > 0 for band in sure]
    if len(sure) < FEWEST_SURE or 1 - MAJORITY < np.mean(downwards) < MAJORITY:
        return lines
    down = bool(np.mean(downwards) > 0.5)
    height = float(np.median([band.height for band in sure]))
    reach = height * np.array([[SAME_ROW], [ROW_REACH]])
    rows, middles = (
        np.array([band.outline.mean(0) for band in bands]).T
        for bands in (sure, [line.band for line in lines])
    )
    # Level words among them show that they are no passage, but labels such as those of charts.
    words = [k for k, line in enumerate(lines) if _is_level_word(line)]
    low, high = rows.min(1, keepdims=True) - height, rows.max(1, keepdims=True) + height
    if ((low < middles[:, words]) & (middles[:, words] < high)).all(0).sum() > len(sure) / 2:
        return lines
    in_rows = set(meeting(np.tile(middles, (2, 1)), np.vstack([rows - reach, rows + reach]))[0])
    turned = {}
    for index in sorted(in_rows):
        band, transcript = lines[index]
        if band.vertical:
            if (band.angle > 0) != down and not _shows_direction(lines[index]):
                turned[index] = band.reversed()
        elif len(transcript.text) <= LONGEST_UNSURE and low[1] < middles[1, index] < high[1]:
            turned[index] = _quarter_turn(band, height, down)
    lines = list(lines)
    for (index, band), reading in zip(turned.items(), read([*turned.values()]), strict=True):
        if reading.probability >= LEAST_PROBABILITY * lines[index].transcript.probability:
            lines[index] = PlacedText(band, reading) if reading.text else lines[index]
    return lines


def _shows_direction(line: PlacedText) -> bool:
    band, transcript = line
    letters = sum(map(str.isalpha, transcript.text))
    return band.vertical and not transcript.is_column and letters >= SHORTEST_SURE


def _is_level_word(line: PlacedText) -> bool:
    return not line.band.vertical and len(line.transcript.text) > LONGEST_UNSURE


def _quarter_turn(band: Band, height: float, down: bool) -> Band:
    """The same place as a line of this height that runs down the page, or else up."""
    x, y = band.outline.mean(0)
    half = band.height / 2 if down else -band.height / 2
    return Band.around(np.array([(x, y - half), (x, y + half)]), np.full(2, height), band.score)
