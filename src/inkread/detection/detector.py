"""Chooses the scales at which to look at a page, and merges what the looks find."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from inkread.core.geometry import Band, coverage
from inkread.core.imaging import Pyramid
from inkread.detection.passes import Window, detection_pass
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.runtime import Runtime

# The first look sees an image of this many pixels as it is. It enlarges smaller ones and shrinks
# larger ones, but by less than their size, because large images tend to hold finer print.
DEFAULT_AREA, THOROUGH_AREA = 280_000, 800_000
SHRINKING = 0.27
MAX_ZOOM = 2.5
# A very long strip is enlarged to at most so many pixels, and shrunk no more than this to fit them.
MOST_SEEN, LEAST_FITTING = 16_000_000, 0.7

# Heights of text in the network's pixels.
SMALL, COMFORTABLE, LARGE = 8, 15, 100
FARTHER = 3.5

SIMILAR_SIZE, MOST_COVERED = 2.6, 0.6


class LineDetector(Protocol):
    """What each detector design implements."""

    def detect(self, page: Pyramid, thorough: bool = False) -> list[Band]: ...


class Detection(NamedTuple):
    band: Band
    scale: float

    @property
    def size(self) -> float:
        return self.band.height * self.scale

    @property
    def merit(self) -> float:
        """Long, sure lines that the network saw at a size it knows well."""
        band = self.band
        awkwardness = max(math.log(COMFORTABLE / self.size), math.log(self.size / LARGE), 0)
        length = 0.15 * math.log1p(band.length / band.height)
        return band.score + length - 0.05 * band.vertical - 0.2 * awkwardness


class Detector:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._network = runtime.open(model.networks["detector"], low_precision=True, two_cores=True)
        self._runtime = runtime

    def detect(self, page: Pyramid, thorough: bool = False) -> list[Band]:
        width, height = page.width, page.height
        whole = Window(0, 0, width, height)
        scale = first_scale(width, height, THOROUGH_AREA if thorough else DEFAULT_AREA)
        first = self._look(page, whole, scale)
        found = first + self._look_closer(page, first, scale)
        latest = first
        while min(width, height) * scale > 1.5 * LARGE and _may_be_huge(latest):
            scale /= FARTHER
            latest = self._look(page, whole, scale)
            found += [each for each in latest if each.size * FARTHER > 0.7 * LARGE]
        return _distinct([each for each in found if not _is_speck(each.band)])

    def _look(self, page: Pyramid, window: Window, scale: float) -> list[Detection]:
        bands = detection_pass(self._network, self._runtime, page, window, scale)
        return [Detection(band, scale) for band in bands]

    def _look_closer(self, page: Pyramid, first: list[Detection], scale: float) -> list[Detection]:
        small = [each.band for each in first if each.size < SMALL]
        if not small:
            return []
        closer = min(COMFORTABLE / float(np.median([band.height for band in small])), MAX_ZOOM)
        if closer < 1.3 * scale:
            return []
        corners = np.concatenate([band.outline for band in small])
        margin = 4 * SMALL / scale
        limits = page.width, page.height
        low, high = corners.min(0) - margin, corners.max(0) + margin
        window = Window(*np.clip([low, high], 0, limits).astype(int).ravel().tolist())
        return [
            each for each in self._look(page, window, closer) if _whole(each.band, window, limits)
        ]


def open_detector(model: Model, runtime: Runtime) -> LineDetector:
    detector: LineDetector = DESIGNS[model.design].reader_class()(model, runtime)
    return detector


def first_scale(width: int, height: int, plain_area: int) -> float:
    short, long = sorted((width, height))
    area = short * min(long, 2 * short)  # a long strip has the print of any piece of it
    affordable = max(math.sqrt(MOST_SEEN / (short * long)), LEAST_FITTING)
    return min(math.pow(plain_area / area, SHRINKING), MAX_ZOOM, affordable)


def _may_be_huge(found: list[Detection]) -> bool:
    """Text too large for the network shows as large pieces, as doubtful ones, or not at all."""
    return any(each.size > LARGE for each in found) or all(each.band.score < 0.7 for each in found)


def _is_speck(band: Band) -> bool:
    """Faint traces of print only a few pixels high are slow to read and never legible."""
    return band.score < 1.08 - 0.06 * band.height


def _whole(band: Band, window: Window, limits: tuple[int, ...]) -> bool:
    """Whether a line keeps clear of those sides of the window that cut through the page."""
    (left, top), (right, bottom) = band.outline.min(0).tolist(), band.outline.max(0).tolist()
    x, y = (0, band.height) if band.vertical else (band.height, 0)
    return (
        (window.left == 0 or left - x > window.left)
        and (window.top == 0 or top - y > window.top)
        and (window.right == limits[0] or right + x < window.right)
        and (window.bottom == limits[1] or bottom + y < window.bottom)
    )


def _distinct(found: list[Detection]) -> list[Band]:
    """Drop lines that mostly lie on better ones of a similar size."""
    bands = [each.band for each in sorted(found, key=lambda each: -each.merit)]
    kept: dict[int, Band] = {}
    for index, (band, covered) in enumerate(zip(bands, coverage(bands), strict=True)):
        taken = sum(
            share
            for other, share in covered.items()
            if other in kept and 1 / SIMILAR_SIZE < kept[other].height / band.height < SIMILAR_SIZE
        )
        if taken <= MOST_COVERED:
            kept[index] = band
    return list(kept.values())
