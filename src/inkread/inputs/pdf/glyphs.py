"""Extracts a page's own characters. Points and directions are complex numbers, in pixels."""

import ctypes
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

from inkread.core.arrays import Array
from inkread.core.characters import UNREAD, is_wide
from inkread.core.errors import InputError
from inkread.inputs.pdf import calls, code_points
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
    spaced: Space
    font: int
    owner: int  # the address of its text object
    painted: bool  # false in the invisible mode that OCR uses
    record: bytes  # its `Measures`, from which arrays are built several times as fast

    @property
    def origin(self) -> complex:
        """The middle of its baseline."""
        return self.centre + self.direction * 1j * MIDDLE * self.em


class Measures(NamedTuple):
    """An array for each field of many glyphs. `corner` and `diagonal` give the box of its ink."""

    centre: Array
    direction: Array
    advance: Array
    em: Array
    corner: Array
    diagonal: Array

    @classmethod
    def of(cls, glyphs: Sequence[Glyph]) -> "Measures":
        records = np.frombuffer(b"".join([glyph.record for glyph in glyphs]), _RECORD)
        return cls(*(records[name].copy() for name in cls._fields))

    def as_records(self) -> Array:
        return np.rec.fromarrays(list(self), _RECORD).view(f"V{_RECORD.itemsize}", np.ndarray)


_RECORD = np.dtype(
    {"names": Measures._fields, "formats": [complex] * 2 + [float] * 2 + [complex] * 2}
)
_get_unicode = calls.unchecked(raw.FPDFText_GetUnicode, ctypes.c_uint)
_get_owner = calls.unchecked(raw.FPDFText_GetTextObject, ctypes.c_size_t)
_is_generated = calls.unchecked(raw.FPDFText_IsGenerated)
_is_unmapped = calls.unchecked(raw.FPDFText_HasUnicodeMapError)
_get_loose_box = calls.unchecked(raw.FPDFText_GetLooseCharBox)
_get_origin = calls.unchecked(raw.FPDFText_GetCharOrigin)
_get_ink_box = calls.unchecked(raw.FPDFText_GetCharBox)
_get_matrix = calls.unchecked(raw.FPDFText_GetMatrix)
_get_size = calls.unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
_get_font = calls.unchecked(raw.FPDFTextObj_GetFont, ctypes.c_size_t)
_SPACES = list(Space)


def of(page: PdfPage) -> list[Glyph]:
    """The glyphs in the file's order, without spaces or anything outside the crop box."""
    with LOCK, closing(page.handle.get_textpage()) as textpage, np.errstate(all="ignore"):
        if (count := raw.FPDFText_CountChars(textpage)) > MOST_CHARACTERS:
            raise InputError(
                f"it has too much text: the limit is {MOST_CHARACTERS:,} characters", "too_large"
            )
        found = _glyphs(page, textpage.raw, count) if count > 0 else []
    text = "".join([glyph.text for glyph in found])
    if code_points.DOOR in text:
        door = code_points.door_in(text)
        for glyph in found:
            glyph.text = door if glyph.text == code_points.DOOR else glyph.text
    return found


