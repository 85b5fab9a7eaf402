"""A prior for ordinary text: character n-grams, case, brackets, and the forms of numbers."""

import math
import re
from functools import cached_property, lru_cache

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import is_hanzi, is_hanzi_or_kana, is_kana, is_wide
from inkread.core.imaging import resize
from inkread.core.transcript import Transcript
from inkread.models import ngrams
from inkread.models.frames import HEIGHT
from inkread.recognition import numbers
from inkread.recognition.beam import Hypotheses, Prior
from inkread.recognition.conventions import Conventions

LEGIBLE = 0.8  # probability
ROUGH = 0.5  # probability of a whole line, below which it is no clean print, however sharp
SHARP = 0.5  # of the contrast, from one pixel to the next
WEIGHT = 0.35  # of the language model's log probability, against the network's
# A character's usual cost in nats. It is subtracted, so that a shorter text has no advantage.
USUAL_COST, USUAL_WIDE_COST = 2.8, 6.0
# Caps on the cost of one character, so that an unusual name or symbol is not overruled.
MAX_SURPRISAL, MAX_PUNCTUATION_SURPRISAL = 3.5, 2.0
ODD_CASE, ODD_DIGIT, MISMATCH = 3.0, 3.5, 7.0
ODD_SCRIPT = 5.0  # of a hanzi such as 一 or 力 within katakana, or of such a kana beside none

LOOK_ALIKES = str.maketrans("I10×¥￥", "lloxyy")
MARKS, STROKES = re.compile(r"[\W_]"), re.compile(r"[|!/]")
NEAR_DIGIT = re.compile(r"\d[.,:/ -]?[\dA-Z]$|\d[.,:/ -] ?$|[A-Z]\d$|[.,] \d$")
DIGIT_LOOK_ALIKE = re.compile(r"\d[OoIl]$|[OoIl]\d$")
CASE_CHANGE = re.compile(r"[a-z][A-Z]$|[A-Z]{2}[a-rt-z]$")
MISMATCHED = re.compile(
    r"""\([^()（）]*）|（[^()（）]*\)|“[^“”"]*"|"[^“”"]*”|„[^„“”"]*"|`[^`']*'|‘[^‘’']*'|’[^’']*'|'[^’']*’"""
    r"|「[^「」『』]*』|『[^「」『』]*」|[(（\[][^()（）\[\]〔〕]*〕|〔[^()（）\[\]〔〕]*[)）\]]"
)
# The n-grams have seldom or never seen these, so they would always prefer a look-alike.
SYMBOLS = re.compile("[‰℃㎡□☑☒⊗〔〕⊃⊆⊇∉∅∧∨∝∀∃∇∏¹²³⁰-₉Ⅰ-ⅻ①-⑳āēīōūǎěǐǒǔǖǘǚǜ]")
FIGURES = re.compile(r"[\d., ]*")
KANA_LIKE = "一二八力口工夕卜"
MIXED_SCRIPT = re.compile(
    f"[ァ-ー][{KANA_LIKE}]|[{KANA_LIKE}](?=[ァ-ー])|(?<![ぁ-ー])(?:ー|[ニハカロエタト](?![ァ-ー]))"
)


