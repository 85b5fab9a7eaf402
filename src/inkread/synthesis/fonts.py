"""Samples fonts by weight, and renders and caches their glyphs."""

import random
import sys
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from inkread.core.arrays import Array
from inkread.core.characters import is_hanzi
from inkread.core.errors import InputError
from inkread.synthesis import font_files, foreign
from inkread.synthesis.font_files import Font

EM = 36  # px: the size at which lines are set
DOTLESS_I = "ı"  # drawn after f to imitate the ligature fi
OTHER_GLYPHS = {  # these are drawn at times, but keep the label
    "□": "☐◻", "✓": "✔", "✗": "✘", "·": "・", "-": "−", "+": "＋", "[": "［", "]": "］", "μ": "µ",
    "Ω": "\u2126", "Δ": "∆", "■": "◼", "▶": "►",
    **{chr(ord("①") + k): chr(ord("❶") + k) + chr(ord("➀") + k) for k in range(10)},
}  # fmt: skip
SINGLE_STOREY = {"a": "ɑ", "g": "ɡ"}  # as schoolbooks print pinyin
KIND_WEIGHTS = {  # in print, and in scenes
    "sans": (1, 1.5),
    "serif": (1.3, 0.7),
    "fangsong": (1.5, 0.3),
    "kai": (0.8, 0.7),
    "mono": (0.6, 0.2),
    "round": (0.2, 1),
    "pixel": (0.25, 0.15),
    "hand": (0.06, 0.4),
    "display": (0.03, 1),
    "wild": (0, 0.25),
    "segment": (0, 0),  # only for meters
}
PICKS = 5  # tries at a font that has all the characters of a text
MAX_FAMILY_SIZE = 6  # fonts of one kind and first word of the name weigh at most this many


class GlyphBitmap(NamedTuple):
    bitmap: Array
    left: int  # offset from the pen position on the baseline
    top: int
    advance: float


class Fonts:
    def __init__(self, alphabet: str, paths: Sequence[Path], assets: Path | None) -> None:
        variants = "".join((OTHER_GLYPHS | SINGLE_STOREY).values()) + DOTLESS_I
        characters = "".join(dict.fromkeys(alphabet + variants + foreign.LETTERS))
        self.are_chosen = bool(paths and not assets)  # the user wants these, and nothing else
        self._columns = {character: column for column, character in enumerate(characters)}
        self._fonts, self._weights = _gather(characters, paths, assets)
        self._covers = np.array([font.covers for font in self._fonts]).reshape(-1, len(characters))
        covered = np.asarray(self._covers.any(0))
        self.drawable = "".join(c for c in characters if covered[self._columns[c]] and c.strip())
        if set(self.drawable).isdisjoint(alphabet):
            where = ", ".join(map(str, [*paths, *filter(None, [assets])])) or "the system's fonts"
            raise InputError(f"{where}: no font has any character of the alphabet")
        self._fallbacks = sorted(
            self._fonts, key=lambda font: (font.caps_only, font.kind != "sans", -font.covers.sum())
        )
        self.plainest = self._fallbacks[0]
        self._kinds: dict[tuple[str, str], list[Font]] = {}
        for font in self._fonts:
            self._kinds.setdefault((font.script, font.kind), []).append(font)
        self._cumulative = {
            (script, scene): self._cumulative_weights(script, scene)
            for script in ("cjk", "latin")
            for scene in (False, True)
        }

    def pick(self, script: str, scene: bool, text: str = "") -> Font:
        """Prefers a font that has the hanzi of `text`."""
        weights = self._cumulative[script, scene]
        return self._suited(
            lambda: self._fonts[bisect(weights, random.random() * weights[-1])], text
        )

    def of_kind(self, script: str, kind: str) -> list[Font]:
        return self._kinds.get((script, kind), [])

    def handwriting(self, script: str, text: str = "") -> Font:
        """A font of the kind `hand`, or any other where there is none."""
        hands = self.of_kind(script, "hand")
        for _ in range(PICKS):
            font = self._suited(partial(random.choice, hands), text) if hands else None
            if not (font := font or self.pick(script, False, text)).caps_only:
                return font
        return self.plainest

    def _suited(self, choose: Callable[[], Font], text: str) -> Font:
        columns = [self._columns[c] for c in text[:16] if is_hanzi(c)]
        for _ in range(PICKS):
            font = choose()
            if not columns or font.covers[columns].all():
                break
        return font

    def covering(self, letters: Sequence[str]) -> Font | None:
        """Any font that has all of `letters`."""
        able = np.flatnonzero(self._covers[:, [self._columns[c] for c in letters]].all(1))
        if not len(able):
            return None
        weights = (self._weights[able, 1] + 1e-9).cumsum()
        return self._fonts[int(able[weights.searchsorted(random.random() * weights[-1])])]

    def has(self, font: Font, character: str) -> bool:
        return bool(font.covers[self._columns[character]])

    def glyph(self, font: Font, em: int, character: str, grey: bool = True) -> GlyphBitmap | None:
        """Rendered with `font` or, if it lacks the glyph, with the first fallback that has it."""
        return (_small_glyph if em <= EM else _large_glyph)(self, font, em, character, grey)

    def _draw(self, font: Font, em: int, character: str, grey: bool) -> GlyphBitmap | None:
        column = self._columns[character]
        able = (each for each in chain([font], self._fallbacks) if each.covers[column])
        return next(filter(None, (_render(each, em, character, grey) for each in able)), None)

    def _cumulative_weights(self, script: str, scene: bool) -> list[float]:
        scripts = np.array([font.script for font in self._fonts])
        weights = self._weights[:, int(scene)]
        choices = weights * (scripts == script), weights * (scripts != "other"), weights + 1
        running: list[float] = next(each for each in choices if each.any()).cumsum().tolist()
        return running


