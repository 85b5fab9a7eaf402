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

# A transcript of at least this probability is final.
SURE_SKIM, SURE = 0.9, 0.9
# A line that the detector has straightened seldom gains from the rectifier, so needs more doubt.
SURE_ON_PAGE = 0.5


@dataclass(frozen=True, eq=False)
class Draft:
    """The first reading of a crop. `crop` is the right way up, so turned if `flipped`."""

    crop: Rgb
    view: View
    flipped: bool = False

    @property
    def transcript(self) -> Transcript:
        return self.view.transcript


class Recognizer:
    """If `thorough`, it skips the skimmer and treats lines of a page like any other crop."""

    def __init__(self, model: Model, runtime: Runtime, *, thorough: bool = False) -> None:
        classifier = Classifier(model, runtime)

        def encoder(prefix: str) -> Encoder:
            visual = runtime.open(model.networks[f"{prefix}visual"])
            context = runtime.open(model.networks[f"{prefix}context"], coarse=True)
            return Encoder(visual, context, classifier, runtime)

        self._trunk = self._first = encoder("")
        if "skimmer_visual" in model.networks and not thorough:
            self._first = encoder("skimmer_")
        self._opinion = opinion.SecondOpinion(model, self._trunk, classifier, runtime)
        self._thorough = thorough

    def prepare(self) -> None:
        """Start loading what every line needs, while the caller does something else."""
        self._first.prepare()

    def read(self, crops: Sequence[Rgb]) -> list[Transcript]:
        return self.finish(self.draft(crops))

    def draft(self, crops: Sequence[Rgb]) -> list[Draft]:
        """Enough to tell which way up each crop is, and to be done with the easy ones."""
        drafts = list(map(Draft, crops, self._first.read(crops)))
        suspects = [k for k, draft in enumerate(drafts) if draft.transcript.upside_down > 0]
        turned = [np.ascontiguousarray(crops[k][::-1, ::-1]) for k in suspects]
        for k, crop, view in zip(suspects, turned, self._first.read(turned), strict=True):
            if _reads_better(view.transcript, drafts[k].transcript):
                drafts[k] = Draft(crop, view, flipped=True)
        return drafts

    def finish(
        self, drafts: Sequence[Draft], prominent: Sequence[bool] | None = None
    ) -> list[Transcript]:
        """For the lines of a page, `prominent` says which may deserve a second opinion."""
        views = [draft.view for draft in drafts]
        if self._first is not self._trunk:
            doubtful = [
                k for k, view in enumerate(views) if view.transcript.probability < SURE_SKIM
            ]
            reread = self._trunk.read([drafts[k].crop for k in doubtful])
            for k, view in zip(doubtful, reread, strict=True):
                views[k] = view

        sure = [SURE] * len(drafts)
        if prominent is not None and not self._thorough:
            sure = [SURE_ON_PAGE * each for each in prominent]
        transcripts = [view.transcript for view in views]
        asked = [
            k
            for k, transcript in enumerate(transcripts)
            if transcript.probability < sure[k] and opinion.suits(drafts[k].crop, transcript)
        ]
        opinions = self._opinion.give([drafts[k].crop for k in asked], [views[k] for k in asked])
        for k, transcript in zip(asked, opinions, strict=True):
            transcripts[k] = transcript
        return transcripts


def _reads_better(turned: Transcript, original: Transcript) -> bool:
    return turned.upside_down < 0 and turned.legibility > original.legibility