class LanguagePrior(Prior):
    """The `Prior` for one crop. `draft` is its first reading."""

    def __init__(self, crop: Rgb, conventions: Conventions, draft: Transcript) -> None:
        self._crop, self._conventions = crop, conventions
        self._probability = draft.probability
        self._has_odd_number = numbers.is_odd(draft.text)
        self._is_japanese = conventions.is_japanese or sum(map(is_kana, draft.text)) > 1

    def candidates(self, hypotheses: Hypotheses) -> Hypotheses:
        """If the crop is legible, keeps only the hypotheses that look like the best one."""
        if len(hypotheses) == 1:
            return hypotheses
        best = max(hypotheses, key=hypotheses.__getitem__)
        if symbols := SYMBOLS.findall(best):
            hypotheses = {t: p for t, p in hypotheses.items() if SYMBOLS.findall(t) == symbols}
        shapes = _shapes(best)
        alike = {text: p for text, p in hypotheses.items() if _shapes(text) & shapes}
        if hypotheses[best] >= LEGIBLE:
            if self._has_odd_number and FIGURES.fullmatch(best):
                return alike
            spaces = best.count(" ")
            return {text: p for text, p in alike.items() if text.count(" ") == spaces}
        return alike if len(alike) < len(hypotheses) and self._is_clean_print else hypotheses

    @cached_property
    def _is_clean_print(self) -> bool:
        """There, low confidence comes from an unusual spelling, not from the glyphs."""
        if self._probability < ROUGH:
            return False
        height, width = self._crop.shape[:2]
        part = resize(
            self._crop[:, : 12 * height], round(HEIGHT * min(width / height, 12)) + 2, HEIGHT
        )
        grey = cv2.transform(part.astype(np.int16), np.ones((1, 3)))
        darkest, lightest = _quantiles(grey, 0.02, 0.98)
        return _quantiles(np.abs(np.diff(grey)), 0.99)[0] > SHARP * (lightest - darkest)

    def extension_factor(self, before: str, addition: str) -> float:
        usual = self._conventions.factor(before[-1], addition)
        return usual * _ngram_factor(before, addition, self._is_japanese)

    def line_factor(self, text: str) -> float:
        cost = MISMATCH * len(MISMATCHED.findall(text))
        cost += ODD_SCRIPT * len(MIXED_SCRIPT.findall(text))
        for_numbers = numbers.factor(text.strip()) * self._conventions.line_factor(text)
        return math.exp(-WEIGHT * cost) * for_numbers


def _quantiles(values: Array, *shares: float) -> list[int]:
    """Quantiles of small whole numbers, by counting: far quicker than NumPy's."""
    ranks = [share * (values.size - 1) for share in shares]
    found: list[int] = np.bincount(values.ravel()).cumsum().searchsorted(ranks, "right").tolist()
    return found


@lru_cache(20_000)
def _shapes(text: str) -> set[str]:
    """The text without what is hard to see: case, look-alikes, punctuation and spaces.

    Hanzi that the network confuses differ by a stroke or so, and count as look-alikes too.
    So do kana.
    """
    plain = "".join("字" if is_hanzi_or_kana(c) else c for c in text.translate(LOOK_ALIKES))
    return {MARKS.sub("", each.lower()) for each in (plain, STROKES.sub("l", plain))}


@lru_cache(20_000)
def _ngram_factor(before: str, addition: str, japanese: bool) -> float:
    """The model knows no Japanese, so there it has no say on kanji and kana."""
    model, context, text = ngrams.shipped(), _context(before), before + addition
    surprisal = 0.0
    for index, character in enumerate(ngrams.folded(addition), len(before)):
        context, cost = model.step(context, character)
        if cost is None and is_hanzi(character):  # rarer than any that the model knows
            cost = math.inf
        if cost is not None and not (japanese and is_hanzi_or_kana(character)):
            surprisal += _surprisal(text[max(index - 2, 0) : index + 1], cost)
    return math.exp(-WEIGHT * surprisal)


@lru_cache(1000)
def _context(text: str) -> str:
    """The n-gram state after `text`. Cached: a segment's hypotheses follow the same few texts."""
    model, context = ngrams.shipped(), ""
    for character in ngrams.folded(text):
        context = model.step(context, character)[0]
    return context


def _surprisal(ending: str, cost: float) -> float:
    """The extra cost of the last character of `ending`. It is 0 in amounts and codes."""
    character = ending[-1]
    if DIGIT_LOOK_ALIKE.search(ending):
        return ODD_DIGIT
    if NEAR_DIGIT.search(ending) or ending.endswith("  "):
        return 0
    usual = USUAL_WIDE_COST if is_wide(character) and character.isalpha() else USUAL_COST
    cap = MAX_SURPRISAL if character.isalnum() else MAX_PUNCTUATION_SURPRISAL
    return min(cost - usual, cap) + ODD_CASE * bool(CASE_CHANGE.search(ending))
