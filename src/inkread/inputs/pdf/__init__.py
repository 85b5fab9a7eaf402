"""The pages of a PDF as pixels, with the text of its own that can be trusted."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO

from inkread.errors import InputError
from inkread.imaging import is_blank
from inkread.inputs.pdf import glyphs, lines, trust
from inkread.inputs.pdf.document import Document
from inkread.inputs.pdf.page import Page
from inkread.inputs.sheet import Request, Sheet

PAGES_PER_OPENING = 8  # pdfium keeps every image that it has read until the file is closed
STRAY_GLYPHS = 8  # so few unsound ones, as from an icon font, are no cause to replace a page's text


def sheets(file: IO[bytes], request: Request) -> Iterator[Sheet]:
    with closing(Document(file, request.password)) as document:
        for done, number in enumerate(request.pages.among(document.count), 1):
            try:
                with closing(Page(document, number)) as page:
                    sheet = _sheet(page, number, request)
            except InputError as error:
                raise InputError(f"page {number}: {error}") from error
            yield sheet
            if done % PAGES_PER_OPENING == 0:
                document.reopen()


def _sheet(page: Page, number: int, request: Request) -> Sheet:
    pixels = page.render()
    if is_blank(pixels):
        page.check_images()
    found = glyphs.of(page)
    if not found or not request.proofreader:
        return Sheet(pixels, number, page.dpi, text_replaced=bool(found))
    sound = trust.sound_lines(lines.join(found), pixels, request.proofreader)
    kept = {id(glyph) for line in sound for glyph in line.glyphs}
    unsound = [glyph for glyph in found if id(glyph) not in kept]
    # What is known need not be found again, and may lie across what is not, as a watermark does.
    known = {glyph.owner for glyph in found if glyph.visible} - {each.owner for each in unsound}
    if known:
        page.hide(known)
        pixels = page.render()
    replaced = len(unsound) >= min(STRAY_GLYPHS, len(found))
    return Sheet(pixels, number, page.dpi, [line.embedded for line in sound], replaced)
