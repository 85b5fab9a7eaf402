"""Runs the published CRNN: a line at its own aspect, read by CTC, freely or from a lexicon."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import nearest_size, resize
from inkread.core.transcript import Transcript
from inkread.models.frames import BLANK, HEIGHT, PAPER_WIDTH, STRIDE
from inkread.models.model_folder import Model
from inkread.recognition import ctc
from inkread.recognition.classifier import TopClasses
from inkread.recognition.encoder import Encoded
from inkread.recognition.lexicon import Lexicon
from inkread.recognition.recognizer import LineReader
from inkread.runtime import Runtime


def fit(crop: Rgb) -> Rgb:
    width = nearest_size(crop.shape[1] * HEIGHT / crop.shape[0], STRIDE)
    return np.ascontiguousarray(resize(crop, max(width, PAPER_WIDTH), HEIGHT))


class CrnnReader(LineReader):
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._network, self._runtime = runtime.open(model.networks["crnn"]), runtime
        self._alphabet, self._characters = model.alphabet, ["", *model.alphabet]
        self._lexicon: Lexicon | None = None

    def use_lexicon(self, words: Iterable[str]) -> None:
        self._lexicon = Lexicon(words, self._alphabet)

    def prepare(self) -> None:
        self._runtime.prepare([self._network])

    def read(self, crops: Sequence[Rgb], skim: Sequence[bool]) -> list[Encoded]:
        return self._runtime.map(lambda crop: Encoded(self._read(crop)), crops)

    def _read(self, crop: Rgb) -> Transcript:
        table = self._network(fit(crop)[None])[0][0]
        best = table[:, 1:].argmax(1)[:, None] + 1
        path = ctc.best_path(TopClasses(table[:, BLANK], best, np.take_along_axis(table, best, 1)))
        text = "".join(self._characters[index] for index in path.classes)
        free = Transcript(
            text, path.probability, path.confidences, (path.frames + 0.5) / len(table)
        )
        return (_from_lexicon(self._lexicon, table, free) if self._lexicon else free).tidied()


def _from_lexicon(lexicon: Lexicon, table: Array, free: Transcript) -> Transcript:
    """Word by word, since entries are words. One that is near no entry stays as it was read."""
    frames = (free.centres * len(table)).astype(int)
    words, confidences, chances = [], [], []
    for word in re.finditer("[^ ]+", free.text):
        start, end = word.span()
        own = table[frames[start - 1] + 1 if start else 0 : [*frames, len(table)][end]]
        if chosen := lexicon.choose(own, word[0]):
            text, chance = chosen
            sure = [chance] * len(text)
        else:
            text, sure = word[0], free.confidences[start:end].tolist()
            chance = math.prod(sure)
        words.append(text)
        chances.append(chance)
        confidences += [*sure, 1.0]
    read = free.revised(" ".join(words), math.prod(chances))
    return replace(read, confidences=np.array(confidences[:-1]))
