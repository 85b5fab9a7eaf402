"""Extracts a page's own characters. Points and directions are complex numbers, in pixels."""

import cmath
import ctypes
from collections.abc import Callable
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


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """The function without ctypes' conversion of arguments, which takes half the time of a call.

    It takes only integers, pointers and the results of `ctypes.byref`.
    """
    return ctypes.CFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)


# These are called for every character.
_get_unicode = _unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint)
_get_owner = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
_is_generated = _unchecked(raw.FPDFText_IsGenerated)
_is_unmapped = _unchecked(raw.FPDFText_HasUnicodeMapError)
_get_loose_box = _unchecked(raw.FPDFText_GetLooseCharBox)
_get_origin = _unchecked(raw.FPDFText_GetCharOrigin)
_get_ink_box = _unchecked(raw.FPDFText_GetCharBox)


def of(page: PdfPage) -> list[Glyph]:
    """The glyphs in the file's order, without spaces or anything outside the crop box."""
    (a, b, c), (d, e, f) = page.to_pixels().tolist()
    across, up, corner = complex(a, d), complex(b, e), complex(c, f)
    width, height = page.size
    found: list[Glyph] = []
    styles: dict[int, _ObjectStyle] = {}
    box, spaced = raw.FS_RECTF(), Space.NONE
    x, y, left, right, bottom, top = (ctypes.c_double() for _ in range(6))
    to_box, to_x, to_y, *to_sides = map(ctypes.byref, (box, x, y, left, right, bottom, top))
    with LOCK, closing(page.handle.get_textpage()) as textpage:
        text = textpage.raw
        if (count := raw.FPDFText_CountChars(text)) > MOST_CHARACTERS:
            raise InputError(
                f"it has too much text: the limit is {MOST_CHARACTERS:,} characters", "too_large"
            )
        for index in range(count):
            character = code_points.character(code := _get_unicode(text, index))
            if character.isspace() or not (owner := _get_owner(text, index)):
                if character == " ":
                    guessed = _is_generated(text, index)
                    spaced = max(spaced, Space.GUESSED if guessed else Space.WRITTEN)
                continue
            if _is_unmapped(text, index):
                character = UNREAD
            if "\udc00" <= character <= "\udfff" and found:
                pair = (found[-1].text + character).encode("utf-16", "surrogatepass")
                found[-1].text = pair.decode("utf-16", "replace")[0]
                continue
            if owner not in styles:
                styles[owner] = _style(text, index, across, up)
            direction, em, font, painted = styles[owner]
            _get_loose_box(text, index, to_box)
            _get_origin(text, index, to_x, to_y)
            origin = corner + across * x.value + up * y.value
            x0, x1, y0, y1 = box.left, box.right, box.bottom, box.top
            centre = corner + (across * (x0 + x1) + up * (y0 + y1)) / 2
            offset = (centre - origin) / direction
            advance, extent = 2 * offset.real, abs(up) * max(abs(y1 - y0), x1 - x0)
            if not extent / 8 < em < 4 * extent:  # a Type 3 font may have any nominal size
                em = extent
            if advance < 0.1 * em and is_wide(character):  # a font for vertical writing
                advance = em
            else:  # the box has the font's ascent and descent, which can be anything
                centre = origin + direction * complex(offset.real, -MIDDLE * em)
            if character and em > 0 and 0 <= centre.real <= width and 0 <= centre.imag <= height:
                _get_ink_box(text, index, *to_sides)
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


def _style(text: Any, index: int, across: complex, up: complex) -> _ObjectStyle:
    handle, matrix = raw.FPDFText_GetTextObject(text, index), raw.FS_MATRIX()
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
