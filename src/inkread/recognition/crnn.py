"""Runs the published CRNN: CTC on a line at its own aspect ratio, with or without a lexicon."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import nearest_size, resize
from inkread.core.transcript import Transcript
from inkread.models.frames import BLANK, HEIGHT, PAPER_WIDTH, STRIDE
from inkread.models.model_folder import Model
from inkread.recognition import ctc
from inkread.recognition.classifier import TopClasses
from inkread.recognition.lexicon import Lexicon
from inkread.recognition.recognizer import LineReader
from inkread.runtime import Runtime


def fit(crop: Rgb) -> Rgb:
    width = nearest_size(crop.shape[1] * HEIGHT / crop.shape[0], STRIDE)
    return np.ascontiguousarray(resize(crop, max(width, PAPER_WIDTH), HEIGHT))


class CrnnReader(LineReader):
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._model, self._network = model, runtime.open(model.networks["crnn"])
        super().__init__(runtime, [self._network])
        self._lexicon: Lexicon | None = None

    def use_lexicon(self, words: Iterable[str]) -> None:
        self._lexicon = Lexicon(words, self._model.alphabet)

    def read_one(self, crop: Rgb) -> Transcript:
        table = self._network(fit(crop)[None])[0][0]
        best = table[:, 1:].argmax(1)[:, None] + 1
        path = ctc.best_path(TopClasses(table[:, BLANK], best, np.take_along_axis(table, best, 1)))
        text = self._model.text(path.classes)
        free = Transcript(
            text, path.probability, path.confidences, (path.frames + 0.5) / len(table)
        )
        return _from_lexicon(self._lexicon, table, free) if self._lexicon else free


def _from_lexicon(lexicon: Lexicon, table: Array, free: Transcript) -> Transcript:
    """Matches each word to an entry. A word with no entry near it stays as it was read."""
    frames = (free.centres * len(table)).astype(int)
    words, confidences, probabilities = [], [], []
    for word in re.finditer("[^ ]+", free.text):
        start, end = word.span()
        own = table[frames[start - 1] + 1 if start else 0 : [*frames, len(table)][end]]
        if chosen := lexicon.choose(own, word[0]):
            text, probability = chosen
            own_confidences = [probability] * len(text)
        else:
            text, own_confidences = word[0], free.confidences[start:end].tolist()
            probability = math.prod(own_confidences)
        words.append(text)
        probabilities.append(probability)
        confidences += [*own_confidences, 1.0]
    read = free.revised(" ".join(words), math.prod(probabilities))
    return replace(read, confidences=np.array(confidences[:-1]))
