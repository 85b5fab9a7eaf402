"""Limits the output to the characters that the user allows."""

import re
import unicodedata

from inkread.core.characters import UNREAD
from inkread.core.errors import ModelError
from inkread.core.transcript import Transcript
from inkread.recognition.beam import Prior

UNWANTED = 0.01  # factor on the odds of a character that is not allowed
LOOK_ALIKES = "0Oo", "1Il|", "-–—", "'’‘", '"”“'
RUN = re.compile(r"[^\W_]+|.")


class AllowList(Prior):
    """A `Prior` and a filter. Other characters are dropped, not forced to the nearest allowed."""

    def __init__(self, characters: str, alphabet: str) -> None:
        wanted = set("".join(unicodedata.normalize("NFC", characters).split()))
        self._allowed = wanted | {" "}
        self._variants, self._look_alikes = {}, {}
        by_form = {_form(character): character for character in sorted(wanted)}
        for character in set(alphabet) - self._allowed:
            if variant := by_form.get(_form(character)):
                self._variants[character] = variant
            alike = (c for group in LOOK_ALIKES if character in group for c in group)
            if look_alike := next((each for each in alike if each in wanted), None):
                self._look_alikes[character] = look_alike
        readable = {UNREAD, *alphabet, *self._variants.values(), *self._look_alikes.values()}
        if not wanted:
            raise ValueError("allow needs at least one character besides the space")
        if unknown := "".join(sorted(wanted - readable)):
            cause = f"the model cannot read these allowed characters: {unknown}"
            raise ModelError(cause, "unknown_characters", characters=unknown)

    def extension_factor(self, before: str, addition: str) -> float:
        """Penalizes a run of excluded letters only once, so that a word does not become digits."""
        factor = 1.0
        for previous, character in zip(before[-1] + addition, addition, strict=False):
            in_run = previous.isalpha() and self._is_excluded(previous)
            if self._is_excluded(character) and not in_run:
                factor *= UNWANTED
        return factor

    def applied(self, transcript: Transcript) -> Transcript:
        """Replaces each excluded character by a space, so that 12.5 never becomes 125.

        The unread mark is replaced too, and its line keeps the lowered confidence. A line that is
        only a mark stays, because otherwise nothing would show that text was lost.
        """
        if transcript.text == UNREAD:
            return transcript
        alone = len(transcript.text) == 1
        text = RUN.sub(lambda run: self._substituted(run[0], alone), transcript.text)
        return transcript.rewritten(text).tidied()

    def _is_excluded(self, character: str) -> bool:
        return character not in self._allowed and character not in self._variants

    def _substituted(self, run: str, alone: bool) -> str:
        """Substitutes allowed characters. An O becomes a zero among digits, not in a word."""
        excluded = list(filter(self._is_excluded, run))
        substitutes = self._variants
        if self._look_alikes.keys() >= set(excluded) and (
            alone or len(excluded) < len(run) or not run.isalnum()
        ):
            substitutes = self._look_alikes | self._variants
        return "".join(c if c in self._allowed else substitutes.get(c, " ") for c in run)


def _form(character: str) -> str:
    """A key that ignores case, and full or half width."""
    return unicodedata.normalize("NFKC", character).casefold()
