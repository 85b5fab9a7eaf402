"""What is expected of ordinary text: spelling, case, and marks that come in matching pairs."""

import math
import re
from functools import cached_property, lru_cache

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import is_hanzi, is_wide
from inkread.core.imaging import resize
from inkread.models import ngrams
from inkread.models.frames import HEIGHT
from inkread.recognition.beam import Hypotheses
from inkread.recognition.conventions import Conventions

LEGIBLE = 0.8  # probability
CRISP = 0.5  # of the contrast, from one pixel to the next
WEIGHT = 0.35  # of a nat of language against a nat of the network
# What a character costs in ordinary text. Counted from there, a shorter reading has no advantage.
USUAL_COST, USUAL_WIDE_COST = 2.8, 6.0
# Of a letter and of a mark, so that an odd name or symbol is not overruled.
MOST_SURPRISE, MOST_MARK_SURPRISE = 3.5, 2.0
ODD_CASE, ODD_DIGIT, MISMATCH = 3.0, 3.5, 7.0

LOOK_ALIKES = str.maketrans("I10", "llo")
MARKS, STROKES = re.compile(r"[\W_]"), re.compile(r"[|!/]")
NEAR_DIGIT = re.compile(r"\d[.,:/ -]?[\dA-Z]$|\d[.,:/ -] ?$|[A-Z]\d$|[.,] \d$")
DIGIT_TWIN = re.compile(r"\d[OoIl]$|[OoIl]\d$")
CASE_CHANGE = re.compile(r"[a-z][A-Z]$|[A-Z]{2}[a-rt-z]$")
MISMATCHED = re.compile(
    r"""\([^()（）]*）|（[^()（）]*\)|“[^“”"]*"|"[^“”"]*”|„[^„“”"]*"|`[^`']*'|‘[^‘’']*'|’[^’']*'|'[^’']*’"""
    r"|「[^「」『』]*』|『[^「」『』]*」"
)


class LanguagePrior:
    """What is expected of one crop."""

    def __init__(self, crop: Rgb, habits: Conventions) -> None:
        self._crop, self._habits = crop, habits

    def candidates(self, readings: Hypotheses) -> Hypotheses:
        """Of what is legible, only readings that look the same remain."""
        if len(readings) == 1:
            return readings
        favourite = max(readings, key=readings.__getitem__)
        shapes = _shapes(favourite)
        alike = {text: chance for text, chance in readings.items() if _shapes(text) & shapes}
        if readings[favourite] >= LEGIBLE:
            spaces = favourite.count(" ")
            return {text: chance for text, chance in alike.items() if text.count(" ") == spaces}
        return alike if len(alike) == len(readings) or self._is_crisp else readings

    @cached_property
    def _is_crisp(self) -> bool:
        """In sharp print, the network's doubt comes from an odd spelling, not from the glyphs."""
        height, width = self._crop.shape[:2]
        part = resize(
            self._crop[:, : 12 * height], round(HEIGHT * min(width / height, 12)) + 2, HEIGHT
        )
        grey = cv2.transform(part.astype(np.int16), np.ones((1, 3)))
        darkest, lightest = _ranked(grey, 0.02, 0.98)
        return _ranked(np.abs(np.diff(grey)), 0.99)[0] > CRISP * (lightest - darkest)

    def extension_factor(self, before: str, addition: str) -> float:
        return _spelling(before, addition) * self._habits.factor(before[-1], addition)

    def line_factor(self, text: str) -> float:
        return math.exp(-WEIGHT * MISMATCH * len(MISMATCHED.findall(text)))


def _ranked(values: Array, *shares: float) -> list[int]:
    """Quantiles of small whole numbers, by counting: far quicker than NumPy's."""
    ranks = [share * (values.size - 1) for share in shares]
    found: list[int] = np.bincount(values.ravel()).cumsum().searchsorted(ranks, "right").tolist()
    return found


@lru_cache(20_000)
def _shapes(text: str) -> set[str]:
    """Without what glyphs hardly show: case, look-alikes, marks and spaces.

    Hanzi that the network confuses differ by a stroke or so, and count as look-alikes too.
    """
    plain = "".join("字" if is_hanzi(c) else c for c in text.translate(LOOK_ALIKES))
    return {MARKS.sub("", each.lower()) for each in (plain, STROKES.sub("l", plain))}


@lru_cache(20_000)
def _spelling(before: str, addition: str) -> float:
    model, context, text = ngrams.shipped(), _context(before), before + addition
    surprise = 0.0
    for index, character in enumerate(ngrams.folded(addition), len(before)):
        context, cost = model.step(context, character)
        if cost is not None:
            surprise += _surprise(text[max(index - 2, 0) : index + 1], cost)
    return math.exp(-WEIGHT * surprise)


@lru_cache(1000)
def _context(text: str) -> str:
    """What the model remembers of it. All the rivals in a stretch follow the same few texts."""
    model, context = ngrams.shipped(), ""
    for character in ngrams.folded(text):
        context = model.step(context, character)[0]
    return context


def _surprise(ending: str, cost: float) -> float:
    """At the last character of `ending`. Amounts and codes have no spelling to go by."""
    character = ending[-1]
    if DIGIT_TWIN.search(ending):
        return ODD_DIGIT
    if NEAR_DIGIT.search(ending) or ending.endswith("  "):
        return 0
    usual = USUAL_WIDE_COST if is_wide(character) and character.isalpha() else USUAL_COST
    most = MOST_SURPRISE if character.isalnum() else MOST_MARK_SURPRISE
    return min(cost - usual, most) + ODD_CASE * bool(CASE_CHANGE.search(ending))
