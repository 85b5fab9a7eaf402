"""What lines and pages are made from."""

from collections.abc import Sequence
from pathlib import Path

from inkread.core.errors import InputError
from inkread.synthesis import foreign
from inkread.synthesis.backgrounds import Backgrounds
from inkread.synthesis.corpus_texts import StockTexts
from inkread.synthesis.fonts import Fonts
from inkread.synthesis.texts import OwnTexts, Texts


class Resources:
    """Fonts, text and backgrounds for labels in `alphabet`. Never changes, and can be pickled.

    By default they are the system's fonts, the built-in text and made-up textures. `assets` stands
    in for all three. `fonts` and `backgrounds` replace the defaults but add to `assets`; `texts`
    replaces both. `drawable` is the part of the alphabet that some font has, less the space.
    """

    def __init__(
        self,
        alphabet: str,
        *,
        fonts: Sequence[Path] = (),
        texts: Sequence[Path] = (),
        backgrounds: Sequence[Path] = (),
        assets: Path | None = None,
    ) -> None:
        if not alphabet.strip():
            raise InputError("the alphabet has no character to draw")
        self.alphabet = alphabet
        self.fonts = Fonts(alphabet, fonts, assets)
        wanted = frozenset(alphabet)
        self.drawable = "".join(c for c in self.fonts.drawable if c in wanted)
        self.texts: Texts
        if texts:
            self.texts = OwnTexts(self.drawable, texts)
        else:
            unread = foreign.unread(alphabet, self.fonts.drawable)
            self.texts = StockTexts(self.drawable, unread, assets / "corpus" if assets else None)
        self.backgrounds = Backgrounds(
            [*backgrounds, *([assets / "backgrounds"] if assets else [])]
        )
