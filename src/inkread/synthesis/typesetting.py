"""Typesets one line of text, glyph by glyph, into an ink mask. Used for lines and pages."""

import random
import re
from dataclasses import dataclass
from random import uniform

import numpy as np
from PIL import Image

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.synthesis.font_files import Font
from inkread.synthesis.fonts import DOTLESS_I, GlyphBitmap
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources
from inkread.synthesis.texts import LEADER, ROW_OF_DOTS

BASELINE, MASK_HEIGHT = 2, 3  # in ems from the top of a mask; the pen starts one em in
KERNED = re.compile(r"[TVWY][Aacegorsuy.,-]|[AL][TVWYvwy’]|[FP][A.,]|[rvwy][.,]|’[sd]")
SET_LIKE_HANZI = "“”‘’—…·"
HALF_EM_PUNCTUATION = "，。、；：）》"
SET_IN_CORNER = "，。、"  # in a column these may stand at the upper right, not in the middle
MINUS = re.compile(r"(?<![\w-])-(?=\d)")

InkBox = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass
class TextStyle:
    main: Font  # for hanzi
    latin: Font
    em: int  # px
    tracking: float = 0.0  # this and the next three in ems
    space: float = 0.3
    indent: float = 0.0  # after a bullet, besides the space
    y_jitter: float = 0.0
    foreign_font: Font | None = None  # for letters that are drawn without a label
    kerned: bool = False
    column: bool = False  # vertical text, returned rotated counter-clockwise
    upright_latin: bool = False  # in a column
    glyph_jitter: bool = False  # each glyph has its own size and tilt
    initial: bool = False  # the first glyph is larger
    tight_punctuation: bool = False  # narrow punctuation; in a column, placed in the corner
    true_minus: bool = False  # drawn as an en dash, which more fonts have; labelled "-"
    mixed_fonts: bool = False  # words change font, as for emphasis or code
    whole_words: bool = True


@dataclass
class TypesetLine:
    mask: Array
    text: str
    centres: Array  # x of each character
    box: InkBox
    em: int
    sideways: bool = False

    def box_at_least(self, above: float, below: float) -> InkBox:
        """The box, grown to reach this many ems from the baseline."""
        left, top, right, bottom = self.box
        highest, lowest = (BASELINE - above) * self.em, (BASELINE + below) * self.em
        return left, min(top, highest), right, max(bottom, lowest)


def typeset(resources: Resources, text: str, style: TextStyle, ems: float) -> TypesetLine | None:
    """As much of `text` as fits in `ems`, and one glyph at least. None if nothing can be drawn."""
    if "." in resources.texts.known:
        text = ROW_OF_DOTS.sub(LEADER, text)
    if style.latin.caps_only:
        text = resources.texts.upper(text)
    return _Typesetter(resources, text.strip(" "), style, ems).compose()


