"""Samples the text of synthetic lines, limited to what the alphabet and the fonts cover."""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from inkread.core.characters import is_wide
from inkread.core.errors import InputError
from inkread.synthesis import input_files
from inkread.synthesis.random_values import chance, letters

# A row of dots is drawn for LEADER and labelled " ... ". Its dots lie closer than CTC's frames, so
# a label with all of them crowds out the page number.
LEADER = "\t"
ROW_OF_DOTS = re.compile(r" ?(?:(?:[.·] ?){8,}|(?:… ?){4,})")
# Likewise, an underlined blank of any length is drawn for BLANK and labelled "_".
BLANK = "\v"
ROW_OF_UNDERSCORES = re.compile("_{3,}")
RAISED, LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "₀₁₂₃₄₅₆₇₈₉"
FULL_WIDTH, HALF_WIDTH = "，：；（）？！～￥", ",:;()?!~¥"
PLAIN_LETTERS = {  # for full-width letters and digits
    code: code - 0xFEE0
    for span in ((0xFF10, 0xFF1A), (0xFF21, 0xFF3B), (0xFF41, 0xFF5B))
    for code in range(*span)
}

TextUnit = Literal["line", "word", "cell", "amount", "meter", "note"]  # a note is handwritten
WHOLE_LINES = "line", "note"  # the other units are a single word or number


class TextSampler(ABC):
    """`characters` can be drawn and labelled; the `unread` ones are drawn without a label."""

    verbatim = False  # whether its case is to be kept

    def __init__(self, characters: str, unread: frozenset[str] = frozenset()) -> None:
        self.characters, self.unread = characters, unread
        self.known = frozenset(characters)
        self.has_wide = any(map(is_wide, characters))
        substitutions = {
            ord(c.swapcase()): ord(c) for c in characters if _has_other_case(c)
        } | PLAIN_LETTERS
        self._substitutions = {
            old: new for old, new in substitutions.items() if chr(old) not in self.known
        }
        allowed = characters + "".join(sorted(unread)) + " \n" + LEADER * ("." in self.known)
        self._unknown = re.compile(f"[^{re.escape(allowed)}]+")

    def fit(self, text: str) -> str:
        """Converts `text` to the case that the alphabet has, and drops what cannot be drawn."""
        return self._unknown.sub("", text.translate(self._substitutions))

    def upper(self, text: str) -> str:
        return "".join(c.upper() if c.upper() in self.known else c for c in text)

    @abstractmethod
    def sample(self, unit: TextUnit, ems: float, plain: bool = False) -> str:
        """Text at least about `ems` wide where its source allows; `plain` text is all labelled."""

    @abstractmethod
    def passage(self, chinese: bool, ems: int, terse: bool = False) -> str:
        """About `ems` of prose for a page or, if `terse`, of separate terms."""

    @abstractmethod
    def pattern(self, templates: Sequence[str]) -> str:
        """One of `templates` filled in, or other text of a similar length."""

    def containing(self, favoured: str, unit: TextUnit, ems: float) -> str:
        """A sample that has some of `favoured` near its start."""
        text = self.sample(unit, ems, plain=True)
        if len(favoured) > 8 and chance(0.4):  # a newly added script needs whole words
            count = 1 if unit != "line" else int(ems / 2) + 1
            gap = "" if is_wide(random.choice(favoured)) else " "
            return gap.join(letters(favoured, 2, 7) for _ in range(count))
        for _ in range(random.randint(1, 1 + int(ems / 6))):
            at = random.randint(0, min(len(text), int(ems)))
            text = text[:at] + letters(favoured, 1, 1 + chance(0.2)) + text[at:]
        return text


def _has_other_case(character: str) -> bool:
    return len(other := character.swapcase()) == 1 and other.swapcase() == character != other


class UserTextSampler(TextSampler):
    """Samples spans of the user's files. A span never crosses a line break."""

    verbatim = True

    def __init__(self, characters: str, paths: Sequence[Path]) -> None:
        super().__init__(characters)
        lines = (
            " ".join(line.split()) for line in self.fit(input_files.read_texts(paths)).split("\n")
        )
        self._text = "\n".join(filter(None, lines))
        if not self._text:
            names = ", ".join(map(str, paths))
            raise InputError(f"{names}: no text that the alphabet and the fonts allow")
        self.has_wide = any(map(is_wide, set(self._text)))

    def sample(self, unit: TextUnit, ems: float, plain: bool = False) -> str:
        return self._around(random.randrange(len(self._text)), unit, ems)

    def passage(self, chinese: bool, ems: int, terse: bool = False) -> str:
        text = self.sample("line", ems)
        if any(map(is_wide, text)):
            return text[:ems]
        return text[: 2 * ems] + text[2 * ems :].partition(" ")[0]

    def pattern(self, templates: Sequence[str]) -> str:
        return self.sample("word", 4)

    def containing(self, favoured: str, unit: TextUnit, ems: float) -> str:
        character, start = random.choice(favoured), random.randrange(len(self._text))
        at = self._text.find(character, start)
        at = at if at >= 0 else self._text.find(character)
        return self._around(at, unit, ems) if at >= 0 else super().containing(favoured, unit, ems)

    def _around(self, at: int, unit: TextUnit, ems: float) -> str:
        """A span from the start of the line if that is near `at`, else from a word's start."""
        reach = int(ems * 2.6) + 24
        before = self._text[max(at - reach, 0) : at].rpartition("\n")[2]
        after = self._text[at : at + reach].partition("\n")[0]
        whole = unit in WHOLE_LINES
        if not whole or (len(before + after) > 2 * ems and len(before) > ems / 2):
            before = before.rpartition(" ")[2]
            if len(before) > ems and any(map(is_wide, before)):  # Chinese has no spaces
                before = before[len(before) - random.randint(0, int(ems / 2)) :]
        text = (before + after).strip()
        return text if whole else text.partition(" ")[0]
