"""The library's entry point: opens a model, and reads files, images and crops with it."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from inkread import inputs
from inkread.core.errors import InputError
from inkread.core.geometry import as_polygon
from inkread.core.imaging import Pyramid
from inkread.core.modes import check_mode
from inkread.core.results import Document, Page, Reading, Region
from inkread.core.selection import Pages, Selection
from inkread.detection.detector import open_detector
from inkread.inputs import Source
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions, Verifier
from inkread.joining.linking import linked
from inkread.layout.boxes import Frame
from inkread.layout.rows import rows
from inkread.models import model_folder
from inkread.page_reader import ACCURATE_MODE, FAST_MODE, USUAL_MODE, PageReader
from inkread.recognition import probe, recognizer, unread
from inkread.recognition.allowed import AllowList
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.runtime import open_runtime
from inkread.system.cores import usable_cores
from inkread.system.memory import MemoryTrimmer
from inkread.system.ordered_map import in_order

CROPS_AT_ONCE, MAX_PAGES_AT_ONCE = 256, 4


class Reader:
    """Reads images and PDFs. One reader can be shared between threads.

    `model` is a model folder; the shipped model supplies what it lacks. `threads` is how many
    cores the reader may use, all by default. `device` is "cpu" or "cuda". `fast` reads every line
    with the small recognizer. `accurate` is slower: it detects at a larger scale and rescores more
    lines. `allow` lists the only characters to output, besides the space. `lexicon` lists the words
    that a CRNN should prefer.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        device: str = "cpu",
        fast: bool = False,
        accurate: bool = False,
        allow: str | None = None,
        lexicon: Iterable[str] | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        if isinstance(lexicon, str):
            raise TypeError("lexicon takes a list of words, not one text or a path")
        folder = None if model is None else Path(model)
        self._threads = threads or usable_cores()
        self._trimmer = MemoryTrimmer(self._threads)
        runtime = open_runtime(device, self._threads)
        detector = open_detector(model_folder.load(folder, "detector"), runtime)
        recognizer_model = model_folder.load(folder, "recognizer")
        self._alphabet, has_probe = recognizer_model.alphabet, probe.is_fitted_to(recognizer_model)
        borrowed = None if has_probe else BorrowedProbe(runtime, self._alphabet)
        line_reader = recognizer.Recognizer(recognizer_model, runtime, lexicon, borrowed)
        layout = model_folder.load(folder, "layout").open_reader(runtime)
        self._page_reader = PageReader(detector, line_reader, layout)
        self._set_options(fast, accurate, allow)

    def with_options(
        self, *, fast: bool = False, accurate: bool = False, allow: str | None = None
    ) -> "Reader":
        """A reader with these options instead, which shares this one's networks and threads."""
        other = copy(self)
        other._set_options(fast, accurate, allow)
        return other

    def _set_options(self, fast: bool, accurate: bool, allow: str | None) -> None:
        check_mode(fast, accurate)
        allowed = None if allow is None else AllowList(allow, self._alphabet)
        with_prior = self._page_reader.recognizer.with_prior(allowed)
        mode = FAST_MODE if fast else ACCURATE_MODE if accurate else USUAL_MODE
        self._page_reader = replace(
            self._page_reader, recognizer=with_prior, mode=mode, allowed=allowed
        )

    def read(
        self,
        source: Source,
        *,
        pages: Pages = None,
        password: str | None = None,
        force: bool = False,
    ) -> Document:
        """Read a path, bytes, a binary file, a PIL image or an RGB array.

        `pages` is numbers from 1, or text such as "1-3,7". A PDF's own text is kept where it is
        correct, unless `force` is set.
        """
        found = self.pages(source, pages=pages, password=password, force=force)
        return Document(inputs.path_of(source), tuple(found))

    def pages(
        self,
        source: Source,
        *,
        pages: Pages = None,
        password: str | None = None,
        force: bool = False,
    ) -> Iterator[Page]:
        """Like `read`, one page at a time."""
        return linked(self.separate_pages(source, pages=pages, password=password, force=force))

    def separate_pages(
        self,
        source: Source,
        *,
        pages: Pages = None,
        password: str | None = None,
        force: bool = False,
    ) -> Iterator[Page]:
        """Like `pages`, but no page depends on those before it. Nothing is marked as continued."""
        page_reader = self._page_reader
        verifier = Verifier(page_reader.read_pdf_samples, page_reader.skim_pdf_samples)
        options = DecodeOptions(Selection.of(pages), password, verifier, force)
        decoded_pages = inputs.decode(source, options)

        def read(decoded: DecodedPage) -> Page:
            with inputs.naming_source(source):  # for a page that does not fit into memory
                return page_reader.read(decoded)

        if self._threads == 1:
            return self._trimmer.between(map(read, decoded_pages))
        # One page alone leaves cores idle while it is decoded and laid out.
        at_once = min(self._threads, MAX_PAGES_AT_ONCE)
        pool = ThreadPoolExecutor(at_once, "inkread-page")
        return self._trimmer.between(in_order(pool, read, decoded_pages, at_once + 1))

    def detect(self, image: Source) -> list[Region]:
        """Find the lines of an image's first page, row by row, without reading them."""
        page = Pyramid(inputs.first_page(image))
        regions = [
            Region(as_polygon(band.outline, page.width, page.height), round(band.score, 3))
            for band in self._page_reader.detect(page)
        ]
        frame = Frame.along((region.polygon for region in regions), 0)
        if sum(frame.crosses(region.polygon) for region in regions) > 2 / 3 * len(regions):
            frame = frame.turned(downwards=True)
        self._trimmer.trim()
        by_box = {frame.box(region.polygon): region for region in regions}
        return [by_box[box] for row in rows(by_box) for box in row]

    def recognize(self, crops: Iterable[Source]) -> list[Reading]:
        """Read images that each hold one line of text."""
        if inputs.is_one_image(crops):
            raise InputError("recognize takes a list of crops; put a single one in a list")
        images = map(inputs.first_page, crops)
        readings, effort = [], self._page_reader.mode.effort or recognizer.RESCORE
        while batch := list(islice(images, CROPS_AT_ONCE)):
            for each in self._page_reader.recognizer.read_any_direction(batch, effort):
                read = self._page_reader.only_allowed(unread.marked_crop(each))
                readings.append(Reading(read.text, read.confidence))
            self._trimmer.trim()
        return readings


def read(
    source: Source, *, pages: Pages = None, password: str | None = None, force: bool = False
) -> Document:
    """Like `Reader.read`, with a shared reader that has the default settings."""
    return _default_reader().read(source, pages=pages, password=password, force=force)


_default_reader = cache(Reader)
