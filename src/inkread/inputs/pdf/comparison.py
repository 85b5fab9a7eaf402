"""Compares what a PDF says with what the recognizer reads in the same place."""

import unicodedata
from functools import cache

from rapidfuzz.distance import LCSseq

from inkread.core.characters import is_hanzi, is_wide
from inkread.core.transcript import Transcript

ALIKE = 0.55
BEYOND_DOUBT = 0.985  # legibility; scripts that the recognizer does not know can look like its own
_LOOK_ALIKES = (
    "l1i|!/j",
    "o0°○〇●•·∙◦",
    "x×✗χ",
    "-–—−_一~",
    "'’‘′`\"“”″",
    ".,。、",
    ":;",
    "*∗★",
    "uμυ",
    "vν√✓",
)
_FIRST_ALIKE = {each: group[0] for group in _LOOK_ALIKES for each in group}


def folded(text: str) -> str:
    """Without the differences of case, width and spacing, and without leaders."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace(".", "").split())


@cache
def shape(character: str) -> str:
    """The same for characters that look alike, whatever their case, width and accents."""
    bare = unicodedata.normalize("NFKD", character)[:1].casefold()[:1]
    return _FIRST_ALIKE.get(bare, bare)


def is_foreign(text: str) -> bool:
    """Whether it has writing in one script other than ours, as opposed to a jumble of several."""
    others = [each for each in text if each.isalpha() and each > "\u024f" and not is_hanzi(each)]
    scripts = {
        "KANA" if "ぁ" <= each <= "ヿ" else unicodedata.name(each, "")[:4] for each in others
    }
    return len(scripts) == 1 and len(others) >= min(len(text) / 4, 3)


def refutes_foreign(reading: Transcript, said: str) -> bool:
    """Whether the ink is plainly other text than `said`, which is folded and in another script."""
    seen = folded(reading.text)
    if LCSseq.similarity(said, seen) >= ALIKE * len(seen):  # it reads what it knows of the line
        return False
    least = 4 if any(map(is_wide, seen)) else 8
    return len(seen) >= least and reading.legibility >= BEYOND_DOUBT
