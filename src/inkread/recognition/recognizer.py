"""Spends on each crop what it needs: the skimmer, the full trunk, then further opinions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.errors import ModelError
from inkread.core.geometry import Band
from inkread.core.transcript import Transcript
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.recognition.allowed import AllowList
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.recognition.conventions import Conventions
from inkread.recognition.encoder import Encoded
from inkread.recognition.language import LanguagePrior
from inkread.recognition.rescoring import Rescorer
from inkread.runtime import Runtime

# The skimmer can read clean print, which shows in the detector's score and the height in pixels.
# A page needs some length of it, in heights, to repay running a second network.
CLEAN, SHARP, WORTH_SKIMMING = 0.8, 9, 20
# Below these probabilities a line gets a second opinion. One that the detector has straightened
# seldom gains by it, and small print never does: it lacks pixels, not effort.
CROP_SURE, BAND_SURE = 0.95, 0.3
DOUBTFUL = 0.97  # below this, the network's rival readings are weighed
AUGMENT_BELOW = 0.8
TALL = 1.3  # height over width, from which a crop may be a line on its side
LARGE, SURELY_TEXT = 40, 0.8
SUSPECT = 1.0  # logit from which a line is also tried upside down


class Effort(NamedTuple):
    """Either try the skimmer first, or ask a second opinion below the probability `sure`.

    If `thorough`, a line that is in doubt after that gets a third.
    """

    skim: bool
    sure: float
    thorough: bool = False


RESCORE, SKIM = Effort(skim=False, sure=CROP_SURE), Effort(skim=True, sure=0)
SINGLE_PASS, ACCURATE = (
    Effort(skim=False, sure=0),
    Effort(skim=False, sure=CROP_SURE, thorough=True),
)


def choose_efforts(bands: Sequence[Band]) -> list[Effort]:
    """The effort that each line of a page repays."""
    clean = {band for band in bands if band.score >= CLEAN and band.height >= SHARP}
    skim = sum(band.length / band.height for band in clean) >= WORTH_SKIMMING
    return [SKIM if skim and band in clean else _unskimmed(band) for band in bands]


def _unskimmed(band: Band) -> Effort:
    prominent = band.height >= LARGE and band.score >= SURELY_TEXT
    return Effort(skim=False, sure=BAND_SURE if prominent else 0)


@dataclass(frozen=True, eq=False)
class Draft:
    """The CTC reading of a crop. `crop` is the right way up, so turned if `flipped`."""

    crop: Rgb
    view: Encoded
    effort: Effort
    flipped: bool = False

    @property
    def transcript(self) -> Transcript:
        return self.view.transcript


class LineReader(ABC):
    """What each recognizer design implements."""

    rescorer: Rescorer | None = None  # without one, the first reading is final

    @abstractmethod
    def prepare(self) -> None:
        """Starts loading the networks that every page needs, without waiting for them."""

    @abstractmethod
    def read(self, crops: Sequence[Rgb], skim: Sequence[bool]) -> list[Encoded]:
        """Reads each crop once. `skim` says which ones a skimmer, if there is one, may try."""

    def use_lexicon(self, words: Iterable[str]) -> None:
        raise ModelError("a lexicon needs a model that was trained with the crnn preset")


class Recognizer:
    """The published networks have one way to read, so effort makes no difference to them.

    Transcripts say where a crop has unread writing, if the model has probes or an `examiner`.
    """

    def __init__(
        self,
        model: Model,
        runtime: Runtime,
        lexicon: Iterable[str] | None = None,
        examiner: BorrowedProbe | None = None,
    ) -> None:
        self._reader: LineReader = DESIGNS[model.design].reader_class()(model, runtime)
        self._allowed: AllowList | None = None
        self._examiner = examiner
        if lexicon is not None:
            self._reader.use_lexicon(lexicon)

    def preferring(self, allowed: AllowList | None) -> "Recognizer":
        """One that shares the networks, and settles doubt by `allowed` instead of by language."""
        other = copy(self)
        other._allowed = allowed
        return other

    def prepare(self) -> None:
        """Start loading what every page needs, while the caller does something else."""
        self._reader.prepare()

    def read(self, crops: Sequence[Rgb], effort: Effort = RESCORE) -> list[Transcript]:
        return self.finish(self.draft(crops, [effort] * len(crops)))

    def read_any_way(self, crops: Sequence[Rgb], effort: Effort) -> list[Transcript]:
        """A tall crop is one character, or else a column or a line on its side."""
        transcripts = self.read(crops, effort)
        tall = [k for k, crop in enumerate(crops) if len(crop) > TALL * crop.shape[1]]
        turned = self.read([np.ascontiguousarray(np.rot90(crops[k])) for k in tall], effort)
        for k, reading in zip(tall, turned, strict=True):
            if len(reading.text) > 1 and reading.probability > transcripts[k].probability:
                transcripts[k] = reading
        return transcripts

    def draft(self, crops: Sequence[Rgb], efforts: Sequence[Effort]) -> list[Draft]:
        """Enough to tell whether each crop is text, and which way up."""
        drafts = list(map(Draft, crops, self._views(crops, efforts), efforts))
        suspects = [k for k, draft in enumerate(drafts) if draft.transcript.upside_down > SUSPECT]
        turned = [np.ascontiguousarray(crops[k][::-1, ::-1]) for k in suspects]
        views = self._views(turned, [efforts[k] for k in suspects])
        for k, crop, view in zip(suspects, turned, views, strict=True):
            if _reads_better(view.transcript, drafts[k].transcript):
                drafts[k] = Draft(crop, view, efforts[k], flipped=True)
        if not self._examiner:
            return drafts
        examined = self._examiner([(draft.crop, draft.transcript) for draft in drafts])
        return [
            replace(draft, view=replace(draft.view, transcript=transcript))
            for draft, transcript in zip(drafts, examined, strict=True)
        ]

    def finish(self, drafts: Sequence[Draft], page: Iterable[str] = ()) -> list[Transcript]:
        """`page` is the text around them, if they share one."""
        if not (opinions := self._reader.rescorer):
            return [draft.transcript for draft in drafts]
        habits = Conventions(page)
        cases = {
            draft: opinions.first(
                draft.crop, draft.view, self._allowed or LanguagePrior(draft.crop, habits)
            )
            for draft in drafts
            if draft.transcript.probability < DOUBTFUL
        }
        opinions.second(
            [case for one, case in cases.items() if one.transcript.probability < one.effort.sure]
        )
        thorough = (case for draft, case in cases.items() if draft.effort.thorough)
        opinions.third([case for case in thorough if case.probability < AUGMENT_BELOW])
        return [cases[draft].verdict if draft in cases else draft.transcript for draft in drafts]

    def _views(self, crops: Sequence[Rgb], efforts: Sequence[Effort]) -> list[Encoded]:
        return self._reader.read(crops, [effort.skim for effort in efforts])


def _reads_better(turned: Transcript, original: Transcript) -> bool:
    return turned.upside_down < 0 and turned.legibility > original.legibility
