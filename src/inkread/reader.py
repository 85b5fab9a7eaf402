"""The path of a page: load, detect, orient, recognize, arrange."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import cast

import cv2

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.core.geometry import Band, as_polygon
from inkread.core.imaging import Pyramid, is_blank
from inkread.core.results import Document, Page, Reading, Region
from inkread.core.selection import Pages, Selection
from inkread.core.transcript import EmbeddedText, PlacedText, Transcript
from inkread.detection.detector import open_detector
from inkread.inputs import Source
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions
from inkread.layout import orientation, sifting, tight
from inkread.layout.arrangement import arrange
from inkread.layout.boxes import Frame
from inkread.layout.rows import rows
from inkread.layout.words import build_line, embedded_line
from inkread.models import model_folder
from inkread.recognition import probe, punctuation, unread
from inkread.recognition.allowed import AllowList
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import (
    ACCURATE,
    RESCORE,
    SINGLE_PASS,
    SKIM,
    Draft,
    Recognizer,
    choose_efforts,
)
from inkread.runtime import open_runtime
from inkread.system.cores import usable_cores
from inkread.system.ordered_map import in_order

CROPS_AT_ONCE, MOST_PAGES_AT_ONCE, FEW_SAMPLES = 256, 4, 24
_UPRIGHT = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


class Reader:
    """Reads images and PDFs. One reader can be shared between threads.

    `model` is a model folder; the shipped one fills in for what it lacks. `threads` is how many
    cores the reader may use, all by default. `device` is "cpu" or "cuda". `accurate` trades speed
    for a closer look at pages and at doubtful lines. `allow` holds the only characters to give,
    besides the space. `lexicon` holds the words that a CRNN is to prefer.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        device: str = "cpu",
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
        runtime = open_runtime(device, self._threads)
        self._detector = open_detector(model_folder.load(folder, "detector"), runtime)
        speller = model_folder.load(folder, "recognizer")
        examiner = None if probe.is_fitted_to(speller) else BorrowedProbe(runtime)
        self._recognizer = Recognizer(speller, runtime, lexicon, examiner)
        self._alphabet = speller.alphabet
        self._choose(accurate, allow)

    def with_options(self, *, accurate: bool = False, allow: str | None = None) -> "Reader":
        """A reader with these options instead, which shares this one's networks and threads."""
        other = copy(self)
        other._choose(accurate, allow)
        return other

    def _choose(self, accurate: bool, allow: str | None) -> None:
        self._accurate = accurate
        self._allowed = None if allow is None else AllowList(allow, self._alphabet)
        self._recognizer = self._recognizer.preferring(self._allowed)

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
        sound, unless `force` is set.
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
        request = DecodeOptions(Selection.of(pages), password, self._proofread, force)
        sheets = inputs.decode(source, request)

        def read(sheet: DecodedPage) -> Page:
            with inputs.naming_source(source):  # for a page that does not fit into memory
                return self._read_sheet(sheet)

        if self._threads == 1:
            return map(read, sheets)
        # One page alone leaves cores idle while it is decoded and laid out.
        at_once = min(self._threads, MOST_PAGES_AT_ONCE)
        return in_order(ThreadPoolExecutor(at_once, "inkread-page"), read, sheets, at_once + 1)

    def detect(self, image: Source) -> list[Region]:
        """Where the lines of an image's first page stand, row by row, without reading them."""
        page = Pyramid(inputs.first_page(image))
        regions = [
            Region(as_polygon(band.outline, page.width, page.height), round(band.score, 3))
            for band in self._detector.detect(page, self._accurate)
        ]
        frame = Frame.along((region.polygon for region in regions), 0)
        if sum(frame.crosses(region.polygon) for region in regions) > 2 / 3 * len(regions):
            frame = Frame(frame.turn * 1j)
        by_box = {frame.box(region.polygon): region for region in regions}
        return [by_box[box] for row in rows(by_box) for box in row]

    def recognize(self, crops: Iterable[Source]) -> list[Reading]:
        """Read images that each hold one line of text."""
        if inputs.is_one_image(crops):
            raise InputError("recognize takes a list of crops; put a single one in a list")
        images = map(inputs.first_page, crops)
        readings, effort = [], ACCURATE if self._accurate else RESCORE
        while some := list(islice(images, CROPS_AT_ONCE)):
            for each in self._recognizer.read_any_way(some, effort):
                read = self._limited(unread.marked_crop(each))
                readings.append(Reading(read.text, read.confidence))
        return readings

    def _read_sheet(self, sheet: DecodedPage) -> Page:
        page = Pyramid(sheet.pixels)
        width, height = page.width, page.height
        angle, placed = self._find_text(page, sheet.embedded)
        lines = [embedded_line(each, width, height) for each in sheet.embedded]
        lines += [build_line(band, text, width, height) for band, text in placed]
        blocks = arrange(page, lines, angle, partial(self._read_bands, page), self._limited)
        facts = sheet.number, sheet.dpi, sheet.text_replaced, sheet.hidden_text
        return Page(width, height, angle, tuple(blocks), *facts)

    def _find_text(
        self, page: Pyramid, embedded: Sequence[EmbeddedText]
    ) -> tuple[int, list[PlacedText]]:
        """The page's angle, and the text that it does not hold already."""
        known = [each.band for each in embedded]
        if is_blank(page.pixels):
            return orientation.page_angle([], embedded), []
        self._recognizer.prepare()
        drafts = self._draft_unknown(page, known)
        votes = (_first_reading(*each) for each in drafts if _is_promising(*each))
        angle = orientation.page_angle(votes, embedded)
        back = orientation.turning_back(angle, page.width, page.height)
        if angle:  # start again, so that a turned page gives what the upright one does
            page = Pyramid(cast(Rgb, cv2.rotate(page.pixels, _UPRIGHT[angle])))
            known = [band.mapped(cv2.invertAffineTransform(back)) for band in known]
            drafts = self._draft_unknown(page, known)
        lines = sifting.sift(self._finish(drafts), known)
        whole = tight.whole_band([line.band for line in lines], page.width, page.height)
        if whole and not known:
            for reading in self._finish(self._draft(page, [whole])):
                lines = tight.choose(reading, lines)
        lines = [punctuation.normalized(page, line) for line in lines]
        lines += _illegible(drafts, [line.band for line in lines])
        limited = (PlacedText(band.mapped(back), self._limited(text)) for band, text in lines)
        return angle, [line for line in limited if line.transcript.text]

    def _limited(self, transcript: Transcript) -> Transcript:
        """Last of all, because the other characters too show where text is and which way up."""
        return self._allowed.applied(transcript) if self._allowed else transcript

    def _read_bands(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        return self._recognizer.read([cut(page, band) for band in bands], SINGLE_PASS)

    def _proofread(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        """The skimmer repays loading for a whole OCR layer, but not for a few samples of fonts."""
        effort = SKIM if len(bands) > FEW_SAMPLES else SINGLE_PASS
        return self._recognizer.read([cut(page, band) for band in bands], effort)

    def _draft_unknown(self, page: Pyramid, known: list[Band]) -> list[tuple[Band, Draft]]:
        return self._draft(
            page, sifting.unknown(self._detector.detect(page, self._accurate), known)
        )

    def _draft(self, page: Pyramid, bands: list[Band]) -> list[tuple[Band, Draft]]:
        """A first reading of each band, with the band turned to match."""
        efforts = [ACCURATE] * len(bands) if self._accurate else choose_efforts(bands)
        drafts = self._recognizer.draft([cut(page, band) for band in bands], efforts)
        return [
            (band.reversed() if draft.flipped else band, draft)
            for band, draft in zip(bands, drafts, strict=True)
        ]

    def _finish(self, drafts: list[tuple[Band, Draft]]) -> list[PlacedText]:
        """The lines that may be text, with marks for their unread runs."""
        drafts = [each for each in drafts if _is_promising(*each)]
        around = (draft.transcript.text for _, draft in drafts)
        finished = self._recognizer.finish([draft for _, draft in drafts], around)
        return list(map(PlacedText, (band for band, _ in drafts), map(unread.marked, finished)))


def _first_reading(band: Band, draft: Draft) -> PlacedText:
    return PlacedText(band, unread.marked(draft.transcript))


def _is_promising(band: Band, draft: Draft) -> bool:
    return sifting.is_promising(_first_reading(band, draft), reread=draft.effort.sure > 0)


def _illegible(drafts: list[tuple[Band, Draft]], kept: list[Band]) -> list[PlacedText]:
    """A mark for each line that both networks take for writing, but that gave no text."""
    given = set(kept)
    dropped = [
        PlacedText(band.reversed() if draft.flipped else band, draft.transcript)
        for band, draft in drafts
        if band not in given
    ]
    return [
        PlacedText(band, unread.illegible(transcript))
        for band, transcript in sifting.illegible(dropped, kept)
    ]


def read(
    source: Source, *, pages: Pages = None, password: str | None = None, force: bool = False
) -> Document:
    """Like `Reader.read`, with a shared reader that has the default settings."""
    return _default_reader().read(source, pages=pages, password=password, force=force)


@cache
def _default_reader() -> Reader:
    return Reader()
