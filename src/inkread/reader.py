"""The path of a page: load, detect, orient, recognize, order."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import cast

import cv2

from inkread import inputs, model_folder
from inkread.arrays import Rgb
from inkread.cores import usable_cores
from inkread.detection.detector import Detector
from inkread.errors import InputError, ModelError
from inkread.geometry import Band, as_polygon
from inkread.imaging import paper_colour
from inkread.inputs import Source
from inkread.layout import order, orientation, sifting, tight
from inkread.layout.words import build_line
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import FULL, Draft, Recognizer, economical
from inkread.results import Block, Document, Page, Reading, Region
from inkread.runtime import Runtime
from inkread.transcript import PlacedText

CROPS_AT_ONCE = 256
_UPRIGHT = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


class Reader:
    """Reads images. One reader can be shared between threads.

    `model` is a model folder; the shipped one fills in for what it lacks. `threads` is how many
    cores the reader may use, all by default. `accurate` trades speed for a closer look at pages
    and the full recognizer on every line.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        device: str = "cpu",
        accurate: bool = False,
    ) -> None:
        if device != "cpu":
            raise ModelError(f"device {device!r} is not available; inkread runs on 'cpu'")
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        folder = None if model is None else Path(model)
        runtime = Runtime(threads or usable_cores())
        self._detector = Detector(model_folder.load(folder, "detector"), runtime, thorough=accurate)
        self._recognizer = Recognizer(model_folder.load(folder, "recognizer"), runtime)
        self._accurate = accurate

    def read(self, source: Source) -> Document:
        """Read a path, bytes, a binary file, a PIL image or an RGB array."""
        return Document(inputs.path_of(source), tuple(self.pages(source)))

    def pages(self, source: Source) -> Iterator[Page]:
        """Like `read`, one page at a time."""
        return map(self._read_page, inputs.pages(source))

    def detect(self, image: Source) -> list[Region]:
        """Where the lines of an image's first page stand, row by row, without reading them."""
        page = inputs.first_page(image)
        height, width = page.shape[:2]
        bands = self._detector.detect(page)
        return [
            Region(as_polygon(bands[k].outline, width, height), round(bands[k].score, 3))
            for row in order.rows(bands)
            for k in row
        ]

    def recognize(self, crops: Iterable[Source]) -> list[Reading]:
        """Read images that each hold one line of text."""
        if inputs.is_one_image(crops):
            raise InputError("recognize takes a list of crops; put a single one in a list")
        images = map(inputs.first_page, crops)
        readings = []
        while some := list(islice(images, CROPS_AT_ONCE)):
            readings += [Reading(t.text, t.confidence) for t in self._recognizer.read(some)]
        return readings

    def _read_page(self, page: Rgb) -> Page:
        self._recognizer.prepare()
        height, width = page.shape[:2]
        drafts = self._draft(page, self._detector.detect(page))
        angle = orientation.page_angle(PlacedText(band, draft.transcript) for band, draft in drafts)
        if angle:  # start again, so that a turned page gives what the upright one does
            page = cast(Rgb, cv2.rotate(page, _UPRIGHT[angle]))
            drafts = self._draft(page, self._detector.detect(page))
        lines = sifting.sift(self._finish(drafts))
        if whole := tight.whole_band([line.band for line in lines], *page.shape[1::-1]):
            (reading,) = self._finish(self._draft(page, [whole]))
            lines = tight.choose(reading, lines)

        back = orientation.turning_back(angle, width, height)
        built = [build_line(band.mapped(back), text, width, height) for band, text in lines]
        rows = order.rows([line.band for line in lines])
        return Page(width, height, angle, tuple(Block(tuple(built[k] for k in r)) for r in rows))

    def _draft(self, page: Rgb, bands: list[Band]) -> list[tuple[Band, Draft]]:
        """A first reading of each band that may be text, with the band turned to match."""
        paper = paper_colour(page)
        efforts = [FULL] * len(bands) if self._accurate else economical(bands)
        drafts = self._recognizer.draft([cut(page, band, paper) for band in bands], efforts)
        return [
            (band.reversed() if draft.flipped else band, draft)
            for band, draft in zip(bands, drafts, strict=True)
            if sifting.is_promising(PlacedText(band, draft.transcript))
        ]

    def _finish(self, drafts: list[tuple[Band, Draft]]) -> list[PlacedText]:
        transcripts = self._recognizer.finish([draft for _, draft in drafts])
        return list(map(PlacedText, (band for band, _ in drafts), transcripts))


def read(source: Source) -> Document:
    """Read with a shared reader that has the default settings."""
    return _default_reader().read(source)


@cache
def _default_reader() -> Reader:
    return Reader()
