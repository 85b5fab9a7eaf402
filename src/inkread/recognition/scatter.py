"""Runs the fast SCATTER: the skimmer first, and the full trunk on what it is unsure of."""

import math
from collections.abc import Sequence

from inkread.core.arrays import Rgb
from inkread.models.model_folder import Model
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoded, Encoder
from inkread.recognition.probe import Probe, is_fitted_to
from inkread.recognition.recognizer import LineReader, Skim
from inkread.recognition.rescoring import Rescorer
from inkread.runtime import Runtime

# The skimmer's reading is accepted up to a doubt of MAX_DOUBT * length**LENGTH_POWER, in heights.
MAX_DOUBT, LENGTH_POWER = 0.075, 0.3
# It also needs this probability per height, or many short cells would be marked as doubtful.
MIN_PROBABILITY_PER_HEIGHT = 0.93


class ScatterReader(LineReader):
    def __init__(self, model: Model, runtime: Runtime) -> None:
        classifier = Classifier(model, runtime)

        def encoder(prefix: str) -> Encoder:
            probe = Probe(prefix, runtime) if is_fitted_to(model) else None
            return Encoder(model, prefix, classifier, runtime, probe)

        self._trunk = encoder("")
        self._skimmer = encoder("skimmer_") if "skimmer_visual" in model.networks else None
        self.rescorer = Rescorer(model, self._trunk, self._skimmer, classifier, runtime)
        super().__init__(runtime, self._trunk.networks)

    def read(self, crops: Sequence[Rgb], skim: Sequence[Skim]) -> list[Encoded]:
        results: dict[int, Encoded] = {}
        if self._skimmer:
            easy = [k for k in range(len(crops)) if skim[k]]
            skimmed = zip(easy, self._skimmer.read([crops[k] for k in easy]), strict=True)
            results = {k: each for k, each in skimmed if _is_accepted(each, crops[k], skim[k])}
        hard = [k for k in range(len(crops)) if k not in results]
        results.update(zip(hard, self._trunk.read([crops[k] for k in hard]), strict=True))
        return [results[k] for k in range(len(crops))]


def _is_accepted(skimmed: Encoded, crop: Rgb, skim: Skim) -> bool:
    """A long line costs more to read again, so it may have more doubt."""
    if skimmed.transcript.unread:  # the full trunk's probe is more accurate
        return False
    if skim is Skim.ALWAYS:
        return True
    length = max(crop.shape[1] / crop.shape[0], 2)
    return (
        bool(skimmed.transcript.text)
        and skimmed.doubt <= MAX_DOUBT * math.pow(length, LENGTH_POWER)
        and skimmed.transcript.probability >= math.pow(MIN_PROBABILITY_PER_HEIGHT, length)
    )
