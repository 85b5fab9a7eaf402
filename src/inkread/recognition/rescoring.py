"""More opinions on a doubtful line: SCATTER's rectifier and selective decoder, and other glances.

Each gives its readings with their probabilities, and the best on average wins.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.imaging import resize
from inkread.core.transcript import Transcript
from inkread.models.frames import WIDEST_ASPECT, WORD_INPUT
from inkread.models.model_folder import Model
from inkread.recognition import beam, ctc
from inkread.recognition.attention import MAX_LENGTH, Decoder
from inkread.recognition.augmentation import high_contrast, widened, with_margin
from inkread.recognition.beam import Hypotheses, Prior
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoded, Encoder
from inkread.runtime import Runtime

PROPOSALS = 4  # that the decoder scores besides its own
NUMBER = re.compile(r"\d\D?\d")

Glance = Callable[[Rgb], Rgb]
AS_LINES: tuple[Glance, ...] = (
    lambda crop: widened(high_contrast(crop), 1.2),
    lambda crop: widened(with_margin(crop), 1.3),
)
AS_WORDS: tuple[Glance, ...] = (high_contrast, with_margin)


class UncertainLine:
    """A doubtful crop, with the opinions so far."""

    def __init__(self, crop: Rgb, view: Encoded, expected: Prior) -> None:
        self.crop, self.view, self._expected = crop, view, expected
        self._ballots: list[Hypotheses] = []

    def hear(self, stretches: Iterable[Hypotheses]) -> None:
        self._ballots.append(beam.search(stretches, self._expected))

    @property
    def readings(self) -> Hypotheses:
        """Best first."""
        return beam.averaged(self._ballots)

    @property
    def is_word(self) -> bool:
        short = len(self.view.transcript.text) <= MAX_LENGTH
        return short and self.crop.shape[1] <= WIDEST_ASPECT * len(self.crop)

    @property
    def probability(self) -> float:
        return max(self.readings.values())

    @property
    def verdict(self) -> Transcript:
        """Only the first view knows where its characters stand."""
        return self.view.transcript.revised(*next(iter(self.readings.items())))


class Rescorer:
    def __init__(
        self, model: Model, trunk: Encoder, classifier: Classifier, runtime: Runtime
    ) -> None:
        self._rectifier = runtime.open(model.networks["rectifier"])
        self._decoder = Decoder(model, classifier.probabilities, runtime)
        self._trunk, self._classifier, self._runtime = trunk, classifier, runtime

    def first(self, crop: Rgb, view: Encoded, expected: Prior) -> UncertainLine:
        """From the frames that have been read already."""
        case = UncertainLine(crop, view, expected)
        case.hear(self._stretches(view))
        return case

    def second(self, cases: Sequence[UncertainLine]) -> None:
        """Straighten the words, and let the decoder read them both ways."""
        words = [case for case in cases if case.is_word]

        def add(case: UncertainLine, straightened: Encoded) -> None:
            case.hear(self._stretches(straightened))
            self._decode(case, straightened)
            self._decode(case, case.view)

        views = self._as_words([case.crop for case in words])
        self._runtime.map(lambda job: add(*job), zip(words, views, strict=True))

    def third(self, cases: Sequence[UncertainLine]) -> None:
        """Look again at another scale, margin and contrast."""
        words = [case for case in cases if case.is_word]
        rounds = (cases, AS_LINES, self._trunk.read), (words, AS_WORDS, self._as_words)
        for some, glances, read in rounds:
            jobs = [(case, glance) for case in some for glance in glances]
            views = read([glance(case.crop) for case, glance in jobs])
            for (case, _), view in zip(jobs, views, strict=True):
                case.hear(self._stretches(view))

    def _as_words(self, crops: Sequence[Rgb]) -> list[Encoded]:
        words = [np.ascontiguousarray(resize(crop, *WORD_INPUT[::-1])) for crop in crops]
        return self._trunk.read_rectified(self._runtime.each(self._rectifier, words))

    def _stretches(self, view: Encoded) -> Iterable[Hypotheses]:
        for stretch in ctc.segments(view.peaks) if view.peaks else ():
            yield {self._classifier.text(classes): chance for classes, chance in stretch.items()}

    def _decode(self, case: UncertainLine, view: Encoded) -> None:
        """The decoder miscounts repeated digits, so it has no say on numbers."""
        if NUMBER.search(case.view.transcript.text):
            return
        texts = (text for text in case.readings if len(text) <= MAX_LENGTH)
        proposals = list(map(self._classifier.classes, islice(texts, PROPOSALS)))
        readings = {
            self._classifier.text(each.classes): math.prod(each.chances)
            for each in self._decoder.spell(view.features, proposals)
        }
        if readings:
            case.hear([readings])