def _glyphs(page: PdfPage, text: Any, count: int) -> list[Glyph]:
    codes = calls.returned(_get_unicode, text, range(count))
    characters = list(map(code_points.character, codes))
    spaces = np.zeros(count, int)
    blanks = [k for k, each in enumerate(characters) if each == " "]
    spaces[blanks] = np.where(
        calls.returned(_is_generated, text, blanks), Space.GUESSED, Space.WRITTEN
    )
    indices = [k for k, each in enumerate(characters) if not each.isspace()]
    owners = calls.returned(_get_owner, text, indices)
    indices, owners = list(compress(indices, owners)), list(filter(None, owners))
    if not indices:
        return []
    for k in compress(indices, calls.returned(_is_unmapped, text, indices)):
        characters[k] = UNREAD
    _pair_surrogates(characters, indices)

    (a, b, c), (d, e, f) = page.to_pixels().tolist()
    across, up, shift = complex(a, d), complex(b, e), complex(c, f)
    objects, firsts, own = np.unique(owners, return_index=True, return_inverse=True)
    styles = _styles(text, objects.tolist(), [indices[k] for k in firsts.tolist()], across, up)
    direction, em, font, painted = (each[own] for each in styles)
    x0, y1, x1, y0 = calls.written(_get_loose_box, text, indices, 4, struct=True)
    x, y = calls.written(_get_origin, text, indices, 2, struct=False)
    left, right, bottom, top = calls.written(_get_ink_box, text, indices, 4, struct=False)
    origin = shift + across * x + up * y
    centre = shift + (across * (x0 + x1) + up * (y0 + y1)) / 2
    offset = ((centre - origin) / direction).real
    advance, extent = 2 * offset, abs(up) * np.maximum(abs(y1 - y0), x1 - x0)
    # A Type 3 font may have any nominal size.
    em = np.where((extent / 8 < em) & (em < 4 * extent), em, extent)
    texts = np.array(characters, object)[indices]
    vertical = advance < 0.1 * em  # in a font for vertical writing
    vertical[vertical] = [bool(each) and is_wide(each) for each in texts[vertical]]
    advance = np.where(vertical, em, abs(advance))
    # The box has the font's ascent and descent, which can be anything.
    centre = np.where(vertical, centre, origin + direction * (offset - 1j * MIDDLE * em))
    corner, diagonal = (
        shift + across * left + up * top,
        across * (right - left) + up * (bottom - top),
    )

    kept = texts.astype(bool) & (em > 0)
    for place, side in zip((centre.real, centre.imag), page.size, strict=True):
        kept &= (place >= 0) & (place <= side)
    if not len(chosen := np.array(indices)[kept]):
        return []
    before = np.maximum.reduceat(spaces[: chosen[-1] + 1], np.append(0, chosen[:-1] + 1))
    records = Measures(centre, direction, advance, em, corner, diagonal).as_records()
    shape = texts, np.array(codes)[indices], centre, direction, advance, em
    fields = [each[kept].tolist() for each in (*shape, font, objects[own], painted, records)]
    fields.insert(len(shape), [_SPACES[each] for each in before.tolist()])
    return list(map(Glyph, *fields))


def _pair_surrogates(characters: list[str], indices: list[int]) -> None:
    """Moves the second half of each pair into the first."""
    if max(characters) < "\udc00":
        return
    for first, second in pairwise(indices):
        if "\udc00" <= characters[second] <= "\udfff":
            pair = (characters[first] + characters[second]).encode("utf-16", "surrogatepass")
            characters[first], characters[second] = pair.decode("utf-16", "replace")[0], ""


def _styles(
    text: Any, objects: list[int], indices: list[int], across: complex, up: complex
) -> tuple[Array, Array, Array, Array]:
    """The direction, em and font of each text object, and whether it is painted.

    `indices` has a character of each.
    """
    a, b, c, d, _, _ = calls.written(_get_matrix, text, indices, 6, struct=True)
    size = np.array(calls.returned(_get_size, text, indices))
    forward, upward = (across * a + up * b) * size, (across * c + up * d) * size
    direction = np.where((forward != 0) & np.isfinite(forward), forward / abs(forward), 1)
    em = abs((upward / direction).imag)
    handles = list(map(ctypes.c_void_p, objects))
    fonts, painted = (
        np.array(list(map(_get_font, handles))),
        np.array(list(map(is_painted, handles))),
    )
    ascent, descent = ctypes.c_float(), ctypes.c_float()
    for font in np.unique(fonts[~painted]).tolist():
        raw.FPDFFont_GetAscent(ctypes.cast(font, raw.FPDF_FONT), 1, ascent)
        raw.FPDFFont_GetDescent(ctypes.cast(font, raw.FPDF_FONT), 1, descent)
        if 0.5 < (filled := ascent.value - descent.value) < 0.75:  # as in the layers that we write
            em[~painted & (fonts == font)] *= filled
    return direction, em, fonts, painted
