"""Simulates handwriting, from strokes or from fonts."""

import random
from dataclasses import replace
from random import gauss, uniform

import cv2
import numpy as np

from inkread.core.characters import is_hanzi, is_wide
from inkread.synthesis import strokes
from inkread.synthesis.fonts import EM, GlyphBitmap
from inkread.synthesis.glyph_forms import scaled
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources
from inkread.synthesis.typesetting import TypesetLine

FROM_STROKES = 0.5  # the share of hands, where there are also handwriting fonts


class Hand:
    """One random writer. Called with a character, it writes it, never twice in the same way."""

    def __init__(self, resources: Resources, text: str) -> None:
        self._fonts, self._strokes = resources.fonts, resources.strokes
        self._main = self._fonts.handwriting("cjk", text)
        chinese = any(map(is_wide, text))
        self._latin = self._fonts.handwriting("cjk" if chinese and chance(0.5) else "latin")
        self._penned = self._main.kind != "hand" or chance(FROM_STROKES)
        self._haste, self._pen = random.random(), random.triangular(0.8, 3.2, 1.3)
        self._across, self._unrest = uniform(0.75, 1.1), uniform(0.02, 0.1)

    def __call__(self, character: str) -> GlyphBitmap | None:
        forms = self._strokes.get(character)
        if forms and (self._penned or not self._fonts.has(self._main, character)):
            glyph = strokes.write(random.choice(forms), self._haste, self._pen)
        else:
            font = self._main if is_wide(character) else self._latin
            glyph = self._fonts.glyph(font, EM, character)
        if glyph is None:
            return None
        if not is_hanzi(character):  # letters may be joined, so they stay near their places
            size = 1 + gauss(0, self._unrest * 0.7)
            return scaled(glyph, size, size, gauss(0, self._unrest * EM / 5))
        down = 1 + min(gauss(0, self._unrest), 0.2)
        across = self._across * down * uniform(0.9, 1.1)
        glyph = scaled(glyph, across, down, gauss(0, self._unrest * EM / 2))
        advance = glyph.bitmap.shape[1] + EM * uniform(0, 0.14)
        return glyph._replace(left=0, advance=max(advance, EM / 2))


def unsteady(ink: TypesetLine) -> TypesetLine:
    """Slants and warps a line, and changes the weight of its strokes."""
    height, width = ink.mask.shape
    left, top, right, bottom = ink.box
    cell, slant = ink.em * uniform(0.3, 0.7), gauss(0.04, 0.12) * (not ink.sideways)
    y, x = np.indices((int(height / cell) + 2, int(width / cell) + 2), np.float32)
    drift = np.random.normal(0, cell * uniform(0.02, 0.085), (*x.shape, 2))
    drift[..., 0] += slant * ((y + 0.5) * height / len(y) - (top + bottom) / 2)
    shifts = cv2.resize(drift.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    mask = cv2.remap(ink.mask, shifts, None, flags)
    if chance(0.3):
        soft = cv2.blur(mask, (3, 3))
        darkest = max(int(soft.max()), 1)
        faintest = uniform(0, 0.4) * darkest * (darkest == 255)
        gain = 255 / (darkest - faintest) * uniform(1, 1.5)
        mask = cv2.addWeighted(soft, gain, soft, 0, -faintest * gain)
    lean = abs(slant) * (bottom - top) / 3
    return replace(ink, mask=mask, box=(max(left - lean, 0), top, right + lean, bottom))
