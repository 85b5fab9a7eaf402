"""Runs the published SCATTER: a word of fixed size, rectified and read by the last decoder."""

import math
from itertools import pairwise

import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import usual_width
from inkread.core.imaging import paper_colour, resize
from inkread.core.transcript import Transcript
from inkread.models.frames import HEIGHT
from inkread.models.model_folder import Model
from inkread.recognition.attention import Decoder
from inkread.recognition.recognizer import LineReader
from inkread.runtime import Runtime

WORD_GAP = 0.24  # in heights of the crop
FAINT = 0.25  # of the usual contrast in a column of the crop


class PaperScatterReader(LineReader):
    """A crop that is longer than any seen in training is split between its words."""

    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._rectify = runtime.open(model.networks["rectifier"])
        self._encode = runtime.open(model.networks["encoder"])
        self._decoder = Decoder(model, lambda probabilities: probabilities, runtime)
        self._model = model
        super().__init__(runtime, [self._encode, self._rectify])
        self._width, self._widest = int(model.settings["width"]), model.settings["widest"]

    def read_one(self, crop: Rgb) -> Transcript:
        height, width = crop.shape[:2]
        if height > width:
            turns = (self._word(np.rot90(crop, quarters)) for quarters in (0, 1, 3))
            return max(turns, key=lambda each: each.legibility)
        text, probability, confidences, centres = "", 1.0, [], []
        for start, end, spaced in pieces(crop, self._widest):
            word = self._word(crop[:, start:end])
            text += " " * spaced + word.text
            probability *= word.probability
            confidences += [1.0] * spaced + word.confidences.tolist()
            centres += [start] * spaced + (start + word.centres * (end - start)).tolist()
        return Transcript(text, probability, np.array(confidences), np.array(centres) / width)

    def _word(self, crop: Rgb) -> Transcript:
        word = np.ascontiguousarray(resize(crop, self._width, HEIGHT))
        features = self._encode(self._rectify(word[None])[0])[0][0]
        classes, probabilities = next(iter(self._decoder.decode(features, [])), ((), (0.0,)))
        text = self._model.text(classes)
        # Attention does not locate characters reliably, so centres come from their usual widths.
        widths = np.array([usual_width(character) for character in text])
        centres = (widths.cumsum() - widths / 2) / max(widths.sum(), 1e-9)
        return Transcript(text, math.prod(probabilities), np.array(probabilities[:-1]), centres)


def pieces(crop: Rgb, widest: float) -> list[tuple[int, int, bool]]:
    """Start and end of each part of at most `widest` heights, and whether a space precedes it."""
    height, width = crop.shape[:2]
    if width <= widest * height:
        return [(0, width, False)]
    middle = crop[height // 8 : height - height // 8]
    contrast = np.abs(middle - np.array(paper_colour(crop), np.float32)).max((0, 2))
    inked = np.flatnonzero(contrast > FAINT * np.percentile(contrast, 75))
    wide = np.flatnonzero(np.diff(inked) > WORD_GAP * height)
    spaces = ((inked[wide] + inked[wide + 1]) // 2).tolist()
    return [
        (start, end, start == left > 0)
        for left, right in pairwise([0, *spaces, width])
        for start, end in pairwise(_cuts(contrast, left, right, max(int(widest * height), 2)))
    ]


def _cuts(contrast: Array, start: int, end: int, longest: int) -> list[int]:
    """Splits text without spaces, such as Chinese, at the columns with the least ink."""
    cuts = [start]
    while end - cuts[-1] > longest:
        first = cuts[-1] + longest // 2
        last = max(min(cuts[-1] + longest, end - longest // 4), first + 1)
        cuts.append(first + int(contrast[first:last].argmin()))
    return [*cuts, end]
