"""Rescores an uncertain line with SCATTER's rectifier and decoder, and test-time augmentation.

Each pass gives hypotheses with their probabilities. The one with the highest mean wins.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.characters import usual_width
from inkread.core.imaging import resize
from inkread.core.transcript import Transcript
from inkread.models.frames import WIDEST_ASPECT, WORD_INPUT
from inkread.models.model_folder import Model
from inkread.recognition import beam, columns, ctc, numbers
from inkread.recognition.attention import MAX_LENGTH, Decoder
from inkread.recognition.augmentation import high_contrast, on_paper, widened, with_margin
from inkread.recognition.beam import Hypotheses, Prior
from inkread.recognition.classifier import Classifier, TopClasses
from inkread.recognition.encoder import Encoded, Encoder
from inkread.runtime import Runtime

MAX_SCORED = 4  # hypotheses that the decoder scores besides its own
NUMBER_WIDENING = 1.2
GLYPH_ASPECT = 1.5  # width over height, below which a crop may be one character cut tight
# A line of this density is read again, widened to the second.
CROWDED, ROOMY, MOST_WIDENING = 1.3, 1.1, 1.7
AS_LEGIBLE = 0.01  # by which the wider reading may fall short of the first
NUMBER = re.compile(r"\d\D?\d")

Augmentation = Callable[[Rgb], Rgb]
AS_LINES: tuple[Augmentation, ...] = (
    lambda crop: widened(high_contrast(crop), 1.2),
    lambda crop: widened(with_margin(crop), 1.3),
)
AS_WORDS: tuple[Augmentation, ...] = (high_contrast, with_margin)


class UncertainLine:
    """A crop, with the hypotheses of each pass so far."""

    def __init__(self, crop: Rgb, encoded: Encoded, prior: Prior) -> None:
        self.crop, self.encoded, self._prior = crop, encoded, prior
        self._passes: list[Hypotheses] = []

    def add_pass(self, segments: Iterable[Hypotheses]) -> None:
        self._passes.append(beam.search(segments, self._prior))

    @property
    def hypotheses(self) -> Hypotheses:
        """Averaged over the passes, best first."""
        return beam.averaged(self._passes)

    @property
    def density(self) -> float:
        """How wide the first reading would be in print, over the width of the crop."""
        printed = sum(map(usual_width, self.encoded.transcript.text))
        return printed * len(self.crop) / len(self.crop[0])

    @property
    def is_crowded(self) -> bool:
        return self.density > CROWDED

    @property
    def is_word(self) -> bool:
        short = len(self.encoded.transcript.text) <= MAX_LENGTH
        return short and self.crop.shape[1] <= WIDEST_ASPECT * len(self.crop)

    @property
    def probability(self) -> float:
        return max(self.hypotheses.values())

    @property
    def best(self) -> Transcript:
        """The best hypothesis. Character positions always come from the first pass."""
        hypotheses = self.hypotheses
        text = numbers.chosen(hypotheses)
        best = self.encoded.transcript.revised(text, hypotheses[text])
        return numbers.doubted(best, hypotheses)


class Rescorer:
    def __init__(
        self,
        model: Model,
        trunk: Encoder,
        skimmer: Encoder | None,
        classifier: Classifier,
        runtime: Runtime,
    ) -> None:
        self._encoders = [trunk, skimmer] if skimmer else [trunk]
        self._rectifier = runtime.open(model.networks["rectifier"])
        self._decoder = Decoder(model, classifier.probabilities, runtime)
        self._trunk, self._classifier, self._runtime = trunk, classifier, runtime

    def first_pass(self, lines: Sequence[UncertainLine]) -> None:
        """Runs the beam search on the frames that were already computed."""
        for line in lines:
            line.add_pass(self._segments(line.encoded))

    def widened_pass(self, lines: Sequence[UncertainLine]) -> None:
        """A first pass with more frames, for crowded lines. Handwriting is often narrow."""
        crops = [widened(line.crop, min(line.density / ROOMY, MOST_WIDENING)) for line in lines]
        for line, wider in zip(lines, self._trunk.read(crops), strict=True):
            gain = wider.transcript.legibility - line.encoded.transcript.legibility
            line.add_pass(self._segments(wider if gain > -AS_LEGIBLE else line.encoded))

    def upright_pass(self, lines: Sequence[UncertainLine]) -> None:
        """A first pass for columns: reads each as a level line too, and combines both readings."""
        turned = [columns.levelled(line.crop, line.encoded.transcript) for line in lines]
        results = self._trunk.read([image for image, _ in turned])
        for line, (_, cells), level in zip(lines, turned, results, strict=True):
            segments = []
            for cell in cells:
                found = self._between(line.encoded, *cell.sideways)
                if cell.upright:
                    found = cell.combined(found, self._between(level, *cell.upright))
                segments.append(found)
            line.add_pass(segments)

    def second_pass(self, lines: Sequence[UncertainLine]) -> None:
        """Rectifies each word. CTC reads that, and the decoder reads both it and the plain crop.

        A lone character is also read with a margin.
        """
        words = [line for line in lines if line.is_word]

        def add(line: UncertainLine, rectified: Encoded) -> None:
            line.add_pass(self._segments(rectified))
            self._decode(line, rectified)
            self._decode(line, line.encoded)

        glyphs = [line for line in words if line.crop.shape[1] < GLYPH_ASPECT * len(line.crop)]
        padded = self._trunk.read([on_paper(line.crop) for line in glyphs])
        for line, encoded in zip(glyphs, padded, strict=True):
            line.add_pass(self._segments(encoded))
        results = self._as_words([line.crop for line in words])
        self._runtime.map(lambda job: add(*job), zip(words, results, strict=True))

    def number_passes(self, lines: Sequence[UncertainLine]) -> None:
        """Reads print with a doubtful amount again, widened, with both trunks."""
        doubtful = [line for line in lines if numbers.has_doubtful_amount(line.hypotheses)]
        crops = [widened(line.crop, NUMBER_WIDENING) for line in doubtful]
        for encoder in self._encoders if crops else ():
            for line, encoded in zip(doubtful, encoder.read(crops), strict=True):
                line.add_pass(self._segments(encoded))

    def augmented_passes(self, lines: Sequence[UncertainLine]) -> None:
        """Reads each line again with another width, margin and contrast."""
        words = [line for line in lines if line.is_word]
        rounds = (lines, AS_LINES, self._trunk.read), (words, AS_WORDS, self._as_words)
        for subset, augmentations, read in rounds:
            jobs = [(line, augment) for line in subset for augment in augmentations]
            results = read([augment(line.crop) for line, augment in jobs])
            for (line, _), encoded in zip(jobs, results, strict=True):
                line.add_pass(self._segments(encoded))

    def _as_words(self, crops: Sequence[Rgb]) -> list[Encoded]:
        words = [np.ascontiguousarray(resize(crop, *WORD_INPUT[::-1])) for crop in crops]
        return self._trunk.read_rectified(self._runtime.each(self._rectifier, words))

    def _segments(self, encoded: Encoded) -> Iterable[Hypotheses]:
        thorough = numbers.is_odd(encoded.transcript.text)
        for segment in ctc.segments(encoded.top, thorough=thorough) if encoded.top else ():
            yield {self._classifier.text(classes): p for classes, p in segment.items()}

    def _between(self, encoded: Encoded, start: float, end: float) -> Hypotheses:
        """The hypotheses for a short part of a crop."""
        assert encoded.top
        frames = slice(round(start / encoded.step), round(end / encoded.step) if end < 1 else None)
        found = ctc.hypotheses(TopClasses(*(part[frames] for part in encoded.top)))
        return {self._classifier.text(classes): p for classes, p in found.items()}

    def _decode(self, line: UncertainLine, encoded: Encoded) -> None:
        """The decoder miscounts repeated digits, so it is not used on numbers."""
        if NUMBER.search(line.encoded.transcript.text):
            return
        texts = (text for text in line.hypotheses if len(text) <= MAX_LENGTH)
        given = list(map(self._classifier.classes, islice(texts, MAX_SCORED)))
        hypotheses = {
            self._classifier.text(each.classes): math.prod(each.probabilities)
            for each in self._decoder.decode(encoded.features, given)
        }
        if hypotheses:
            line.add_pass([hypotheses])
