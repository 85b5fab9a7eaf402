"""Spends on each crop what it needs: the skimmer, then the full trunk, then a second opinion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkread.arrays import Rgb
from inkread.model_folder import Model
from inkread.recognition import opinion
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoder, View
from inkread.runtime import Runtime
from inkread.transcript import Transcript

SKIM_SQUEEZE, SQUEEZE = 0.95, 0.95
# A transcript of at least this probability is final.
SURE_SKIM, SURE_LINE = 0.9, 0.7
FLIP = 0.0


@dataclass(frozen=True, eq=False)
class Draft:
    """The first reading of a crop. `crop` is the right way up, so turned if `flipped`."""

    crop: Rgb
    view: View
    flipped: bool = False


class Recognizer:
    def __init__(self, model: Model, runtime: Runtime, *, thorough: bool = False) -> None:
        classifier = Classifier(model, runtime)
        self._trunk = Encoder(runtime.open(model.networks["trunk"]), classifier, runtime)
        self._first = self._trunk
        if "skimmer" in model.networks and not thorough:
            self._first = Encoder(runtime.open(model.networks["skimmer"]), classifier, runtime)
        self._opinion = opinion.SecondOpinion(model, self._trunk, classifier, runtime)

    def read(self, crops: Sequence[Rgb]) -> list[Transcript]:
        return self.finish(self.draft(crops))

    def draft(self, crops: Sequence[Rgb]) -> list[Draft]:
        """Enough to tell which way up each crop is, and to be done with the easy ones."""
        views = self._first.read(crops, SKIM_SQUEEZE)
        drafts = [Draft(crop, view) for crop, view in zip(crops, views, strict=True)]
        suspects = [k for k, view in enumerate(views) if view.transcript.upside_down > FLIP]
        turned = [np.ascontiguousarray(crops[k][::-1, ::-1]) for k in suspects]
        turned_views = self._first.read(turned, SKIM_SQUEEZE)
        for k, crop, view in zip(suspects, turned, turned_views, strict=True):
            if _reads_better(view.transcript, views[k].transcript):
                drafts[k] = Draft(crop, view, flipped=True)
        return drafts

    def finish(self, drafts: Sequence[Draft]) -> list[Transcript]:
        views = [draft.view for draft in drafts]
        doubtful = [k for k, view in enumerate(views) if view.transcript.probability < SURE_SKIM]
        if self._first is not self._trunk:
            reread = self._trunk.read([drafts[k].crop for k in doubtful], SQUEEZE)
            for k, view in zip(doubtful, reread, strict=True):
                views[k] = view
        transcripts = [view.transcript for view in views]
        short = [
            k
            for k in doubtful
            if transcripts[k].probability < SURE_LINE
            and opinion.suits(drafts[k].crop, transcripts[k])
        ]
        opinions = self._opinion.give([drafts[k].crop for k in short], [views[k] for k in short])
        for k, transcript in zip(short, opinions, strict=True):
            transcripts[k] = transcript
        return [transcript.tidied() for transcript in transcripts]


def _reads_better(turned: Transcript, original: Transcript) -> bool:
    return turned.upside_down < 0 and turned.legibility > original.legibility
