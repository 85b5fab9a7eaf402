"""Compares what a PDF says with what the recognizer reads in the same place."""

import unicodedata
from functools import cache

from rapidfuzz.distance import LCSseq

from inkread.core.characters import is_hanzi, is_wide
from inkread.core.transcript import Transcript

ALIKE = 0.55
BEYOND_DOUBT = 0.985  # high, because an unknown script can look like a known one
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
    """The text without differences of case, width and spacing, and without dots."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace(".", "").split())


@cache
def shape(character: str) -> str:
    """Maps characters that look alike to one, ignoring case, width and accents."""
    bare = unicodedata.normalize("NFKD", character)[:1].casefold()[:1]
    return _FIRST_ALIKE.get(bare, bare)


def is_foreign(text: str) -> bool:
    """Whether the text is in one script that we read badly or not at all. A mix is garbage."""
    others = [each for each in text if each.isalpha() and each > "\u024f" and not is_hanzi(each)]
    scripts = {
        "KANA" if "ぁ" <= each <= "ヿ" else unicodedata.name(each, "")[:4] for each in others
    }
    return len(scripts) == 1 and len(others) >= min(len(text) / 4, 3)


def refutes_foreign(reading: Transcript, said: str) -> bool:
    """Whether `reading` clearly contradicts `said`, a folded text in a script we cannot read."""
    seen = folded(reading.text)
    if LCSseq.similarity(said, seen) >= ALIKE * len(seen):  # only the known characters were read
        return False
    least = 4 if any(map(is_wide, seen)) else 8
    return len(seen) >= least and reading.legibility >= BEYOND_DOUBT