def _gather(
    characters: str, paths: Sequence[Path], assets: Path | None
) -> tuple[list[Font], Array]:
    """The fonts, and the weights (n, 2) of each in print and in scenes."""
    if assets:
        defaults = font_files.listed_fonts(assets, characters)
    else:
        defaults = [] if paths else font_files.system_fonts(characters)
    families = [(font.family.partition(" ")[0], font.script, font.kind) for font in defaults]
    sizes = Counter(families)
    weights = [
        np.multiply(
            KIND_WEIGHTS.get(font.kind, (0.3, 0.3)), min(MAX_FAMILY_SIZE / sizes[family], 1)
        )
        for font, family in zip(defaults, families, strict=True)
    ]
    given = font_files.given_fonts(paths, characters)  # the user chose them, so equal weights
    return defaults + given, np.array(weights + [np.ones(2)] * len(given))


# Windows keeps a file open for each face, and allows 512.
_face = lru_cache(400 if sys.platform == "win32" else 4000)(font_files.open_face)
_small_glyph, _large_glyph = (lru_cache(size)(Fonts._draw) for size in (250_000, 4000))


def _render(font: Font, em: int, character: str, grey: bool = True) -> GlyphBitmap | None:
    try:
        face = _face(font.path, font.face, em)
        pixels, (left, top) = face.getmask2(character, "L" if grey else "1", anchor="ls")
        advance = face.getlength(character)
    except OSError:  # a broken outline or hinting program
        return None
    if not 0 < min(pixels.size) <= max(pixels.size) <= 3 * em:
        return None
    image = Image.new("L", pixels.size)
    image.im.paste(pixels, (0, 0, *pixels.size))  # private, but 2.5 times as fast as ImageDraw
    bitmap = np.asarray(image)
    x, y, width, height = cv2.boundingRect(bitmap)
    if not width:
        return None
    return GlyphBitmap(bitmap[y : y + height, x : x + width].copy(), left + x, top + y, advance)
