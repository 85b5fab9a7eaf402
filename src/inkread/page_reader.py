"""The path of a page: detect, draft, orient, separate, rescore, filter, arrange."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import cv2

from inkread.core.arrays import Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid, is_blank
from inkread.core.results import Line, Page
from inkread.core.transcript import PlacedText, Transcript
from inkread.detection.detector import QUICK, THOROUGH, USUAL, Detail, LineDetector
from inkread.inputs.decoded_page import DecodedPage
from inkread.layout import dashes, evidence, orientation, pinyin, sideways, sifting, tight
from inkread.layout.arranging.arrangement import arrange
from inkread.layout.arranging.blocks import watermark_block
from inkread.layout.network.predictor import LayoutPredictor
from inkread.layout.overprint import crossing
from inkread.layout.overprint.separation import Layers, Separator
from inkread.layout.words import build_line, embedded_line
from inkread.recognition import punctuation, unread
from inkread.recognition.allowed import AllowList
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import (
    ACCURATE,
    FAST,
    SINGLE_PASS,
    SKIM,
    Draft,
    Effort,
    Recognizer,
    choose_efforts,
)

FEW_SAMPLES = 24
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
Drafts = dict[Band, Draft]


class Mode(NamedTuple):
    """How much work a page gets. Without an `effort`, it is chosen line by line."""

    detail: Detail = USUAL
    effort: Effort | None = None
    aside: Effort = SINGLE_PASS  # for what the layout asks to have read


FAST_MODE, USUAL_MODE, ACCURATE_MODE = Mode(QUICK, FAST, FAST), Mode(), Mode(THOROUGH, ACCURATE)


@dataclass(frozen=True)
class PageReader:
    """The three networks, with a reader's options."""

    detector: LineDetector
    recognizer: Recognizer
    layout: LayoutPredictor
    mode: Mode = USUAL_MODE
    allowed: AllowList | None = None

    def read(self, decoded: DecodedPage) -> Page:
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
            read = partial(self.read_bands, page)
            found = evidence.gather(page, lines, angle, read, self.only_allowed, shown)
            blocks = arrange(page, found, angle, self.layout, seals)
        blocks += watermark_block(watermark + built(layers.watermark))
        metadata = decoded.number, decoded.dpi, decoded.text_replaced, decoded.hidden_text
        return Page(width, height, angle, tuple(blocks), *metadata)

    def _find_text(self, decoded: DecodedPage) -> tuple[int, Layers[list[PlacedText]]]:
        """The page's angle, and the lines read from its pixels, apart from a PDF's own text."""
        page, embedded = Pyramid(decoded.pixels), decoded.embedded
        if decoded.searched == range(0) or is_blank(page.pixels):
            return orientation.page_angle([], embedded), Layers(page, [], [], [])
        self.recognizer.prepare()
        self.layout.prepare()
        known = [each.band for each in embedded]
        drafts = self._draft(page, self.detect(page, decoded.searched), known)
        votes = (_first_reading(*each) for each in drafts.items() if _is_promising(*each))
        angle = orientation.page_angle(votes, embedded)
        back = orientation.turning_back(angle, page.width, page.height)
        upright = _turned(page, -angle)
        if angle:  # start again, so that a turned page gives what the upright one does
            known = [band.mapped(cv2.invertAffineTransform(back)) for band in known]
            drafts = self._draft(upright, self.detect(upright), known)
        layers = self._read_layers(upright, drafts, known)

        def on_page(lines: list[PlacedText]) -> list[PlacedText]:
            return [PlacedText(band.mapped(back), text) for band, text in lines]

        seals = [(cv2.transform(o[None], back)[0], on_page(own)) for o, own in layers.seals]
        page = _turned(layers.page, angle) if seals else page
        return angle, Layers(page, on_page(layers.body), on_page(layers.watermark), seals)

    def _read_layers(
        self, page: Pyramid, drafts: Drafts, known: list[Band]
    ) -> Layers[list[PlacedText]]:
        """Finishes the drafts of an upright page: its body, its watermark and its seals."""
        read = partial(self.recognizer.read, effort=self.mode.aside)
        separator = Separator(self.detect, partial(self._draft, known=known), read)
        layers = separator.layers(page, drafts, known)
        draft = partial(self._draft, layers.page, known=known)
        in_rows = pinyin.in_rows(layers.page, layers.body, draft)
        body = self._body_lines(layers.page, dashes.extended(layers.page, in_rows, draft), known)
        allowed_body = self._allowed_lines(body)
        if layers.seals and not (known or allowed_body):  # the seal is what the user wants read
            return Layers(page, self._allowed_lines(self._body_lines(page, drafts, known)), [], [])

        def aside(own: Drafts) -> list[PlacedText]:
            beside = known or [line.band for line in body]
            return self._allowed_lines(sifting.sift(self._finish(own), beside))

        seals = [(outline, aside(own)) for outline, own in layers.seals]
        return Layers(layers.page, allowed_body, aside(layers.watermark), seals)

    def _allowed_lines(self, lines: list[PlacedText]) -> list[PlacedText]:
        limited = (PlacedText(band, self.only_allowed(text)) for band, text in lines)
        return [line for line in limited if line.transcript.text]

    def _body_lines(self, page: Pyramid, drafts: Drafts, known: list[Band]) -> list[PlacedText]:
        lines = sifting.sift(self._finish(drafts), known)
        lines = sideways.realigned(lines, partial(self.read_bands, page))
        whole = tight.whole_band([line.band for line in lines], page.width, page.height)
        if whole and not known:  # the image may be one tightly cropped line, so read it whole too
            for reading in self._finish(self._draft(page, [whole])):
                lines = tight.choose(reading, lines)
        lines = [punctuation.normalized(page, line) for line in lines]
        return lines + _illegible(drafts, [line.band for line in lines])

    def only_allowed(self, transcript: Transcript) -> Transcript:
        """Applies `allow`. It comes last: other characters also help to find and orient text."""
        return self.allowed.applied(transcript) if self.allowed else transcript

    def read_bands(
        self, page: Pyramid, bands: Sequence[Band], effort: Effort | None = None
    ) -> list[Transcript]:
        return self.recognizer.read([cut(page, band) for band in bands], effort or self.mode.aside)

    def read_pdf_samples(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        """A whole OCR layer is read as a page is. A few doubtful samples get the full trunk."""
        many = len(bands) > FEW_SAMPLES
        return self.read_bands(page, bands, SKIM if many else SINGLE_PASS)

    def skim_pdf_samples(self, page: Pyramid, bands: Sequence[Band]) -> list[Transcript]:
        crops = [cut(page, band) for band in bands]
        drafts = self.recognizer.draft(crops, [FAST] * len(crops))
        return [draft.transcript for draft in drafts]

    def detect(self, page: Pyramid, searched: range | None = None) -> list[Band]:
        return self.detector.detect(page, self.mode.detail, searched)

    def _draft(self, page: Pyramid, bands: list[Band], known: Sequence[Band] = ()) -> Drafts:
        """The first reading of each band that is not `known`. One upside down is reversed."""
        bands = sifting.unknown(bands, known)
        effort = self.mode.effort
        efforts = [effort] * len(bands) if effort else choose_efforts(bands)
        drafts = self.recognizer.draft([cut(page, band) for band in bands], efforts)
        return {
            band.reversed() if draft.flipped else band: draft
            for band, draft in zip(bands, drafts, strict=True)
        }

    def _finish(self, drafts: Drafts) -> list[PlacedText]:
        """Rescores the drafts that may be text, and marks their unread runs."""
        drafts = {band: draft for band, draft in drafts.items() if _is_promising(band, draft)}
        page_text = (draft.transcript.text for draft in drafts.values())
        finished = self.recognizer.finish([*drafts.values()], page_text)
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
