"""The path of a page: decode, detect, draft, orient, separate, rescore, filter, arrange."""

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
from inkread.core.modes import check_mode
from inkread.core.results import Document, Line, Page, Reading, Region
from inkread.core.selection import Pages, Selection
from inkread.core.transcript import PlacedText, Transcript
from inkread.detection.detector import open_detector
from inkread.inputs import Source
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions, Verifier
from inkread.joining.linking import linked
from inkread.layout import dashes, evidence, orientation, pinyin, sideways, sifting, tight
from inkread.layout.arranging.arrangement import arrange
from inkread.layout.arranging.blocks import watermark_block
from inkread.layout.boxes import Frame
from inkread.layout.overprint import crossing
from inkread.layout.overprint.separation import Layers, Separator
from inkread.layout.rows import rows
from inkread.layout.words import build_line, embedded_line
from inkread.models import model_folder
from inkread.recognition import probe, punctuation, recognizer, unread
from inkread.recognition.allowed import AllowList
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import Draft, Effort, choose_efforts
from inkread.runtime import open_runtime
from inkread.system.cores import usable_cores
from inkread.system.memory import MemoryTrimmer
from inkread.system.ordered_map import in_order

CROPS_AT_ONCE, MAX_PAGES_AT_ONCE, FEW_SAMPLES = 256, 4, 24
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
Drafts = dict[Band, Draft]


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
        self._detector = open_detector(model_folder.load(folder, "detector"), runtime)
        recognizer_model = model_folder.load(folder, "recognizer")
        borrowed = None if probe.is_fitted_to(recognizer_model) else BorrowedProbe(runtime)
        self._recognizer = recognizer.Recognizer(recognizer_model, runtime, lexicon, borrowed)
        self._layout = model_folder.load(folder, "layout").open_reader(runtime)
        self._alphabet = recognizer_model.alphabet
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
        self._accurate = accurate
        # The effort for every line, unless it is chosen line by line, and that for lone marks.
        self._effort = recognizer.FAST if fast else recognizer.ACCURATE if accurate else None
        self._single_pass = recognizer.FAST if fast else recognizer.SINGLE_PASS
        self._allowed = None if allow is None else AllowList(allow, self._alphabet)
        self._recognizer = self._recognizer.with_prior(self._allowed)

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
        verifier = Verifier(self._read_pdf_samples, self._skim_pdf_samples)
        options = DecodeOptions(Selection.of(pages), password, verifier, force)
        decoded_pages = inputs.decode(source, options)

        def read(decoded: DecodedPage) -> Page:
            with inputs.naming_source(source):  # for a page that does not fit into memory
                return self._read_page(decoded)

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
            for band in self._detect(page)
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
        readings, effort = [], self._effort or recognizer.RESCORE
        while batch := list(islice(images, CROPS_AT_ONCE)):
            for each in self._recognizer.read_any_direction(batch, effort):
                read = self._only_allowed(unread.marked_crop(each))
                readings.append(Reading(read.text, read.confidence))
            self._trimmer.trim()
        return readings

    def _read_page(self, decoded: DecodedPage) -> Page:
        width, height = decoded.pixels.shape[1::-1]
        angle, layers = self._find_text(decoded)
        page = layers.page

        def built(placed: list[PlacedText]) -> list[Line]:
            return [build_line(band, text, width, height) for band, text in placed]

        lines = [embedded_line(each, width, height) for each in decoded.embedded]
        lines, watermark = crossing.divided(lines + built(layers.body))
        seals = [(outline, built(own)) for outline, own in layers.seals]
        blocks = []
        if lines:
            shown = page if decoded.with_text is None else Pyramid(decoded.with_text)
            read = partial(self._read_bands, page)
            found = evidence.gather(page, lines, angle, read, self._only_allowed, shown)
            blocks = arrange(page, found, angle, self._layout, seals)
        blocks += watermark_block(watermark + built(layers.watermark))
        metadata = decoded.number, decoded.dpi, decoded.text_replaced, decoded.hidden_text
        return Page(width, height, angle, tuple(blocks), *metadata)

    def _find_text(self, decoded: DecodedPage) -> tuple[int, Layers[list[PlacedText]]]:
        """The page's angle, and the lines read from its pixels, apart from a PDF's own text."""
        page, embedded = Pyramid(decoded.pixels), decoded.embedded
        known = [each.band for each in embedded]
        if decoded.only_rules or is_blank(page.pixels):
            return orientation.page_angle([], embedded), Layers(page, [], [], [])
        self._recognizer.prepare()
        self._layout.prepare()
        drafts = self._draft(page, self._detect(page), known)
        votes = (_first_reading(*each) for each in drafts.items() if _is_promising(*each))
        angle = orientation.page_angle(votes, embedded)
        back = orientation.turning_back(angle, page.width, page.height)
        upright = _turned(page, -angle)
        if angle:  # start again, so that a turned page gives what the upright one does
            known = [band.mapped(cv2.invertAffineTransform(back)) for band in known]
            drafts = self._draft(upright, self._detect(upright), known)
        read = partial(self._recognizer.read, effort=self._single_pass)
        separator = Separator(self._detect, partial(self._draft, known=known), read)
        layers = separator.layers(upright, drafts, known)
        draft = partial(self._draft, layers.page, known=known)
        mended = dashes.extended(
            layers.page, pinyin.in_rows(layers.page, layers.body, draft), draft
        )
        body = self._body_lines(layers.page, mended, known)

        def on_page(lines: list[PlacedText]) -> list[PlacedText]:
            limited = (PlacedText(b.mapped(back), self._only_allowed(text)) for b, text in lines)
            return [line for line in limited if line.transcript.text]

        def aside(own: Drafts) -> list[PlacedText]:
            return on_page(sifting.sift(self._finish(own), known or [line.band for line in body]))

        if layers.seals and not (known or on_page(body)):  # the seal is what the user wants read
            return angle, Layers(page, on_page(self._body_lines(upright, drafts, known)), [], [])
        seals = [(cv2.transform(o[None], back)[0], aside(own)) for o, own in layers.seals]
        page = _turned(layers.page, angle) if seals else page
        return angle, Layers(page, on_page(body), aside(layers.watermark), seals)

    def _body_lines(self, page: Pyramid, drafts: Drafts, known: list[Band]) -> list[PlacedText]:
        lines = sifting.sift(self._finish(drafts), known)
        lines = sideways.realigned(lines, partial(self._read_bands, page))
        whole = tight.whole_band([line.band for line in lines], page.width, page.height)
        if whole and not known:  # the image may be one tightly cropped line, so read it whole too
            for reading in self._finish(self._draft(page, [whole])):
                lines = tight.choose(reading, lines)
        lines = [punctuation.normalized(page, line) for line in lines]
        return lines + _illegible(drafts, [line.band for line in lines])

    def _only_allowed(self, transcript: Transcript) -> Transcript:
        """Applies `allow`. It comes last: other characters also help to find and orient text."""
        return self._allowed.applied(transcript) if self._allowed else transcript

    def _read_bands(
        self, page: Pyramid, bands: Sequence[Band], effort: Effort | None = None
    ) -> list[Transcript]:
        return self._recognizer.read(
            [cut(page, band) for band in bands], effort or self._single_pass
        )

    def _read_pdf_samples(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        """A whole OCR layer is read as a page is. A few doubtful samples get the full trunk."""
        many = len(bands) > FEW_SAMPLES
        return self._read_bands(page, bands, recognizer.SKIM if many else recognizer.SINGLE_PASS)

    def _skim_pdf_samples(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        crops = [cut(page, band) for band in bands]
        drafts = self._recognizer.draft(crops, [recognizer.FAST] * len(crops))
        return [draft.transcript for draft in drafts]

    def _detect(self, page: Pyramid) -> list[Band]:
        return self._detector.detect(page, self._accurate)

    def _draft(self, page: Pyramid, bands: list[Band], known: Sequence[Band] = ()) -> Drafts:
        """The first reading of each band that is not `known`. One upside down is reversed."""
        bands = sifting.unknown(bands, known)
        efforts = [self._effort] * len(bands) if self._effort else choose_efforts(bands)
        drafts = self._recognizer.draft([cut(page, band) for band in bands], efforts)
        return {
            band.reversed() if draft.flipped else band: draft
            for band, draft in zip(bands, drafts, strict=True)
        }

    def _finish(self, drafts: Drafts) -> list[PlacedText]:
        """Rescores the drafts that may be text, and marks their unread runs."""
        drafts = {band: draft for band, draft in drafts.items() if _is_promising(band, draft)}
        page_text = (draft.transcript.text for draft in drafts.values())
        finished = self._recognizer.finish([*drafts.values()], page_text)
        return list(map(PlacedText, drafts, map(unread.marked, finished)))


def _turned(page: Pyramid, angle: int) -> Pyramid:
    """Turned clockwise by a multiple of 90 degrees."""
    return Pyramid(cast(Rgb, cv2.rotate(page.pixels, _TURNS[angle % 360]))) if angle else page


def _first_reading(band: Band, draft: Draft) -> PlacedText:
    return PlacedText(band, unread.marked(draft.transcript))


def _is_promising(band: Band, draft: Draft) -> bool:
    return sifting.is_promising(_first_reading(band, draft), reread=draft.effort.rescore_below > 0)


def _illegible(drafts: Drafts, kept: list[Band]) -> list[PlacedText]:
    """A mark for each line that the detector and the probe take for writing, but has no text."""
    given = set(kept)
    dropped = [
        PlacedText(band.reversed() if draft.flipped else band, draft.transcript)
        for band, draft in drafts.items()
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


_default_reader = cache(Reader)
