"""Gives a tagged PDF for each kind of source file."""

import random
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import articles
import pikepdf
import pypdfium2
import tags
import typesetting
from labelling import true_blocks
from lxml import html  # type: ignore[import-untyped]
from marks import Marks
from parts import DoubtfulError
from playwright.sync_api import Playwright

JATS, HTML = {".xml", ".nxml"}, {".html", ".htm"}
SUFFIXES = {".pdf"} | JATS | HTML | typesetting.OFFICE
RESTYLED_PAGES = 7  # of a PDF, that are set again


class Sources:
    """With `restyle`, a document is set again in a random style. JATS always is."""

    def __init__(self, playwright: Playwright, pictures: list[Path], folder: Path) -> None:
        self._playwright, self._pictures, self._folder = playwright, pictures, folder

    @cached_property
    def _browser(self) -> typesetting.Browser:
        return typesetting.Browser(self._playwright, self._pictures)

    def tagged(self, file: Path, restyle: bool, dice: random.Random) -> Path:
        suffix, made = file.suffix.lower(), self._folder / "made.pdf"
        if suffix in typesetting.OFFICE:
            file = typesetting.from_office(file, self._folder)
        if suffix in HTML and not restyle:
            self._browser.as_written(file, made, dice)
            return made
        if suffix in JATS:
            front, blocks = articles.from_jats(file)
        elif restyle:
            front, blocks = "", _of_html(file) if suffix in HTML else _of_pdf(file, dice)
        else:
            return file
        if len(blocks) < 5:
            raise DoubtfulError("too little text")
        self._browser.as_article(front, blocks, made, dice)
        return made


def _of_html(file: Path) -> list[str]:
    return [html.tostring(block, encoding="unicode") for block in typesetting.parsed(file).body]


def _of_pdf(file: Path, dice: random.Random) -> list[str]:
    blocks: list[str] = []
    with pikepdf.open(file) as source, closing(pypdfium2.PdfDocument(file)) as pdf:
        tree, first = tags.read_tree(source), dice.randint(0, max(len(pdf) - RESTYLED_PAGES, 0))
        for index in range(first, min(first + RESTYLED_PAGES, len(pdf))):
            with suppress(DoubtfulError):
                page = pdf[index]
                parts = true_blocks(tree, index, Marks(page, source.pages[index]))
                blocks += articles.from_blocks(parts, page)
    return blocks
