"""The fonts, text and backgrounds from which lines and pages are rendered."""

from collections.abc import Sequence
from pathlib import Path

from inkread.core.errors import InputError
from inkread.synthesis import foreign, strokes
from inkread.synthesis.backgrounds import Backgrounds
from inkread.synthesis.corpus_texts import CorpusSampler
from inkread.synthesis.fonts import Fonts
from inkread.synthesis.texts import TextSampler, UserTextSampler


class Resources:
    """Fonts, text and backgrounds for labels in `alphabet`. Immutable and picklable.

    The defaults are the system's fonts, the built-in text and procedural textures. `assets`
    replaces all three. `fonts` and `backgrounds` replace the defaults but add to `assets`; `texts`
    replaces both. `drawable` is the part of the alphabet that some font has, without the space.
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
        self.texts: TextSampler
        if texts:
            self.texts = UserTextSampler(self.drawable, texts)
        else:
            unread = foreign.unread(alphabet, self.fonts.drawable)
            self.texts = CorpusSampler(self.drawable, unread, assets / "corpus" if assets else None)
        self.strokes = strokes.load(sorted(assets.glob("strokes*.json.xz")) if assets else [])
        in_assets = [assets / "backgrounds"] if assets else []
        self.backgrounds = Backgrounds([*backgrounds, *in_assets])