class _Typesetter:
    def __init__(self, resources: Resources, text: str, style: TextStyle, ems: float) -> None:
        self.fonts, self.unread = resources.fonts, resources.texts.unread
        self.labels_spaces = " " in resources.alphabet
        self.text, self.style, self.em, self.latin = text, style, style.em, style.latin
        self.chinese = any(is_wide(c) and c not in self.unread for c in text)
        self.pen, self.limit = float(style.em), (ems + 1) * style.em
        self.placed: list[tuple[Array, int, int]] = []
        self.label: list[str] = []
        self.centres: list[float] = []
        self.last_gap = 0, 0  # how many glyphs and characters came before the last space

    def compose(self) -> TypesetLine | None:
        for index, character in enumerate(self.text):
            if character == " ":
                self._space(index)
            elif not (
                self._leader(index) if character == LEADER else self._glyph(index, character)
            ):
                break
        return self._ink() if self.placed else None

    def _add_to_label(self, character: str, centre: float) -> None:
        if character != " " or (self.labels_spaces and self.label and self.label[-1] != " "):
            self.label.append(character)
            self.centres.append(centre)

    def _space(self, index: int) -> None:
        if not self.placed or self.last_gap[0] == len(self.placed):
            return
        self.last_gap = len(self.placed), len(self.label)
        before, space = self.text[index - 1], self.style.space * self.em
        self._add_to_label(" ", self.pen + space / 2)
        between_hanzi = self.chinese and is_wide(before) and is_wide(self.text[index + 1])
        self.pen += space * (1.6 if between_hanzi else 1)
        if index == 1 and not before.isalnum():
            self.pen += self.em * self.style.indent
        if self.style.mixed_fonts and chance(0.3):
            other = self.fonts.pick("latin", scene=False)
            self.latin = self.latin if other.caps_only else other

    def _leader(self, index: int) -> bool:
        """A row of dots that leaves room for the rest of the text."""
        em = self.em
        room = self.limit - self.pen - (0.65 * (len(self.text) - index) + 1.3) * em
        dot = self.fonts.glyph(self.latin, em, ".")
        if room < 2 * em or dot is None:
            return False
        pitch = max(min(dot.advance, 0.6 * em) * random.choice([1, 1, 1.3, 2, 2.7]), 0.2 * em)
        pitch = min(pitch, max(room / 9, 0.2 * em))
        count = max(int(max(room, 2.6 * em) / pitch), 9)
        start = self.pen + em * random.choice([0, uniform(0, 0.5)])
        top = dot.top - (int(0.3 * em) if chance(0.2) else 0)
        for step in range(count):
            self._place(dot.bitmap, start + dot.left + step * pitch, top)
        end = start + count * pitch + em * random.choice([0, uniform(0, 0.8)])
        for mark, offset in zip(" ...", (0.1, 0.6, 1.2, 1.8), strict=True):
            self._add_to_label(mark, self.pen + offset * em)
        self._add_to_label(" ", end - 0.15 * em)
        self.pen, self.limit = end, max(self.limit, end + 3 * em)
        return True

    def _glyph(self, index: int, character: str) -> bool:
        """Set one character; False once the line is full."""
        style, read = self.style, character not in self.unread
        wide = is_wide(character)
        font = style.main if wide or character in SET_LIKE_HANZI else self.latin
        drawn = self._kern(index, font) if style.kerned and index and not wide else character
        if style.true_minus and MINUS.match(self.text, index) and "–" in self.fonts.drawable:
            drawn = "–"
        glyph = self.fonts.glyph(font if read else style.foreign_font or font, self.em, drawn)
        if glyph is None:
            return True
        if style.glyph_jitter or (style.initial and not self.placed):
            glyph = _jitter(glyph, self.em, style.glyph_jitter)
        if style.column and (wide or not read or (style.upright_latin and character.isalnum())):
            glyph = _on_its_side(
                glyph, self.em, style.tight_punctuation and character in SET_IN_CORNER
            )
        bitmap, left, top, advance = glyph
        if style.tight_punctuation and character in HALF_EM_PUNCTUATION and not style.column:
            advance = max(advance * 0.6, left + bitmap.shape[1] + 1)
        if self.placed and self.pen + advance > self.limit:
            self._drop_broken_word()
            return False
        if style.y_jitter:
            top += int(random.gauss(0, style.y_jitter * self.em))
        self._place(bitmap, self.pen + left, top)
        if read:
            self.label.append(character)
            self.centres.append(self.pen + left + bitmap.shape[1] / 2)
            tracking = style.tracking if wide or not self.chinese else min(style.tracking, 0.1)
            advance += tracking * self.em
        self.pen += advance
        return True

    def _kern(self, index: int, font: Font) -> str:
        """Move the pen back for a pair that needs it, and give the character to draw."""
        pair = self.text[index - 1 : index + 1]
        if font.kind in ("sans", "serif"):
            if KERNED.match(pair):
                self.pen -= self.em * uniform(0.02, 0.1)
            elif pair in ("fi", "fl", "ff") and chance(0.7):  # a ligature
                self.pen -= self.em * uniform(0.02, 0.06)
                if pair == "fi" and self.fonts.has(font, DOTLESS_I):
                    return DOTLESS_I
        return pair[1]

    def _drop_broken_word(self) -> None:
        glyphs, characters = self.last_gap
        late = glyphs and 2 * glyphs >= len(self.placed)
        if late and self.style.whole_words and not self.chinese and LEADER not in self.text:
            del self.placed[glyphs:], self.label[characters:]

    def _place(self, bitmap: Array, x: float, top: int) -> None:
        y, lowest = BASELINE * self.em + top, MASK_HEIGHT * self.em - len(bitmap)
        self.placed.append((bitmap, int(x) if x > 0 else 0, 0 if y < 0 else min(y, lowest)))

    def _ink(self) -> TypesetLine:
        _, xs, ys = zip(*self.placed, strict=True)
        right = max([x + bitmap.shape[1] for bitmap, x, _ in self.placed])
        bottom = max([y + len(bitmap) for bitmap, _, y in self.placed])
        mask = np.zeros((MASK_HEIGHT * self.em, right + self.em), np.uint8)
        inked = 0  # the mask is empty from here on
        for bitmap, x, y in self.placed:
            height, width = bitmap.shape
            if x >= inked:
                mask[y : y + height, x : x + width] = bitmap
            else:
                window = mask[y : y + height, x : x + width]
                np.maximum(window, bitmap, out=window)
            inked = max(inked, x + width)
        text = "".join(self.label).rstrip()
        sideways = self.style.column and any(map(is_wide, text))
        box = min(xs), min(ys), right, bottom
        return TypesetLine(mask, text, np.array(self.centres[: len(text)]), box, self.em, sideways)


def _jitter(glyph: GlyphBitmap, em: int, turn: bool) -> GlyphBitmap:
    """Tilts and resizes a glyph as in a logo or, without `turn`, enlarges it as an initial."""
    scale, angle = (uniform(0.82, 1.18), uniform(-14, 14)) if turn else (uniform(1.15, 1.4), 0)
    height, width = (max(round(side * scale), 1) for side in glyph.bitmap.shape)
    resized = Image.fromarray(glyph.bitmap).resize((width, height))
    moved = np.array(resized.rotate(angle, Image.Resampling.BILINEAR, expand=True))
    if max(moved.shape) > 2 * em:
        return glyph
    return GlyphBitmap(
        moved, round(glyph.left * scale), round(glyph.top * scale), glyph.advance * scale
    )


def _on_its_side(glyph: GlyphBitmap, em: int, cornered: bool) -> GlyphBitmap:
    bitmap = glyph.bitmap.T[::-1]
    if cornered:
        return GlyphBitmap(bitmap, em // 10, -int(0.78 * em), em)
    return GlyphBitmap(bitmap, (em - bitmap.shape[1]) // 2, -int(0.36 * em) - len(bitmap) // 2, em)
