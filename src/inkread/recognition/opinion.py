"""The second opinion on a doubtful short line: SCATTER's rectifier and selective decoder.

Each head proposes a reading, every head scores every proposal, and the best-supported one wins.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkread.arrays import Rgb
from inkread.frames import WORD_INPUT
from inkread.imaging import resize
from inkread.model_folder import Model
from inkread.recognition import ctc
from inkread.recognition.attention import LONGEST, Decoder, Spelling
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoder, View
from inkread.runtime import Runtime
from inkread.transcript import Transcript

WIDEST_ASPECT = 6  # that the rectifier was trained on
UNSEEN = 1e-9  # the least probability that a head gives a reading, so that none has a veto
DECODER_VOTES = 2  # for each vote of CTC
NUMBER = re.compile(r"\d\D?\d")


def suits(crop: Rgb, transcript: Transcript) -> bool:
    return crop.shape[1] <= WIDEST_ASPECT * crop.shape[0] and len(transcript.text) <= LONGEST


class SecondOpinion:
    def __init__(
        self, model: Model, trunk: Encoder, classifier: Classifier, runtime: Runtime
    ) -> None:
        self._rectify = runtime.open(model.networks["rectifier"])
        self._decoder = Decoder(model, classifier.probabilities, runtime)
        self._trunk, self._classifier, self._runtime = trunk, classifier, runtime

    def give(self, crops: Sequence[Rgb], lines: Sequence[View]) -> list[Transcript]:
        """The best transcript of each crop, given its view as a plain line."""
        words = self._trunk.read_rectified(self._runtime.map(self._rectified, crops))
        return self._runtime.map(lambda views: self._weigh(*views), zip(lines, words, strict=True))

    def _rectified(self, crop: Rgb) -> Rgb:
        line: Rgb = self._rectify(resize(crop, *WORD_INPUT[::-1])[None])[0][0]
        return line

    def _weigh(self, line: View, word: View) -> Transcript:
        first, second = line.transcript, word.transcript
        if len(second.text) > LONGEST:
            return first
        # Where both read the same, the surer one speaks for that text.
        readings = sorted((first, second), key=lambda each: each.probability)
        proposals = {self._classifier.classes(each.text): each for each in readings}
        support: list[Sequence[float]] = []
        # The decoder miscounts repeated digits, so it has no say on numbers.
        if not NUMBER.search(first.text):
            on_word = self._decoder.spell(word.features, list(proposals))
            for spelling in on_word:
                proposals.setdefault(spelling.classes, self._transcript(spelling))
            on_line = self._decoder.spell(line.features, list(proposals))
            for spellings in on_word, on_line:
                chances = [math.prod(each.chances) for each in spellings[: len(proposals)]]
                support += [chances] * DECODER_VOTES
        for view in line, word:
            table = self._classifier.probabilities(view.embeddings)
            support.append(ctc.likelihoods(table, list(proposals)).tolist())
        means = np.exp(np.log(np.array(support) + UNSEEN).mean(0))
        winner = list(proposals.values())[int(means.argmax())]
        # Only the plain line knows where its characters stand.
        return replace(winner.placed_like(first), probability=min(float(means.max()), 1)).tidied()

    def _transcript(self, spelling: Spelling) -> Transcript:
        count = len(spelling.classes)
        text, chances = self._classifier.text(spelling.classes), np.array(spelling.chances)
        return Transcript(text, float(chances.prod()), chances[:count], np.zeros(count))
