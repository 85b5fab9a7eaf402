"""Limits readings to the characters that the user allows."""

import re
import unicodedata

from inkread.core.characters import UNREAD
from inkread.core.errors import ModelError
from inkread.core.transcript import Transcript
from inkread.recognition.beam import Hypotheses

UNWANTED = 0.01  # factor on the odds of a character that is not allowed
LOOK_ALIKES = "0Oo", "1Il|", "-–—", "'’‘", '"”“'
RUN = re.compile(r"[^\W_]+|.")


class AllowList:
    """Other characters are left out, never forced into the nearest allowed one."""

    def __init__(self, characters: str, alphabet: str) -> None:
        wanted = set("".join(unicodedata.normalize("NFC", characters).split()))
        self._allowed = wanted | {" "}
        self._twins, self._look_alikes = {}, {}
        by_form = {_form(character): character for character in sorted(wanted)}
        for character in set(alphabet) - self._allowed:
            if twin := by_form.get(_form(character)):
                self._twins[character] = twin
            alike = (c for group in LOOK_ALIKES if character in group for c in group)
            if look_alike := next((each for each in alike if each in wanted), None):
                self._look_alikes[character] = look_alike
        readable = {UNREAD, *alphabet, *self._twins.values(), *self._look_alikes.values()}
        if not wanted:
            raise ValueError("allow needs at least one character besides the space")
        if unknown := "".join(sorted(wanted - readable)):
            raise ModelError(f"the model cannot read these allowed characters: {unknown}")

    def candidates(self, readings: Hypotheses) -> Hypotheses:
        return readings

    def extension_factor(self, before: str, addition: str) -> float:
        """Once a word has a letter that is not allowed, its others are left to be letters too."""
        factor = 1.0
        for previous, character in zip(before[-1] + addition, addition, strict=False):
            if self._is_alien(character) and not (self._is_alien(previous) and previous.isalpha()):
                factor *= UNWANTED
        return factor

    def line_factor(self, text: str) -> float:
        return 1.0

    def applied(self, transcript: Transcript) -> Transcript:
        """What is left out leaves a space, so that 12.5 never becomes 125.

        So does the mark of an unread run, whose line keeps its lowered confidence. A line of which
        nothing was read keeps its mark, since no confidence would be left to show the loss.
        """
        if transcript.text == UNREAD:
            return transcript
        alone = len(transcript.text) == 1
        spelled = RUN.sub(lambda run: self._spelled(run[0], alone), transcript.text)
        return transcript.rewritten(spelled).tidied()

    def _is_alien(self, character: str) -> bool:
        return character not in self._allowed and character not in self._twins

    def _spelled(self, run: str, alone: bool) -> str:
        """An O among digits is a zero, but one in a word is not."""
        aliens = list(filter(self._is_alien, run))
        mends = self._twins
        if self._look_alikes.keys() >= set(aliens) and (
            alone or len(aliens) < len(run) or not run.isalnum()
        ):
            mends = self._look_alikes | self._twins
        return "".join(c if c in self._allowed else mends.get(c, " ") for c in run)


def _form(character: str) -> str:
    """The same for both cases and both widths."""
    return unicodedata.normalize("NFKC", character).casefold()
