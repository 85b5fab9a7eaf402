"""Renders the pages of a PDF, and extracts its own text where that is visible and correct."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO

from inkread.core.errors import InputError
from inkread.core.imaging import Pyramid
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions
from inkread.inputs.pdf import (
    font_check,
    glyphs,
    invisible_text,
    lines,
    repair,
    ruling,
    superscripts,
    visibility,
)
from inkread.inputs.pdf.document import PdfFile
from inkread.inputs.pdf.page import PdfPage

PAGES_PER_OPENING = 8  # pdfium keeps every image that it has read until the file is closed
STRAY_GLYPHS = 8  # fewer bad glyphs, as from an icon font, do not replace a page's text


def decode(file: IO[bytes], options: DecodeOptions) -> Iterator[DecodedPage]:
    with closing(PdfFile(file, options.password)) as document:
        for done, number in enumerate(options.pages.among(document.count), 1):
            try:
                with closing(PdfPage(document, number)) as page:
                    decoded = _decode_page(page, number, options)
            except InputError as error:
                raise error.about(f"page {number}", page=number) from error
            yield decoded
            if done % PAGES_PER_OPENING == 0:
                document.reopen()


def _decode_page(page: PdfPage, number: int, options: DecodeOptions) -> DecodedPage:
    if not (verifier := options.verifier) or not (found := glyphs.of(page)):
        return DecodedPage(page.render(), number, page.dpi)
    pixels = page.render()
    shown, rest, background = visibility.of(page, found, pixels)
    layer = invisible_text.judged(rest, background, verifier.read, options.force)
    if options.force:
        verified, wrong, replaced = [], shown, True
    else:
        whole, joined = Pyramid(pixels), lines.join(shown)
        votes = font_check.votes_on_fonts(joined, whole, verifier)
        kept, rejected, changed = repair.repaired(joined, votes, whole, verifier)
        verified = [
            *superscripts.with_scripts(kept),
            *(line.embedded for line in layer.verified),
        ]
        wrong = [glyph for line in rejected for glyph in line.glyphs]
        replaced = changed or layer.replaced or len(wrong) >= min(STRAY_GLYPHS, len(found))
    # Verified text is left out of the pixels: it needs no OCR, and a watermark would disturb it.
    if wrong:
        with page.without({each.owner for each in shown + rest} - {each.owner for each in wrong}):
            background = page.render()
    only_rules = not wrong and ruling.has_only_rules(background, page.dpi)
    metadata = number, page.dpi, verified, replaced, layer.hidden
    return DecodedPage(background, *metadata, pixels, only_rules)
