"""An image that is nothing but one line. CTPN expects room around text, so it is read whole."""

from collections.abc import Sequence

import numpy as np

from inkread.core.characters import UNREAD
from inkread.core.geometry import Band
from inkread.core.transcript import PlacedText

FILLING = 0.55  # of the image's short side, for a line that seems to be all there is
LEAST_LEGIBILITY = 0.8
UNSEEN_SURE = 0.9  # probability, for a character or two that the detector did not see


def whole_band(found: Sequence[Band], width: int, height: int) -> Band | None:
    """The image as one band, unless the lines that were found show it to be more than that."""
    column = height > 1.8 * width
    thickness = width if column else height
    if thickness < 5 or (found and max(band.height for band in found) < FILLING * thickness):
        return None
    if column:
        return Band(np.array([[[width, 0], [width, height]], [[0, 0], [0, height]]], float))
    return Band(np.array([[[0, 0], [width, 0]], [[0, height], [width, height]]], float))


def choose(whole: PlacedText, pieces: list[PlacedText]) -> list[PlacedText]:
    """The whole image's reading if it says more than the pieces do, or as much in one piece."""
    lead = _evidence(whole) - sum(map(_evidence, pieces))
    legible = whole.transcript.legibility >= LEAST_LEGIBILITY
    text, probability = whole.transcript.text, whole.transcript.probability
    if not pieces and len(text) <= 2:  # any photograph, shrunk so far, resembles some character
        legible = probability >= UNSEEN_SURE and any(map(str.isalnum, text))
    return [whole] if legible and lead > (-0.2 if len(pieces) > 1 else 0.3) else pieces


def _evidence(line: PlacedText) -> float:
    """Sure characters count for a reading, and doubtful ones against it."""
    text, confidences = line.transcript.text, line.transcript.confidences.tolist()
    read = zip(text, confidences, strict=True)
    return sum(4 * sure - 3 for each, sure in read if each not in (" ", UNREAD))
