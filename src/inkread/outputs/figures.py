"""Cuts figures and formulas out of the source, since a result holds no pixels."""

import io
import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import IO, NamedTuple, Self

import cv2
import numpy as np
from PIL import Image

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.core.imaging import resize
from inkread.core.results import Block, bounds
from inkread.core.selection import Selection
from inkread.core.signatures import kind_of
from inkread.inputs import images
from inkread.joining.passages import Passage
from inkread.joining.upright import UprightPage
from inkread.outputs.result import Result
from inkread.system import files

MOST_PIXELS = 4_000_000  # of a picture: half an A4 page at 300 dpi
PADDING = 0.003  # of the page's short side
SAME_SHAPE = 0.02
# A page is blank unless this share of it differs from its paper by this many grey levels.
LEAST_INK, INK_CONTRAST = 0.004, 40


class CutPicture(NamedTuple):
    """`width` and `height` are in short sides of the page."""

    content: bytes
    extension: str
    width: float
    height: float


def is_picture(block: Block) -> bool:
    """A figure or formula with neither an outline nor lines is only its text."""
    return block.kind in ("figure", "formula") and bool(block.outlines or not block.text)


def box(passage: Passage) -> tuple[int, int, int, int]:
    outlines = passage.block.outlines
    return bounds(outlines) if outlines else (0, 0, *passage.page.pixels)


class FigureCutter:
    """Opens the source at the first figure, and decodes only pages that have one, in order."""

    def __init__(self, result: Result) -> None:
        self._result, self._source, self._stack = result, result.source, ExitStack()
        self._decode: Callable[[int], Rgb] | None = None
        self._latest: tuple[int, Rgb] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def cut(self, passage: Passage) -> CutPicture | None:
        """None without a source, and for a blank page."""
        page, outlined = passage.page, bool(passage.block.outlines)
        if (pixels := self._pixels(page)) is None:
            self._result.report.missing_pictures += outlined
            return None
        scale, padding = len(pixels) / page.pixels[1], PADDING * min(page.pixels)
        left, top, right, bottom = box(passage)
        rows, columns = (
            slice(max(round((start - padding) * scale), 0), max(round((end + padding) * scale), 0))
            for start, end in ((top, bottom), (left, right))
        )
        crop = np.rot90(pixels[rows, columns], page.angle // 90)
        if not crop.size or (not outlined and _is_blank(crop)):
            return None
        height, width = (side / min(pixels.shape[:2]) for side in crop.shape[:2])
        return CutPicture(*_encoded(crop), width, height)

    def _pixels(self, page: UprightPage) -> Rgb | None:
        if self._source is None:
            return None
        if self._latest and self._latest[0] == page.number:
            return self._latest[1]
        try:
            with inputs.naming_source(self._source):
                if not self._decode or (self._latest and page.number < self._latest[0]):
                    self._decode = self._opened(self._source)
                self._latest = page.number, self._decode(page.number)
                check_shape(self._latest[1], page.number, *page.pixels)
        except InputError:
            if not self._result.source_is_guessed:
                raise
            self._source = None
            return None
        return self._latest[1]

    def _opened(self, source: inputs.Source) -> Callable[[int], Rgb]:
        self._stack.close()
        if isinstance(source, np.ndarray | Image.Image):
            return lambda _: inputs.first_page(source)
        if isinstance(source, io.IOBase) and source.seekable():  # the reader may still be using it
            place, shared = source.tell(), source
            files.copy_all(shared, source := self._stack.enter_context(files.spool()))  # type: ignore[arg-type]
            shared.seek(place)
            source.seek(0)
        file = self._stack.enter_context(inputs.opened(source))
        return self._pdf_pages(file) if kind_of(file) == "PDF" else _image_pages(file)

    def _pdf_pages(self, file: IO[bytes]) -> Callable[[int], Rgb]:
        from inkread.inputs import pdf

        document = pdf.document.PdfFile(file, self._result.password)
        self._stack.callback(document.close)

        def decode(number: int) -> Rgb:
            Selection.of(number).among(document.count)
            with closing(pdf.page.PdfPage(document, number)) as page:
                return page.render()

        return decode


def check_shape(pixels: Rgb, number: int, width: int, height: int) -> None:
    """Another resolution is accepted, since earlier releases rendered some PDFs differently."""
    rows, columns = pixels.shape[:2]
    if abs(columns * height / (rows * width) - 1) > SAME_SHAPE:
        raise InputError(
            f"page {number} has {columns}x{rows} pixels, but was read at {width}x{height}",
            "needs_source",
            "give the file that was read as the source",
        )


def _image_pages(file: IO[bytes]) -> Callable[[int], Rgb]:
    frames = images.frames(file, Selection())

    def decode(number: int) -> Rgb:
        for found, image in frames:
            if found == number:
                return images.as_shown(image).pixels
        raise InputError(f"there is no page {number}")

    return decode


def _is_blank(pixels: Rgb) -> bool:
    """The border is left out, as scanners often darken it."""
    rows, columns = (side // 20 for side in pixels.shape[:2])
    step = max(min(pixels.shape[:2]) // 300, 1)
    inner = pixels[rows : -rows or None : step, columns : -columns or None : step].astype(np.int16)
    differences = np.abs(inner - np.median(inner[::4, ::4], (0, 1)).astype(np.int16)).max(2)
    return bool((differences > INK_CONTRAST).mean() < LEAST_INK)


def _encoded(pixels: Rgb) -> tuple[bytes, str]:
    """PNG for a drawing, in which most neighbours are equal. JPEG for a photograph or a scan."""
    rows, columns = pixels.shape[:2]
    scale = min(math.sqrt(MOST_PIXELS / (rows * columns)), 60_000 / max(rows, columns), 1)
    pixels = resize(np.ascontiguousarray(pixels), *(math.ceil(s * scale) for s in (columns, rows)))
    sample = pixels[:: max(len(pixels) // 64, 1), :, 1]
    steps = np.abs(np.diff(sample.astype(np.int16)))
    is_drawn = np.count_nonzero((steps > 0) & (steps < 8)) <= 0.04 * steps.size
    extension, options = (".png", []) if is_drawn else (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 88])
    _, content = cv2.imencode(extension, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)
    return content.tobytes(), extension
