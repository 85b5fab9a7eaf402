"""The characters of a page's own text. Points and directions are complex numbers, in pixels."""

import cmath
import ctypes
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from pypdfium2 import raw

from inkread.characters import is_wide
from inkread.inputs.pdf.document import LOCK
from inkread.inputs.pdf.page import Page, is_visible

UNKNOWN = "\ufffd"
MIDDLE = 0.35  # of an em, from the baseline up to the middle of a line
_HYPHENS = "\x02\xad\ufffe"  # pdfium marks one at the end of a line in these ways
_BULLETS = "\uf06c\uf06e\uf075\uf076\uf0a7\uf0b7\uf0d8\uf0fc"  # Word's, in Symbol and Wingdings


class Space(IntEnum):
    """What comes before a glyph."""

    NONE = 0
    GUESSED = 1  # by pdfium, which also takes a change of font for one
    WRITTEN = 2


@dataclass(slots=True)
class Glyph:
    text: str
    centre: complex
    direction: complex  # of length 1
    advance: float
    em: float
    spaced: Space
    font: int
    owner: int  # the address of its text object
    visible: bool


class _Style(NamedTuple):
    direction: complex
    em: float
    font: int
    visible: bool


def of(page: Page) -> list[Glyph]:
    """In the order of the file, without spaces and without what lies outside the crop box."""
    (a, b, c), (d, e, f) = page.to_pixels().tolist()
    across, up, corner = complex(a, d), complex(b, e), complex(c, f)
    width, height = page.size
    found: list[Glyph] = []
    styles: dict[int, _Style] = {}
    box, x, y, spaced = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double(), Space.NONE
    with LOCK, closing(page.handle.get_textpage()) as textpage:
        text = textpage.raw
        for index in range(raw.FPDFText_CountChars(text)):
            character = _character(raw.FPDFText_GetUnicode(text, index))
            if character.isspace() or not (handle := raw.FPDFText_GetTextObject(text, index)):
                if character == " ":
                    guessed = raw.FPDFText_IsGenerated(text, index)
                    spaced = max(spaced, Space.GUESSED if guessed else Space.WRITTEN)
                continue
            if raw.FPDFText_HasUnicodeMapError(text, index):
                character = UNKNOWN
            if "\udc00" <= character <= "\udfff" and found:
                pair = (found[-1].text + character).encode("utf-16", "surrogatepass")
                found[-1].text = pair.decode("utf-16", "replace")[0]
                continue
            owner = ctypes.addressof(handle.contents)
            if owner not in styles:
                styles[owner] = _style(text, index, handle, across, up)
            direction, em, font, visible = styles[owner]
            raw.FPDFText_GetLooseCharBox(text, index, box)
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            origin = corner + across * x.value + up * y.value
            centre = corner + (across * (box.left + box.right) + up * (box.top + box.bottom)) / 2
            offset = (centre - origin) / direction
            advance, extent = (
                2 * offset.real,
                abs(up) * max(abs(box.top - box.bottom), box.right - box.left),
            )
            if not extent / 8 < em < 4 * extent:  # a Type 3 font may have any nominal size
                em = extent
            if advance < 0.1 * em and is_wide(character):  # a font for vertical writing
                advance = em
            else:  # the box has the font's ascent and descent, which can be anything
                centre = origin + direction * complex(offset.real, -MIDDLE * em)
            if character and em > 0 and 0 <= centre.real <= width and 0 <= centre.imag <= height:
                size = abs(advance), em
                found.append(
                    Glyph(character, centre, direction, *size, spaced, font, owner, visible)
                )
                spaced = Space.NONE
    return found


def _style(text: Any, index: int, handle: Any, across: complex, up: complex) -> _Style:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    size = raw.FPDFText_GetFontSize(text, index)
    forward, upward = across * matrix.a + up * matrix.b, across * matrix.c + up * matrix.d
    direction = forward * size
    direction = direction / abs(direction) if direction and cmath.isfinite(direction) else 1
    font, em = raw.FPDFTextObj_GetFont(handle), abs((size * upward / direction).imag)
    ascent, descent = ctypes.c_float(), ctypes.c_float()
    raw.FPDFFont_GetAscent(font, 1, ascent)
    raw.FPDFFont_GetDescent(font, 1, descent)
    if 0.5 < (filled := ascent.value - descent.value) < 0.75:  # as in the layers that we write
        em *= filled
    return _Style(direction, em, ctypes.cast(font, ctypes.c_void_p).value or 0, is_visible(handle))


@cache
def _character(code: int) -> str:
    """Empty for one that takes no room."""
    character = chr(code) if code <= 0x10FFFF else UNKNOWN
    category = unicodedata.category(character)
    if character in _HYPHENS or character in _BULLETS:
        return "-" if character in _HYPHENS else "•"
    if category == "Zs" or character == "\t":
        return " "
    if "\u2f00" <= character <= "\u2fd5":  # browsers save some hanzi as the look-alike radical
        return unicodedata.normalize("NFKC", character)
    if category in ("Cc", "Co", "Cn") and character not in "\r\n":
        return UNKNOWN
    return "" if category == "Cf" else character
