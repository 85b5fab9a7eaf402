"""Labelled pages for the layout network. They are only boxes, so one takes a few milliseconds."""

from inkread.synthesis.layouts import articles, noise, paperwork, screens
from inkread.synthesis.layouts.content import Content
from inkread.synthesis.layouts.labels import LabelledSketch
from inkread.synthesis.layouts.sheet import Sheet
from inkread.synthesis.random_values import weighted

PAGES = {
    articles.article: 36, articles.lone_table: 16, articles.annual_report: 7,
    articles.with_sidebar: 5, articles.newspaper: 6, articles.spread: 3, articles.notebook: 2.5,
    paperwork.form: 7, paperwork.statement: 4, paperwork.receipt: 4, paperwork.vat_invoice: 1.5,
    screens.slide: 4, screens.phone: 2, screens.window: 2, screens.sign: 3, screens.note: 9,
    screens.listing: 2.5,
}  # fmt: skip


def page(content: Content) -> LabelledSketch:
    """Draws from the global generators."""
    make = weighted(PAGES)
    while True:
        sheet = Sheet(content, 1 if make is paperwork.vat_invoice else 0.45)
        make(sheet)
        if len(sheet.pieces) > 1:
            return noise.measured(sheet)
