"""Extracts a page's own characters. Points and directions are complex numbers, in pixels."""

import cmath
import ctypes
from contextlib import closing
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from pypdfium2 import raw

from inkread.core.characters import UNREAD, is_wide
from inkread.core.errors import InputError
from inkread.inputs.pdf import code_points
from inkread.inputs.pdf.document import LOCK
from inkread.inputs.pdf.page import PdfPage, is_painted

MIDDLE = 0.35  # of an em, from the baseline up to the middle of a line
MOST_CHARACTERS = 100_000  # on a page; a broadsheet of share prices has about half as many


class Space(IntEnum):
    """What comes before a glyph."""

    NONE = 0
    GUESSED = 1  # by pdfium, which also inserts one at a change of font
    WRITTEN = 2


@dataclass(slots=True, eq=False)
class Glyph:
    text: str
    code: int  # the code point that the file gives
    centre: complex
    direction: complex  # of length 1
    advance: float
    em: float
    ink: tuple[complex, complex]  # opposite corners of the box around its outline
    spaced: Space
    font: int
    owner: int  # the address of its text object
    painted: bool  # false in the invisible mode that OCR uses

    @property
    def origin(self) -> complex:
        """The middle of its baseline."""
        return self.centre + self.direction * 1j * MIDDLE * self.em


class _ObjectStyle(NamedTuple):
    direction: complex
    em: float
    font: int
    painted: bool


def of(page: PdfPage) -> list[Glyph]:
    """The glyphs in the file's order, without spaces or anything outside the crop box."""
    (a, b, c), (d, e, f) = page.to_pixels().tolist()
    across, up, corner = complex(a, d), complex(b, e), complex(c, f)
    width, height = page.size
    found: list[Glyph] = []
    styles: dict[int, _ObjectStyle] = {}
    box, spaced = raw.FS_RECTF(), Space.NONE
    x, y, left, right, bottom, top = (ctypes.c_double() for _ in range(6))
    with LOCK, closing(page.handle.get_textpage()) as textpage:
        text = textpage.raw
        if (count := raw.FPDFText_CountChars(text)) > MOST_CHARACTERS:
            raise InputError(f"it has too much text: the limit is {MOST_CHARACTERS:,} characters")
        for index in range(count):
            character = code_points.character(code := raw.FPDFText_GetUnicode(text, index))
            if character.isspace() or not (handle := raw.FPDFText_GetTextObject(text, index)):
                if character == " ":
                    guessed = raw.FPDFText_IsGenerated(text, index)
                    spaced = max(spaced, Space.GUESSED if guessed else Space.WRITTEN)
                continue
            if raw.FPDFText_HasUnicodeMapError(text, index):
                character = UNREAD
            if "\udc00" <= character <= "\udfff" and found:
                pair = (found[-1].text + character).encode("utf-16", "surrogatepass")
                found[-1].text = pair.decode("utf-16", "replace")[0]
                continue
            owner = ctypes.addressof(handle.contents)
            if owner not in styles:
                styles[owner] = _style(text, index, handle, across, up)
            direction, em, font, painted = styles[owner]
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
                raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
                ink = (
                    corner + across * left.value + up * top.value,
                    corner + across * right.value + up * bottom.value,
                )
                shape = centre, direction, abs(advance), em, ink
                found.append(Glyph(character, code, *shape, spaced, font, owner, painted))
                spaced = Space.NONE
    if doors := [glyph for glyph in found if glyph.text == code_points.DOOR]:
        door = code_points.door_in("".join(glyph.text for glyph in found))
        for glyph in doors:
            glyph.text = door
    return found


def _style(text: Any, index: int, handle: Any, across: complex, up: complex) -> _ObjectStyle:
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
    painted, filled = is_painted(handle), ascent.value - descent.value
    if not painted and 0.5 < filled < 0.75:  # as in the layers that we write
        em *= filled
    return _ObjectStyle(direction, em, ctypes.cast(font, ctypes.c_void_p).value or 0, painted)
