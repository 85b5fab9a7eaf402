"""Typesets one line of text, glyph by glyph, into an ink mask. Used for lines and pages."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import uniform

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.synthesis import glyph_forms
from inkread.synthesis.drawn_glyphs import BOXES, check_box
from inkread.synthesis.font_files import Font
from inkread.synthesis.fonts import DOTLESS_I, EM, OTHER_GLYPHS, SINGLE_STOREY, GlyphBitmap
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources
from inkread.synthesis.texts import BLANK, LEADER, LOWERED, RAISED, ROW_OF_DOTS, ROW_OF_UNDERSCORES

BASELINE, MASK_HEIGHT = 2, 3  # in ems from the top of a mask; the pen starts one em in
KERNED = re.compile(r"[TVWY][Aacegorsuy.,-]|[AL][TVWYvwy’]|[FP][A.,]|[rvwy][.,]|’[sd]")
SET_LIKE_HANZI = "“”‘’—…·"
HALF_EM_PUNCTUATION = "，。、；：）》"
SET_IN_CORNER = "，。、"  # in a column these may stand at the upper right, not in the middle
TURNED_IN_COLUMN = "（）《》〈〉【】「」『』〔〕〖〗～ー"  # so they look as they do in a row
REFERENCE = re.compile(r"(?<=\S)(\[\d{1,3}([,-]\d+)?\]|[*†①-⑨](?!\w))|(?<=\d)(st|nd|rd|th)\b")
LEVEL = dict(zip(RAISED + LOWERED, "0123456789+-0123456789", strict=True))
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
    script_size: float = 0.0  # of raised and lowered text; with 0, the font's own glyphs are used
    drawn: Callable[[str], GlyphBitmap | None] | None = None  # is asked before the fonts
    printed: int = 0  # the characters before `drawn` takes over, as in a filled-in form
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
    grey: bool = True  # otherwise pixels are on or off, as in a bitmap font
    half_width: bool = False  # ASCII is set in cells of half an em
    centred_punctuation: bool = False  # as in Taiwan
    single_storey: bool = False
    other_glyphs: bool = False  # symbols take other forms and fonts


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
    text = ROW_OF_UNDERSCORES.sub(BLANK, text)
    if style.latin.caps_only:
        text = resources.texts.upper(text)
    return _Typesetter(resources, text.strip(" "), style, ems).compose()


class _Typesetter:
    def __init__(self, resources: Resources, text: str, style: TextStyle, ems: float) -> None:
        self.fonts, self.unread = resources.fonts, resources.texts.unread
        self.known = resources.texts.known
        self.labels_spaces = " " in resources.alphabet
        self.text, self.style, self.em, self.latin = text, style, style.em, style.latin
        self.chinese = any(is_wide(c) and c not in self.unread for c in text)
        self.pen, self.limit = float(style.em), (ems + 1) * style.em
        self.placed: list[tuple[Array, int, int]] = []
        self.label: list[str] = []
        self.centres: list[float] = []
        references = REFERENCE.finditer(text) if style.script_size else ()
        self.raised = {index for each in references for index in range(*each.span())}
        self.blank_end = -1  # the length of the label after the last blank
        self.last_gap = 0, 0  # how many glyphs and characters came before the last space

    def compose(self) -> TypesetLine | None:
        for index, character in enumerate(self.text):
            if character == " ":
                self._space(index)
            elif character == BLANK:
                self._blank()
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

    def _blank(self) -> None:
        """It is labelled only between text: at an end of a crop it may be any rule."""
        em = self.em
        length = min(em * uniform(1.7, 7), self.limit - self.pen - 1.2 * em)
        if length < 1.7 * em or not self.placed or self.blank_end == len(self.label):
            self.limit = self.pen if self.placed else self.limit
            return
        rule = np.full((random.randint(1, max(em // 14, 1)), int(length)), 255, np.uint8)
        self._place(rule, self.pen, int(em * uniform(0, 0.16)))
        self._add_to_label("_", self.pen + em / 2)
        self.pen, self.blank_end = self.pen + length, len(self.label)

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
        glyph = style.drawn(character) if style.drawn and index >= style.printed else None
        if (glyph := glyph or self._printed(index, character)) is None:
            return True
        if style.glyph_jitter or (style.initial and not self.placed):
            glyph = glyph_forms.jittered(glyph, self.em, style.glyph_jitter)
        if style.column and character not in TURNED_IN_COLUMN:
            if wide or not read or (style.upright_latin and character.isalnum()):
                cornered = style.tight_punctuation and character in SET_IN_CORNER
                glyph = glyph_forms.on_its_side(glyph, self.em, cornered)
        elif style.centred_punctuation and character in SET_IN_CORNER:
            glyph = glyph_forms.centred(glyph, self.em)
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

    def _printed(self, index: int, character: str) -> GlyphBitmap | None:
        style, em, wide = self.style, self.em, is_wide(character)
        font = style.main if wide or character in SET_LIKE_HANZI else self.latin
        if character in self.unread:
            return self.fonts.glyph(style.foreign_font or font, em, character, style.grey)
        drawn = self._kern(index, font) if style.kerned and index and not wide else character
        if style.true_minus and MINUS.match(self.text, index) and "–" in self.known:
            drawn = "–"
        elif style.script_size and character in LEVEL and LEVEL[character] in self.known:
            drawn = LEVEL[character]
        elif style.single_storey and character in SINGLE_STOREY:
            drawn = SINGLE_STOREY[drawn] if self.fonts.has(font, SINGLE_STOREY[drawn]) else drawn
        elif style.other_glyphs and character in BOXES and em == EM and chance(0.6):
            return check_box(character)
        elif style.other_glyphs and (character in OTHER_GLYPHS or not character.isalpha()):
            font, drawn = self._other_glyph(font, drawn)
        if (glyph := self.fonts.glyph(font, em, drawn, style.grey)) is None:
            return None
        if style.half_width and drawn.isascii():
            glyph = glyph_forms.half_width(glyph, em, character in ".,:;")
        if index in self.raised or (character in LEVEL and drawn != character):
            size = style.script_size
            lift = -0.16 if character in LOWERED else 0.92 - 0.8 * size
            glyph = glyph_forms.scaled(glyph, size, size, lift * em)
        return glyph

    def _other_glyph(self, font: Font, character: str) -> tuple[Font, str]:
        """Few fonts have symbols, so the first fallback would give them all one look."""
        other = random.choice(OTHER_GLYPHS.get(character, "") + character)
        if character.isascii():
            return font, other if self.fonts.has(font, other) else character
        if self.fonts.has(self.style.main, other):
            return self.style.main, other
        return (able, other) if (able := self.fonts.covering(other)) else (font, character)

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
        if len(text) == self.blank_end:
            text = text[:-1].rstrip()
        sideways = self.style.column and any(map(is_wide, text))
        box = min(xs), min(ys), right, bottom
        return TypesetLine(mask, text, np.array(self.centres[: len(text)]), box, self.em, sideways)
