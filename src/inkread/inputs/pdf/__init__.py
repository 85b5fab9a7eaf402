"""The pages of a PDF as pixels, with the text of its own that is shown and can be trusted."""

from collections.abc import Iterator
from contextlib import closing
from typing import IO

from inkread.core.errors import InputError
from inkread.core.imaging import Pyramid
from inkread.inputs.pdf import glyphs, lines, raised, repair, trust, unshown, visibility
from inkread.inputs.pdf.document import PdfFile
from inkread.inputs.pdf.page import PdfPage
from inkread.inputs.sheet import Request, Sheet

PAGES_PER_OPENING = 8  # pdfium keeps every image that it has read until the file is closed
STRAY_GLYPHS = 8  # so few unsound ones, as from an icon font, are no cause to replace a page's text


def sheets(file: IO[bytes], request: Request) -> Iterator[Sheet]:
    with closing(PdfFile(file, request.password)) as document:
        for done, number in enumerate(request.pages.among(document.count), 1):
            try:
                with closing(PdfPage(document, number)) as page:
                    sheet = _sheet(page, number, request)
            except InputError as error:
                raise InputError(f"page {number}: {error}") from error
            yield sheet
            if done % PAGES_PER_OPENING == 0:
                document.reopen()


def _sheet(page: PdfPage, number: int, request: Request) -> Sheet:
    if not (proofreader := request.proofreader) or not (found := glyphs.of(page)):
        return Sheet(page.render(), number, page.dpi)
    pixels = page.render()
    shown, rest, background = visibility.of(page, found, pixels)
    layer = unshown.judged(rest, background, proofreader, request.force)
    if request.force:
        sound, unsound, replaced = [], shown, True
    else:
        whole, joined = Pyramid(pixels), lines.join(shown)
        votes = trust.votes_on_fonts(joined, whole, proofreader)
        kept, rejected, changed = repair.repaired(joined, votes, whole, proofreader)
        sound = [*map(raised.with_scripts, kept), *(line.embedded for line in layer.sound)]
        unsound = [glyph for line in rejected for glyph in line.glyphs]
        replaced = changed or layer.replaced or len(unsound) >= min(STRAY_GLYPHS, len(found))
    # What is known need not be found again, and may lie across what is not, as a watermark does.
    if unsound:
        with page.without({each.owner for each in shown + rest} - {each.owner for each in unsound}):
            background = page.render()
    return Sheet(background, number, page.dpi, sound, replaced, layer.hidden)
