"""Puts a layer of text, with its fonts, on a page of a PDF."""

import struct
import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import count, groupby

import pikepdf
from pikepdf import Array, Dictionary, Matrix, Name, Object, Rectangle

from inkread.outputs.pdf import content, font, layers
from inkread.outputs.pdf.layers import Layer

LETTER = Rectangle(0, 0, 612, 792)  # what viewers take a page without a size for
# From the unit square of the page as it is shown, with y downwards, to that of its box.
_UNROTATING = {
    0: (1, 0, 0, -1, 0, 1),
    90: (0, 1, 1, 0, 0, 0),
    180: (-1, 0, 0, 1, 1, 0),
    270: (0, -1, -1, 0, 1, 1),
}
_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end
"""


class Placer:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._reach_fonts: dict[int, Object] = {}

    def place(self, page: pikepdf.Page, layer: Layer) -> None:
        if layer.replaces_text:
            content.silence(self._pdf, page)
        if not (layer.before or layer.after):
            return
        fonts = content.own_resources(page.obj, Name.Font)
        # A layer from an earlier run may be using the plain names.
        suffix = next("X" * k for k in count() if Name(layers.FONT + "X" * k) not in fonts)
        fonts[layers.FONT + suffix] = self._font(layer.glyphs, layer.characters, 0)
        for reach in layer.reaches:
            if reach not in self._reach_fonts:
                self._reach_fonts[reach] = self._font(b"\x01", " ", reach)
            fonts[layers.reach_font(reach)] = self._reach_fonts[reach]

        def stream(text: bytes, opening: bytes = b"") -> Object:
            matrix = " ".join(f"{value:.7f}" for value in _to_page(page, layer).shorthand)
            shown = zlib.decompress(text).replace(
                f"{layers.FONT} ".encode(), f"{layers.FONT}{suffix} ".encode()
            )
            shown = b"q %s cm BT 3 Tr\n%s\nET Q" % (matrix.encode(), shown)
            if Name.StructTreeRoot in self._pdf.Root:  # a tagged PDF allows nothing untagged
                shown = b"/Artifact BMC %s EMC" % shown
            return content.stream(self._pdf, b"\n%s%s\n" % (opening, shown))

        parts = content.streams(page)
        if layer.after:  # the page may leave any transform in force
            saves, restores = content.balance(page)
            parts = [
                content.stream(self._pdf, b"q\n" * saves),
                *parts,
                stream(layer.after, b"Q " * restores),
            ]
        page.obj[Name.Contents] = Array([stream(layer.before), *parts] if layer.before else parts)

    @cached_property
    def _program(self) -> Object:
        program = content.stream(self._pdf, font.program())
        program[Name.Length1] = len(font.program())
        return program

    def _font(self, glyphs: bytes, characters: str, reach: int) -> Object:
        name, extra = Name(f"/{font.NAME}"), round(abs(reach) * layers.REACH_STEP * font.LINE)
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=4,
            FontBBox=[0, -font.DESCENT, font.width(font.GLYPHS - 1), font.ASCENT],
            ItalicAngle=0,
            Ascent=font.ASCENT + extra * (reach > 0),
            Descent=-font.DESCENT - extra * (reach < 0),
            CapHeight=font.ASCENT,
            StemV=80,
            FontFile2=self._program,
        )
        descendant = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self._pdf.make_indirect(descriptor),
            DW=0,
            W=list(_widths(glyphs)),
            CIDToGIDMap=content.stream(self._pdf, struct.pack(f">2x{len(glyphs)}H", *glyphs)),
        )
        whole = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=name,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[self._pdf.make_indirect(descendant)],
            ToUnicode=content.stream(self._pdf, _to_unicode(characters)),
        )
        return self._pdf.make_indirect(whole)


def _widths(glyphs: bytes) -> Iterator[int]:
    first = 1
    for glyph, same in groupby(glyphs):
        last = first + len(list(same)) - 1
        yield from (first, last, font.width(glyph))
        first = last + 1


def _to_unicode(characters: str) -> bytes:
    pairs = [f"<{k:04x}><{each.encode('utf-16-be').hex()}>" for k, each in enumerate(characters, 1)]
    groups = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
    tables = (f"{len(group)} beginbfchar\n" + "\n".join(group) + "\nendbfchar" for group in groups)
    return _CMAP.format("\n".join(tables)).encode()


def _to_page(page: pikepdf.Page, layer: Layer) -> Matrix:
    """From the pixels that were read to the page's own coordinates."""
    media = _box(page, Name.MediaBox) or LETTER
    box = (_box(page, Name.CropBox) or media) & media
    rotation = page.obj.get(Name.Rotate, 0)
    turn = int(rotation) // 90 * 90 % 360 if isinstance(rotation, int) else 0
    to_unit = Matrix(1 / layer.width, 0, 0, 1 / layer.height, 0, 0)
    return (
        to_unit @ Matrix(_UNROTATING[turn]) @ Matrix(box.width, 0, 0, box.height, box.llx, box.lly)
    )


def _box(page: pikepdf.Page, name: Name) -> Rectangle | None:
    try:
        box = Rectangle(page.obj[name])  # type: ignore[call-overload]
    except (KeyError, TypeError):
        return None
    return box if box.width > 0 and box.height > 0 else None
