"""What a PDF's page draws, by the number of its marked content (MCID)."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pikepdf
import pypdfium2
from parts import Box, DoubtfulError, Glyph
from pypdfium2 import raw

UNMARKED = -1
_BOLD = re.compile("bold|black|heavy|semib|demi|cmbx", re.IGNORECASE)


class Marks:
    """`clips` has the clipping rectangle of each text: in Word's tables, it is the cell."""

    def __init__(self, page: pypdfium2.PdfPage, source: pikepdf.Page) -> None:
        if page.get_rotation():
            raise DoubtfulError("turned page")
        self.width, self.height = page.get_size()
        self._left, _, _, self._top = page.get_bbox()
        self.glyphs: dict[int, list[Glyph]] = defaultdict(list)
        self.images: dict[int, list[Box]] = defaultdict(list)
        self.paths: dict[int, list[Box]] = defaultdict(list)
        self.clips = dict(self._clips(source))
        self._owners: dict[int, int] = {}
        for index in range(raw.FPDFPage_CountObjects(page)):
            handle = raw.FPDFPage_GetObject(page, index)
            self._add(handle, raw.FPDFPageObj_GetMarkedContentID(handle), pypdfium2.PdfMatrix())
        self._add_glyphs(page.get_textpage())

    def _box(self, left: float, bottom: float, right: float, top: float) -> Box:
        return Box(left - self._left, self._top - top, right - self._left, self._top - bottom)

    def _add(self, handle: Any, mark: int, outer: pypdfium2.PdfMatrix) -> None:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            self._owners[ctypes.addressof(handle.contents)] = mark
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(handle, matrix := raw.FS_MATRIX())
            inner = pypdfium2.PdfMatrix.from_raw(matrix).multiply(outer)
            for index in range(raw.FPDFFormObj_CountObjects(handle)):
                self._add(raw.FPDFFormObj_GetObject(handle, index), mark, inner)
        else:
            raw.FPDFPageObj_GetBounds(handle, *(edges := [ctypes.c_float() for _ in range(4)]))
            box = self._box(*outer.on_rect(*(edge.value for edge in edges)))
            box = _within(box, Box(0, 0, self.width, self.height))
            if kind != raw.FPDF_PAGEOBJ_IMAGE:
                self.paths[mark].append(box)
            elif (shown := _within(box, self.clips.get(mark, box))).width > 0 < shown.height:
                self.images[mark].append(shown)

    def _add_glyphs(self, textpage: pypdfium2.PdfTextPage) -> None:
        text, loose, styles, mark = textpage.raw, raw.FS_RECTF(), {}, UNMARKED
        x, y = ctypes.c_double(), ctypes.c_double()
        for index in range(raw.FPDFText_CountChars(text)):
            character = chr(raw.FPDFText_GetUnicode(text, index) or 0xFFFD)
            if not (handle := raw.FPDFText_GetTextObject(text, index)):
                if self.glyphs.get(mark):  # a space or a line break that pdfium inferred
                    self.glyphs[mark].append(self.glyphs[mark][-1]._replace(text=" "))
                continue
            owner = ctypes.addressof(handle.contents)
            if owner not in styles:
                styles[owner] = _style(text, index, handle)
            size, font, bold, level, colour = styles[owner]
            raw.FPDFText_GetLooseCharBox(text, index, loose)
            box = self._box(loose.left, loose.bottom, loose.right, loose.top)
            if level:  # the ascent and descent that a font states vary too much
                raw.FPDFText_GetCharOrigin(text, index, x, y)
                box = self._box(loose.left, y.value - size / 6, loose.right, y.value + size * 0.8)
            if 0 <= box.x <= self.width and 0 <= box.y <= self.height:
                mark = self._owners.get(owner, UNMARKED)
                self.glyphs[mark].append(Glyph(character, box, size, font, bold, level, colour))

    def _clips(self, page: pikepdf.Page) -> Iterator[tuple[int, Box]]:
        """From the content stream, because pdfium drops a clip that cuts nothing off."""
        clip: Box | None = None
        matrix, saved, points, mark = pypdfium2.PdfMatrix(), [], [], UNMARKED
        wanted = "q Q cm re m l W W* n f f* S B B* BDC EMC Tj TJ Do"
        for instruction in pikepdf.parse_content_stream(page, wanted):
            name, given = str(instruction.operator), list(instruction.operands)
            if name == "q":
                saved.append((matrix, clip))
            elif name == "Q" and saved:
                matrix, clip = saved.pop()
            elif name == "cm":
                matrix = pypdfium2.PdfMatrix(*map(float, given)).multiply(matrix)
            elif name in ("re", "m", "l"):
                x, y, width, height = [*map(float, given), 0.0, 0.0][:4]
                points += [(x, y), (x + width, y + height)]
            elif name in ("W", "W*") and points:
                xs, ys = zip(*(matrix.on_point(*point) for point in points), strict=True)
                box = self._box(min(xs), min(ys), max(xs), max(ys))
                clip = _within(box, clip or box)
            elif name == "BDC" and isinstance(given[1], pikepdf.Dictionary):
                mark = int(given[1].get("/MCID", UNMARKED))
            elif name == "EMC":
                mark = UNMARKED
            elif name not in ("Tj", "TJ", "Do"):
                points = []
            elif clip and mark != UNMARKED and clip.height < 0.95 * self.height:
                yield mark, clip


def _within(box: Box, outer: Box) -> Box:
    return Box(*map(max, box[:2], outer[:2]), *map(min, box[2:], outer[2:]))


def _style(text: Any, index: int, handle: Any) -> tuple[float, str, bool, bool, tuple[int, ...]]:
    """A glyph's fields from `size` on. Word makes Chinese bold by outlining it."""
    raw.FPDFText_GetMatrix(text, index, matrix := raw.FS_MATRIX())
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    font = name.value.decode("gb18030", "replace").rpartition("+")[2]
    outlined = raw.FPDFTextObj_GetTextRenderMode(handle) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    size = raw.FPDFText_GetFontSize(text, index) * abs(matrix.d or math.hypot(matrix.c, matrix.d))
    level = abs(matrix.b) < 0.1 * matrix.a
    raw.FPDFText_GetFillColor(text, index, *(channels := [ctypes.c_uint() for _ in range(4)]))
    colour = tuple(channel.value // 96 for channel in channels[:3])
    return max(abs(size), 0.1), font, outlined or bool(_BOLD.search(font)), level, colour
