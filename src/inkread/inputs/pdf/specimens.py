"""Checks single glyphs by drawing each alone, from its font, and reading it.

The reading depends only on that picture. So it is kept for the later pages of a file, and a page
still gives the same result without them.
"""

import ctypes
import math
from collections import defaultdict
from collections.abc import Callable
from hashlib import blake2b
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from pypdfium2 import raw

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import UNREAD
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.inputs.decoded_page import ReadBands
from inkread.inputs.pdf import calls
from inkread.inputs.pdf.comparison import shape
from inkread.inputs.pdf.document import LOCK, PEN_SIZE, PdfFile
from inkread.inputs.pdf.glyphs import MIDDLE, Glyph, Measures

SIDE, BASELINE = 3 * PEN_SIZE, 2 * PEN_SIZE  # of the square that a glyph is drawn in, in pixels
SAME_SIZE = 0.02  # ems, between the box of a glyph on the page and that of its specimen
MOST = 2 / 3  # of the glyphs of a letter; the rest may be parts of ligatures

Letter = tuple[int, str]  # a font and a character
Confirm = Callable[[list[Glyph]], set[Letter]]


class _Specimen(NamedTuple):
    """`size` is the diagonal of the box around its outline, in ems. `digest` is of its picture."""

    size: float
    digest: bytes


class Specimens:
    """What is known of the glyphs of one file."""

    def __init__(self, document: PdfFile) -> None:
        self._document, self._opening = document, document.handle
        self._drawn: dict[Letter, _Specimen | None] = {}
        self._readings: dict[bytes, str] = {}

    def confirmed(self, glyphs: list[Glyph], skim: ReadBands) -> set[Letter]:
        """The letters among these glyphs that show what the file says. Others may be right too."""
        if self._opening is not self._document.handle:  # the fonts have new addresses
            self._opening, self._drawn = self._document.handle, {}
        sizes: dict[Letter, list[float]] = defaultdict(list)
        measures = Measures.of(glyphs)
        for glyph, size in zip(
            glyphs, (abs(measures.diagonal) / measures.em).tolist(), strict=True
        ):
            sizes[glyph.font, glyph.text].append(size)
        self._read([letter for letter in sizes if letter not in self._drawn], skim)
        # Another size shows that the page draws another glyph for the letter.
        return {
            letter
            for letter, own in sizes.items()
            if (specimen := self._drawn[letter])
            and self._readings[specimen.digest] == shape(letter[1])
            and sum(abs(size - specimen.size) < SAME_SIZE for size in own) > MOST * len(own)
        }

    def _read(self, letters: list[Letter], skim: ReadBands) -> None:
        unread: dict[bytes, tuple[Array, int]] = {}
        for letter in letters:
            self._drawn[letter] = None
            if drawn := self._draw(*letter):
                size, picture, width = drawn
                digest = blake2b(picture.tobytes() + bytes([width]), digest_size=16).digest()
                self._drawn[letter] = _Specimen(size, digest)
                if digest not in self._readings:
                    unread[digest] = picture, width
        if unread:
            readings = skim(*_sheet(list(unread.values())))
            for digest, reading in zip(unread, readings, strict=True):
                self._readings[digest] = "".join(map(shape, reading.text))

    def _draw(self, font: int, character: str) -> tuple[float, Array, int] | None:
        """The size of a specimen, its grey picture and its width in that. None if it has no ink."""
        if character == UNREAD or not (pen := self._document.pen(font)):
            return None
        text = ctypes.create_string_buffer(f"{character}\0".encode("utf-16-le", "surrogatepass"))
        with LOCK:
            raw.FPDFText_SetText(pen, ctypes.cast(text, raw.FPDF_WIDESTRING))
            left, bottom, right, top = calls.bounds(pen.raw)
            fits = right - left < SIDE - PEN_SIZE - 2 and 2 - PEN_SIZE < bottom < top < BASELINE
            if not fits or not (
                bitmap := raw.FPDFTextObj_GetRenderedBitmap(self._document.handle, None, pen, 1)
            ):
                return None
            ink = 255 - _opacity(bitmap)
            raw.FPDFBitmap_Destroy(bitmap)
        picture, y = np.full((SIDE, SIDE), 255, np.uint8), int(BASELINE - top)
        picture[y : y + len(ink), PEN_SIZE : PEN_SIZE + ink.shape[1]] = ink
        return math.hypot(right - left, top - bottom) / PEN_SIZE, picture, ink.shape[1]


def _opacity(bitmap: Any) -> Array:
    rows, stride = raw.FPDFBitmap_GetHeight(bitmap), raw.FPDFBitmap_GetStride(bitmap)
    data = ctypes.string_at(raw.FPDFBitmap_GetBuffer(bitmap), rows * stride)
    return np.frombuffer(data, np.uint8).reshape(rows, -1, 4)[..., 3]


def _sheet(drawn: list[tuple[Array, int]]) -> tuple[Pyramid, list[Band]]:
    """The pictures one below the other, and the band of each glyph."""
    sheet = cv2.cvtColor(np.vstack([picture for picture, _ in drawn]), cv2.COLOR_GRAY2RGB)
    bands = []
    for k, (_, width) in enumerate(drawn):
        ys = (k * SIDE + BASELINE - round((MIDDLE + half) * PEN_SIZE) for half in (0.5, -0.5))
        edges = [[(PEN_SIZE, y), (PEN_SIZE + width, y)] for y in ys]
        bands.append(Band(np.array(edges, float)))
    return Pyramid(cast(Rgb, sheet)), bands
