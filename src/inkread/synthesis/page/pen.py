"""A text style for pages. It renders rows and columns as masks of their label boxes' size."""

from dataclasses import dataclass
from random import randint, uniform
from typing import NamedTuple

import cv2

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.synthesis.font_files import Font
from inkread.synthesis.page.colours import Channels
from inkread.synthesis.random_values import chance, log_uniform
from inkread.synthesis.resources import Resources
from inkread.synthesis.templates import NUMBERS
from inkread.synthesis.typesetting import BASELINE, InkBox, TextStyle, typeset

EMS = (12, 16, 20, 36, 72, 144)  # glyphs are drawn at few sizes, so that most are in the cache
ASCENT = 0.85  # ems from the top of a row to its baseline
WIDEST_SPACE = 0.75  # ems; a wider gap would look like two separate lines


class TextRow(NamedTuple):
    mask: Array
    text: str
    drop: float  # px from the top of the row to the top of the mask


@dataclass
class Pen:
    resources: Resources
    size: float  # px to the em
    chinese: bool  # whether it prefers Chinese text
    hanzi_font: Font
    latin_font: Font
    stretch: float
    tracking: float  # this and the next in ems
    space: float
    caps: bool
    colour: Channels = (0, 0, 0)

    @classmethod
    def pick(cls, resources: Resources, size: float, chinese: bool, fancy: bool = False) -> "Pen":
        chinese = chinese and resources.texts.has_wide
        hanzi = resources.fonts.pick("cjk", fancy)
        latin = hanzi if chinese or chance(0.15) else resources.fonts.pick("latin", fancy)
        stretch = log_uniform(0.7, 1.25) if chance(0.25) else 1.0
        tracking, space = uniform(0.05, 0.3) * chance(0.1), uniform(0.22, 0.62)
        return cls(resources, size, chinese, hanzi, latin, stretch, tracking, space, chance(0.12))

    def prose(self, ems: float) -> str:
        return self.resources.texts.passage(self.chinese, max(int(ems), 1))

    def phrase(self, longest: int = 6, numbers: float = 0.0) -> str:
        """Terms of up to `longest` ems or, with the probability `numbers`, a number."""
        if chance(numbers):
            return self.resources.texts.pattern(NUMBERS)
        return self.resources.texts.passage(self.chinese, randint(1, max(1, longest)), terse=True)

    def row(self, text: str, width: float) -> TextRow | None:
        """As much of `text` as fits in `width` px. None if that is only punctuation."""
        texts, wide = self.resources.texts, any(map(is_wide, text))
        text = texts.upper(text) if self.caps and not texts.verbatim else text
        space = min(self.space + self.tracking, WIDEST_SPACE / (1.6 if wide else 1))
        main = self.hanzi_font if wide else self.latin_font
        style = TextStyle(main, self.latin_font, self._em, self.tracking, space)
        style.kerned = not self.tracking
        ems = (width - 2 * self._pad - 1) / (self.size * self.stretch)
        ink = typeset(self.resources, text, style, ems) if ems > 0 else None
        if ink is None or not self._legible(ink.text):
            return None
        box = ink.box_at_least(0.7, 0)
        mask = self._finish(ink.mask, box, self.stretch)
        if mask.shape[1] > width + 0.2 * self.size:  # an italic may lean out a little
            return None
        return TextRow(
            mask, ink.text, (box[1] / ink.em - BASELINE + ASCENT) * self.size - self._pad
        )

    def column(self, text: str, height: float) -> TextRow | None:
        """Two or more upright characters, turned counter-clockwise into a row."""
        style = TextStyle(
            self.hanzi_font, self.hanzi_font, self._em, self.tracking + 0.02, column=True
        )
        ems = (height - 2 * self._pad) / self.size
        ink = typeset(self.resources, "".join(filter(is_wide, text)), style, ems)
        if ink is None or sum(map(str.isalnum, ink.text)) < 2:
            return None
        return TextRow(self._finish(ink.mask, ink.box_at_least(0.65, 0), 1.0), ink.text, 0)

    @property
    def _em(self) -> int:
        return next((em for em in EMS if em >= self.size), EMS[-1])

    @property
    def _pad(self) -> int:
        return max(1, round(0.06 * self.size))

    def _legible(self, text: str) -> bool:
        return any(map(str.isalnum, text)) or not any(map(str.isalnum, self.resources.drawable))

    def _finish(self, mask: Array, box: InkBox, stretch: float) -> Array:
        left, top, right, bottom = map(round, box)
        scale, pad = self.size / self._em, self._pad
        size = (
            max(round((right - left) * scale * stretch), 1),
            max(round((bottom - top) * scale), 1),
        )
        resized = cv2.resize(mask[top:bottom, left:right], size)
        return cv2.copyMakeBorder(resized, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
