"""Renders the pages of a PDF, and extracts its own text where that is visible and correct."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import IO

from inkread.core.errors import InputError
from inkread.core.imaging import Pyramid
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions
from inkread.inputs.pdf import (
    accents,
    font_check,
    glyphs,
    invisible_text,
    lines,
    repair,
    ruling,
    superscripts,
    visibility,
)
from inkread.inputs.pdf.document import PAGES_PER_OPENING, PdfFile
from inkread.inputs.pdf.page import PdfPage
from inkread.inputs.pdf.specimens import Specimens

__all__ = ["PAGES_PER_OPENING", "decode"]

STRAY_GLYPHS = 8  # fewer bad glyphs, as from an icon font, do not replace a page's text


def decode(file: IO[bytes], options: DecodeOptions) -> Iterator[DecodedPage]:
    with closing(PdfFile(file, options.password)) as document:
        specimens = Specimens(document)
        for number in options.pages.among(document.count):
            try:
                with closing(PdfPage(document, number)) as page:
                    decoded = _decode_page(page, number, options, specimens)
            except InputError as error:
                raise error.about(f"page {number}", page=number) from error
            yield decoded


def _decode_page(
    page: PdfPage, number: int, options: DecodeOptions, specimens: Specimens
) -> DecodedPage:
    if not (verifier := options.verifier) or not (found := glyphs.of(page)):
        return DecodedPage(page.render(), number, page.dpi)
    pixels = page.render()
    shown, rest, background = visibility.of(page, found, pixels)
    layer = invisible_text.judged(rest, background, verifier.read, options.force)
    if options.force:
        verified, wrong, replaced = [], shown, True
    else:
        whole, joined = Pyramid(pixels), lines.join(accents.composed(shown))
        confirm = partial(specimens.confirmed, skim=verifier.skim)
        votes = font_check.votes_on_fonts(joined, whole, verifier, confirm)
        kept, rejected, changed = repair.repaired(joined, votes, whole, verifier, confirm)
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
    searched = None if wrong else ruling.rows_to_search(background, page.dpi)
    metadata = number, page.dpi, verified, replaced, layer.hidden
    return DecodedPage(background, *metadata, pixels, searched)
