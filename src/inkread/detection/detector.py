"""Multi-scale detection: chooses the scale of each pass over a page, and merges their lines."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from inkread.core.geometry import Band, coverage
from inkread.core.imaging import Pyramid
from inkread.detection import dots
from inkread.detection.passes import Window, detection_pass
from inkread.models.model_folder import Model
from inkread.runtime import Runtime

SCALE_POWER = 0.27
MAX_ZOOM = 2.5
# A very long strip is scaled to fit MAX_PIXELS, but not below MIN_FIT_SCALE for that reason.
MAX_PIXELS, MIN_FIT_SCALE = 16_000_000, 0.7

# Text heights, in pixels of the network's input.
IDEAL, LARGE = 15, 100
ZOOM_OUT = 3.5

MAX_SIZE_RATIO, MAX_COVERED = 2.6, 0.6


class Detail(NamedTuple):
    """How closely a page is searched.

    The first pass keeps an image of `area` pixels at its size. It enlarges smaller ones and shrinks
    larger ones, but only part of the way, because large images tend to have finer print. Text that
    is then under `small` pixels high gets another pass.
    """

    area: int
    small: float


QUICK, USUAL, THOROUGH = Detail(280_000, 6.5), Detail(280_000, 8), Detail(800_000, 8)


class LineDetector(Protocol):
    """What each detector design implements."""

    def detect(
        self, page: Pyramid, detail: Detail = USUAL, searched: range | None = None
    ) -> list[Band]:
        """Only the `searched` rows of the page can hold text, if they are given."""


class Detection(NamedTuple):
    band: Band
    scale: float

    @property
    def size(self) -> float:
        return self.band.height * self.scale

    @property
    def priority(self) -> float:
        """Among duplicates, prefers long, high-scoring lines at a size that suits the network."""
        band = self.band
        size_penalty = max(math.log(IDEAL / self.size), math.log(self.size / LARGE), 0)
        length = 0.15 * math.log1p(band.length / band.height)
        return band.score + length - 0.05 * band.vertical - 0.2 * size_penalty


class Detector:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._network = runtime.open(model.networks["detector"], bf16=True, two_cores=True)
        self._runtime = runtime

    def detect(
        self, page: Pyramid, detail: Detail = USUAL, searched: range | None = None
    ) -> list[Band]:
        width, height = page.width, page.height
        whole = Window(0, 0, width, height)
        scale = first_scale(width, height, detail.area)
        first = self._run_pass(page, whole, scale, searched)
        found = first + self._small_print_pass(page, first, scale, detail)
        if thicker := dots.joined(page, [each.band for each in first]):
            found += self._run_pass(thicker, whole, scale, searched)
        latest = first
        while min(width, height) * scale > 1.5 * LARGE and _may_be_huge(latest):
            scale /= ZOOM_OUT
            latest = self._run_pass(page, whole, scale, searched)
            found += [each for each in latest if each.size * ZOOM_OUT > 0.7 * LARGE]
        return _without_duplicates([each for each in found if not _is_speck(each.band)])

    def _run_pass(
        self, page: Pyramid, window: Window, scale: float, searched: range | None = None
    ) -> list[Detection]:
        bands = detection_pass(self._network, self._runtime, page, window, scale, searched)
        return [Detection(band, scale) for band in bands]

    def _small_print_pass(
        self, page: Pyramid, first: list[Detection], scale: float, detail: Detail
    ) -> list[Detection]:
        small = [each.band for each in first if each.size < detail.small]
        if not small:
            return []
        zoomed = min(IDEAL / float(np.median([band.height for band in small])), MAX_ZOOM)
        if zoomed < 1.3 * scale:
            return []
        corners = np.concatenate([band.outline for band in small])
        margin = 4 * detail.small / scale
        limits = page.width, page.height
        low, high = corners.min(0) - margin, corners.max(0) + margin
        window = Window(*np.clip([low, high], 0, limits).astype(int).ravel().tolist())
        return [
            each
            for each in self._run_pass(page, window, zoomed)
            if _is_inside(each.band, window, limits)
        ]


def open_detector(model: Model, runtime: Runtime) -> LineDetector:
    detector: LineDetector = model.open_reader(runtime)
    return detector


def first_scale(width: int, height: int, reference_area: int) -> float:
    short, long = sorted((width, height))
    area = short * min(long, 2 * short)  # a long strip is scaled like a 2:1 piece of it
    fitting = max(math.sqrt(MAX_PIXELS / (short * long)), MIN_FIT_SCALE)
    return min(math.pow(reference_area / area, SCALE_POWER), MAX_ZOOM, fitting)


def _may_be_huge(found: list[Detection]) -> bool:
    """Text too large for the network shows as large pieces, as low scores, or not at all."""
    return any(each.size > LARGE for each in found) or all(each.band.score < 0.7 for each in found)


def _is_speck(band: Band) -> bool:
    """Faint traces of print only a few pixels high are slow to read and never legible."""
    return band.score < 1.08 - 0.06 * band.height


def _is_inside(band: Band, window: Window, limits: tuple[int, ...]) -> bool:
    """Whether a line is clear of the window's sides, apart from those at the page's edge."""
    (left, top), (right, bottom) = band.outline.min(0).tolist(), band.outline.max(0).tolist()
    x, y = (0, band.height) if band.vertical else (band.height, 0)
    return (
        (window.left == 0 or left - x > window.left)
        and (window.top == 0 or top - y > window.top)
        and (window.right == limits[0] or right + x < window.right)
        and (window.bottom == limits[1] or bottom + y < window.bottom)
    )


def _without_duplicates(found: list[Detection]) -> list[Band]:
    """Drops each line that is mostly covered by better lines of a similar height."""
    bands = [each.band for each in sorted(found, key=lambda each: -each.priority)]
    kept: dict[int, Band] = {}
    for index, (band, covered) in enumerate(zip(bands, coverage(bands), strict=True)):
        taken = sum(
            share
            for other, share in covered.items()
            if other in kept
            and 1 / MAX_SIZE_RATIO < kept[other].height / band.height < MAX_SIZE_RATIO
        )
        if taken <= MAX_COVERED:
            kept[index] = band
    return list(kept.values())
