"""Reads crops in two steps: a draft by CTC, then rescoring of the uncertain ones."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.errors import ModelError
from inkread.core.geometry import Band
from inkread.core.transcript import Transcript
from inkread.models.model_folder import Model
from inkread.recognition import numbers
from inkread.recognition.beam import Prior
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.recognition.conventions import Conventions
from inkread.recognition.encoder import Encoded
from inkread.recognition.language import LanguagePrior
from inkread.recognition.rescoring import Rescorer, UncertainLine
from inkread.runtime import Network, Runtime

# The skimmer gets the bands with this detector score; it is seldom sure of the others. A page needs
# this length of them, in heights, to be worth running a second network.
CLEAN_SCORE, MIN_SKIMMED_LENGTH = 0.7, 20
# Below these probabilities a line gets a second pass. That seldom helps a band, which the detector
# has straightened, and never helps small print, which lacks pixels. So a band must also be large.
RESCORE_CROP_BELOW, RESCORE_BAND_BELOW = 0.95, 0.3
LARGE_HEIGHT, LARGE_SCORE = 40, 0.8
# The probability below which a line gets a beam search. Above 0.9, that seldom changes the text.
SEARCH_BELOW, QUICK_SEARCH_BELOW, THOROUGH_SEARCH_BELOW = 0.9, 0.7, 0.97
# Below this legibility a crowded line is read again, wider. On a page that leaves out most print.
WIDEN_CROP_BELOW, WIDEN_BAND_BELOW = 0.99, 0.88
AUGMENT_BELOW = 0.8
TALL = 1.3  # height over width, from which a crop may be a line on its side
TRY_FLIPPED = 1.0  # logit from which a line is also tried upside down


class Skim(IntEnum):
    """When the skimmer's reading of a line is used instead of the full trunk's."""

    NEVER = 0
    IF_SURE = 1
    ALWAYS = 2  # unless it finds writing that it cannot read


class Effort(NamedTuple):
    """How much work a line may get."""

    skim: Skim = Skim.NEVER
    search_below: float = SEARCH_BELOW
    rescore_below: float = 0  # the probability below which it gets a second pass
    widen_below: float = WIDEN_BAND_BELOW  # the legibility below which it may be read wider
    turn_columns: bool = True  # read an uncertain column with its characters upright too
    augment: bool = False  # use test-time augmentation if it is still uncertain


FAST = Effort(Skim.ALWAYS, QUICK_SEARCH_BELOW, widen_below=0, turn_columns=False)
SKIM, SINGLE_PASS = Effort(Skim.IF_SURE), Effort()
RESCORE = Effort(Skim.NEVER, THOROUGH_SEARCH_BELOW, RESCORE_CROP_BELOW, WIDEN_CROP_BELOW)
ACCURATE = RESCORE._replace(augment=True)


def choose_efforts(bands: Sequence[Band]) -> list[Effort]:
    """Chooses, for each line of a page, the skimmer or the full trunk, and whether to rescore."""
    clean = {band for band in bands if band.score >= CLEAN_SCORE}
    skim = sum(band.length / band.height for band in clean) >= MIN_SKIMMED_LENGTH
    return [SKIM if skim and band in clean else _unskimmed(band) for band in bands]


def _unskimmed(band: Band) -> Effort:
    large = band.height >= LARGE_HEIGHT and band.score >= LARGE_SCORE
    return Effort(rescore_below=RESCORE_BAND_BELOW) if large else SINGLE_PASS


@dataclass(frozen=True, eq=False)
class Draft:
    """The first reading of a crop. `crop` is upright: if `flipped`, it was turned by 180°."""

    crop: Rgb
    encoded: Encoded
    effort: Effort
    flipped: bool = False

    @property
    def transcript(self) -> Transcript:
        return self.encoded.transcript


class LineReader:
    """The base of each recognizer design. By default it reads crops one by one, in one pass."""

    rescorer: Rescorer | None = None

    def __init__(self, runtime: Runtime, networks: Sequence[Network]) -> None:
        """`networks` are those that every page needs."""
        self._runtime, self.networks = runtime, networks

    def read(self, crops: Sequence[Rgb], skim: Sequence[Skim]) -> list[Encoded]:
        """`skim` says which crops a skimmer may try, if the design has one."""
        return self._runtime.map(lambda crop: Encoded(self.read_one(crop).tidied()), crops)

    def read_one(self, crop: Rgb) -> Transcript:
        raise NotImplementedError  # a design implements either this or `read`

    def use_lexicon(self, words: Iterable[str]) -> None:
        raise ModelError("a lexicon needs a model that was trained with the crnn preset")


class Recognizer:
    """Runs any design. The published ones have a single pass, so they ignore the effort.

    Transcripts locate unread writing if the model has probes, or if `probe` is given.
    """

    def __init__(
        self,
        model: Model,
        runtime: Runtime,
        lexicon: Iterable[str] | None = None,
        probe: BorrowedProbe | None = None,
    ) -> None:
        self._reader: LineReader = model.open_reader(runtime)
        self._prior: Prior | None = None
        self._runtime, self._probe = runtime, probe
        if lexicon is not None:
            self._reader.use_lexicon(lexicon)

    def with_prior(self, prior: Prior | None) -> "Recognizer":
        """A recognizer that shares the networks, and uses `prior` instead of the language model."""
        other = copy(self)
        other._prior = prior
        return other

    def prepare(self) -> None:
        """Starts loading the networks that every page needs, without waiting for them."""
        self._runtime.prepare(self._reader.networks)

    def read(self, crops: Sequence[Rgb], effort: Effort = RESCORE) -> list[Transcript]:
        return self.finish(self.draft(crops, [effort] * len(crops)))

    def read_any_direction(self, crops: Sequence[Rgb], effort: Effort) -> list[Transcript]:
        """Also tries each tall crop turned: it is one character, a column or a line on its side."""
        transcripts = self.read(crops, effort)
        tall = [k for k, crop in enumerate(crops) if len(crop) > TALL * crop.shape[1]]
        turned = self.read([np.ascontiguousarray(np.rot90(crops[k])) for k in tall], effort)
        for k, reading in zip(tall, turned, strict=True):
            if len(reading.text) > 1 and reading.probability > transcripts[k].probability:
                transcripts[k] = reading
        return transcripts

    def draft(self, crops: Sequence[Rgb], efforts: Sequence[Effort]) -> list[Draft]:
        """Reads each crop once, which is enough to tell whether it is text, and which way up."""
        skim = [effort.skim for effort in efforts]
        drafts = list(map(Draft, crops, self._reader.read(crops, skim), efforts))
        flip = [k for k, each in enumerate(drafts) if each.transcript.upside_down > TRY_FLIPPED]
        turned = [np.ascontiguousarray(crops[k][::-1, ::-1]) for k in flip]
        results = self._reader.read(turned, [skim[k] for k in flip])
        for k, crop, encoded in zip(flip, turned, results, strict=True):
            new = encoded.transcript
            if new.upside_down < 0 and new.legibility > drafts[k].transcript.legibility:
                drafts[k] = Draft(crop, encoded, efforts[k], flipped=True)
        if not self._probe:
            return drafts
        probed = self._probe([(draft.crop, draft.transcript) for draft in drafts])
        return [
            replace(draft, encoded=replace(draft.encoded, transcript=transcript))
            for draft, transcript in zip(drafts, probed, strict=True)
        ]

    def finish(self, drafts: Sequence[Draft], page: Iterable[str] = ()) -> list[Transcript]:
        """Rescores the uncertain drafts. `page` is the text of their page, if they share one."""
        if not (rescorer := self._reader.rescorer):
            return [draft.transcript for draft in drafts]
        conventions, lines = Conventions(page), {}
        for draft in drafts:
            text = draft.transcript.text
            below = THOROUGH_SEARCH_BELOW if self._prior else draft.effort.search_below
            if draft.transcript.probability < below or numbers.is_odd(text):
                prior = self._prior or LanguagePrior(draft.crop, conventions, draft.transcript)
                lines[draft] = UncertainLine(draft.crop, draft.encoded, prior)
        _first_passes(rescorer, lines)
        printed = (draft for draft in lines if draft.effort in (SKIM, ACCURATE))
        rescorer.number_passes([lines[draft] for draft in printed])
        rescorer.second_pass(
            [lines[one] for one in lines if one.transcript.probability < one.effort.rescore_below]
        )
        augmented = (line for draft, line in lines.items() if draft.effort.augment)
        rescorer.augmented_passes([line for line in augmented if line.probability < AUGMENT_BELOW])
        return [lines[draft].best if draft in lines else draft.transcript for draft in drafts]


def _first_passes(rescorer: Rescorer, lines: dict[Draft, UncertainLine]) -> None:
    """Gives each line the one first pass that suits it."""
    columns, crowded, plain = [], [], []
    for draft, line in lines.items():
        transcript, effort = draft.transcript, draft.effort
        if effort.turn_columns and transcript.is_column and transcript.text:
            columns.append(line)
        elif transcript.legibility < effort.widen_below and line.is_crowded:
            crowded.append(line)
        else:
            plain.append(line)
    rescorer.upright_pass(columns)
    rescorer.widened_pass(crowded)
    rescorer.first_pass(plain)
