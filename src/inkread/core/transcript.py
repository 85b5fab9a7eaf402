"""The recognizer's result for one crop."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from rapidfuzz.distance import Levenshtein

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import UNREAD
from inkread.core.geometry import Band

# Confidence calibration: a logistic fit, on training crops, from probability to exact match.
CALIBRATION_ODDS, CALIBRATION_POWER = 2.1, 0.78


class UnreadRun(NamedTuple):
    """A run of writing outside the alphabet. Positions are from 0 to 1 across the crop."""

    start: float
    end: float
    probability: float


@dataclass(frozen=True, eq=False)
class Transcript:
    text: str
    probability: float  # that the network gives to the whole text
    confidences: Array  # of each character
    centres: Array  # of each character, from 0 to 1 across the crop
    upside_down: float = 0.0  # logit
    sideways: float = 0.0  # logit
    writing: float = 0.0  # logit, that the crop is writing of any kind and not a picture
    unread: tuple[UnreadRun, ...] = ()  # after `unread.marked`, one for each mark in `text`

    @classmethod
    def of(cls, text: str, probability: float) -> "Transcript":
        """For a text that was told by its shape, and not read. It fills the crop evenly."""
        centres = (np.arange(len(text)) + 0.5) / len(text)
        return cls(text, probability, np.full(len(text), probability), centres)

    @cached_property
    def legibility(self) -> float:
        """The mean confidence of the characters read. Unlike `probability`, it ignores length."""
        return float(self.confidences.sum()) / max(len(self.text) - self.text.count(UNREAD), 1)

    @property
    def confidence(self) -> float:
        """The calibrated probability that all of the text is right."""
        right = CALIBRATION_ODDS * self.probability**CALIBRATION_POWER
        wrong = max(1 - self.probability, 0) ** CALIBRATION_POWER
        return round(float(right / (right + wrong)), 3) if self.text else 0.0

    @property
    def is_column(self) -> bool:
        """Whether this is vertical writing, as opposed to a horizontal line that was turned."""
        return self.sideways > 0

    def characters(self) -> Iterator[tuple[str, float, float]]:
        """Each character with its confidence and its centre."""
        return zip(self.text, self.confidences, self.centres, strict=True)

    def rewritten(self, text: str) -> "Transcript":
        """With a new text of the same length. Each position keeps its confidence and centre."""
        return self if text == self.text else replace(self, text=text)

    def edited(self, text: str) -> "Transcript":
        """With a new text of any length, and the same probability."""
        return self if text == self.text else self.revised(text, self.probability)

    def revised(self, text: str, probability: float) -> "Transcript":
        """With another hypothesis. Centres of inserted characters are interpolated."""
        if text == self.text:
            confidences = np.maximum(self.confidences, probability)
            return replace(self, probability=probability, confidences=confidences)
        count = len(text)
        known, confidences = {-1: 0.0, count: 1.0}, np.full(count, probability)
        for step in Levenshtein.opcodes(text, self.text):
            new, old = range(step.src_start, step.src_end), slice(step.dest_start, step.dest_end)
            if step.tag in ("equal", "replace"):
                known.update(zip(new, self.centres[old], strict=False))
            if step.tag == "equal":
                confidences[new] = self.confidences[old].clip(min=probability)
        indices, centres = zip(*sorted(known.items()), strict=True)
        placed = np.interp(np.arange(count), indices, centres)
        return replace(
            self, text=text, probability=probability, confidences=confidences, centres=placed
        )

    def tidied(self) -> "Transcript":
        """With no space at either end, and none doubled."""
        text = " ".join(self.text.split())
        if text == self.text:
            return self
        spans = (word.span() for word in re.finditer("[^ ]+ ?", self.text))
        kept = [index for span in spans for index in range(*span)][: len(text)]
        return replace(
            self, text=text, confidences=self.confidences[kept], centres=self.centres[kept]
        )


class AnyDraft(Protocol):
    """The first reading of a crop, as the layout sees it. If `flipped`, the crop was turned."""

    @property
    def crop(self) -> Rgb: ...
    @property
    def flipped(self) -> bool: ...
    @property
    def transcript(self) -> Transcript: ...


class PlacedText(NamedTuple):
    """A transcript and the band of the page that it was read from."""

    band: Band
    transcript: Transcript


class EmbeddedText(NamedTuple):
    """A line of a PDF's own text. Each character runs from `starts` to `ends` along the band."""

    band: Band
    text: str
    starts: Array
    ends: Array
    column: bool
