"""The fonts, text and backgrounds from which lines and pages are rendered."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from inkread.core.errors import InputError
from inkread.synthesis import foreign, strokes
from inkread.synthesis.backgrounds import Backgrounds
from inkread.synthesis.corpus_texts import MIX, NOTE_MIX, CorpusSampler
from inkread.synthesis.fonts import Fonts
from inkread.synthesis.random_values import scaled
from inkread.synthesis.texts import TextSampler, UserTextSampler

Medium = Literal["type", "hand", "dots", "segments"]
MEDIA: dict[Medium, float] = {"type": 77, "hand": 20, "dots": 2.4, "segments": 0.6}
MIX_KINDS = *MEDIA, *(MIX | NOTE_MIX)


class Resources:
    """Fonts, text and backgrounds for labels in `alphabet`. Immutable and picklable.

    The defaults are the system's fonts, the built-in text and procedural textures. `assets`
    replaces all three. `fonts` and `backgrounds` replace the defaults but add to `assets`; `texts`
    replaces both. `drawable` is the part of the alphabet that some font has, without the space.
    `mix` multiplies the weights of some of the `MIX_KINDS`.
    """

    def __init__(
        self,
        alphabet: str,
        *,
        fonts: Sequence[Path] = (),
        texts: Sequence[Path] = (),
        backgrounds: Sequence[Path] = (),
        assets: Path | None = None,
        mix: Mapping[str, float] | None = None,
    ) -> None:
        if not alphabet.strip():
            raise InputError("the alphabet has no character to draw")
        self.alphabet, self.media = alphabet, scaled(MEDIA, mix or {})
        self.fonts = Fonts(alphabet, fonts, assets)
        wanted = frozenset(alphabet)
        self.drawable = "".join(c for c in self.fonts.drawable if c in wanted)
        self.texts: TextSampler
        if texts:
            self.texts = UserTextSampler(self.drawable, texts)
        else:
            unread = foreign.unread(alphabet, self.fonts.drawable)
            corpus = assets / "corpus" if assets else None
            self.texts = CorpusSampler(self.drawable, unread, corpus, mix or {})
        self.strokes = strokes.load(sorted(assets.glob("strokes*.json.xz")) if assets else [])
        in_assets = [assets / "backgrounds"] if assets else []
        self.backgrounds = Backgrounds([*backgrounds, *in_assets])
