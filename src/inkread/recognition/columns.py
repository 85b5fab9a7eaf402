"""Sets the characters of a vertical line upright, side by side, for a second reading.

In a column's crop each character lies on its side. The network has seen far fewer of those, and
confuses more of them.
"""

import re
from itertools import pairwise
from typing import NamedTuple, cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.transcript import Transcript
from inkread.recognition.beam import Hypotheses
from inkread.recognition.ctc import MIN_RELATIVE_PROBABILITY

# These stand upright in a column. Brackets, dashes and most Latin letters run along it.
LETTER, STOP = re.compile("[ぁ-ヺ\u3400-\u9fff]+"), re.compile("[，。、：；！？,.:;°·’]")
# In widths of the column: the least distance between two characters, and the margin on each side.
NEAREST, MARGIN = 0.3, 0.08
SKIPPED = 1.6  # times the usual distance between characters
# Added to a reading's probabilities before they are multiplied by the other's, so that it has no
# veto. The stops are hard to tell apart on their side, so there that reading has little say.
FLOOR, SIDEWAYS_STOP_FLOOR = 0.03, 1.0


class Cell(NamedTuple):
    """A character's place in the column's crop and, if it was turned, in the level line.

    Places are from 0 to 1.
    """

    sideways: tuple[float, float]
    upright: tuple[float, float] | None
    is_stop: bool

    def combined(self, sideways: Hypotheses, upright: Hypotheses) -> Hypotheses:
        """The cell's hypotheses, from those of both readings."""
        floor = SIDEWAYS_STOP_FLOOR if self.is_stop else FLOOR
        odds = {
            text: (sideways.get(text, 0) + floor) * (upright.get(text, 0) + FLOOR)
            for text in {**sideways, **upright}
        }
        total = sum(odds.values()) / max(sum(sideways.values()), sum(upright.values()))
        least = MIN_RELATIVE_PROBABILITY * max(odds.values())
        return {text: each / total for text, each in odds.items() if each >= least}


def levelled(crop: Rgb, transcript: Transcript) -> tuple[Rgb, list[Cell]]:
    """The level line, and the cells that fill both it and the crop."""
    size, length = crop.shape[:2]
    paper = np.median(crop, (0, 1))
    ink = np.abs(crop - paper).sum(2)
    profile = ink.sum(0)
    characters, centres = _with_missed(transcript.text, transcript.centres * length, profile)
    cuts, pieces, kinds = _cuts(profile, centres, NEAREST * size), [], []
    for start, stop in pairwise(cuts):
        own = np.flatnonzero((start <= centres) & (centres < stop))
        text, piece = "".join(characters[k] for k in own), crop[:, start:stop]
        if is_stop := bool(STOP.fullmatch(text)):  # it may stand in a corner
            piece = _turned(piece, _middle_of(ink[:, start:stop]), paper)
        elif is_letter := bool(LETTER.fullmatch(text)):
            piece = _turned(piece, (centres[own].mean() - start, size / 2), paper)
        pieces.append(piece)
        kinds.append((is_stop or is_letter, is_stop))
    line = np.hstack(pieces)
    ends = np.cumsum([0, *(piece.shape[1] for piece in pieces)]) / line.shape[1]
    places = zip(pairwise(np.divide(cuts, length)), pairwise(ends), kinds, strict=True)
    return line, [Cell(old, new if turned else None, stop) for old, new, (turned, stop) in places]


def _with_missed(text: str, centres: Array, ink: Array) -> tuple[str, Array]:
    """Adds a stand-in hanzi wherever the first reading skips a place that has ink."""
    gaps = np.diff(centres)
    for k in np.flatnonzero(gaps > SKIPPED * np.median(gaps))[::-1] if len(gaps) else ():
        middle, reach = centres[k : k + 2].mean(), gaps[k] / 8
        inked = ink[int(middle - reach) : int(middle + reach) + 1].sum() > reach * ink.mean()
        if inked and all(LETTER.match(each) or STOP.match(each) for each in text[k : k + 2]):
            text, centres = f"{text[: k + 1]}字{text[k + 1 :]}", np.insert(centres, k + 1, middle)
    return text, centres


def _cuts(ink: Array, centres: Array, nearest: float) -> list[int]:
    """Where the crop has least ink between each two characters, and both of its ends."""
    cuts = [0]
    for before, after in pairwise(centres.tolist()):
        if (gap := after - before) >= nearest:
            middle = (before + after) / 2
            places = np.arange(int(middle - 0.3 * gap), int(middle + 0.3 * gap) + 1)
            places = places.clip(max=len(ink) - 1)
            costs = ink[places] / (ink.mean() + 1) + abs(places - middle) / gap
            cuts.append(int(places[costs.argmin()]))
    return sorted({*cuts, len(ink)})


def _middle_of(ink: Array) -> tuple[float, float]:
    rows, columns = np.nonzero(ink >= ink.max() / 2)
    return float(columns.mean()), float(rows.mean())


def _turned(piece: Rgb, middle: tuple[float, float], paper: Array) -> Rgb:
    """Turns a piece of the crop upright, with the point `middle` in the middle of its place."""
    height, (x, y) = len(piece), middle
    width = height - 2 * round(MARGIN * height)
    matrix = np.array([[0, -1, y + width / 2 - 1], [1, 0, height / 2 - x]]).round()
    return cast(Rgb, cv2.warpAffine(piece, matrix, (width, height), borderValue=paper.tolist()))
