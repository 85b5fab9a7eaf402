"""Batches of pages or tiles with their targets, for a detector."""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from random import uniform
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.imaging import paper_colour, resize
from inkread.datasets import DatasetMeta, LabelledPage, regions
from inkread.detection.detector import USUAL, first_scale
from inkread.synthesis.page.camera import page_angle, shift, view, warp
from inkread.synthesis.page.colours import any_colour, flat
from inkread.synthesis.pages import Drawing, draw_page, small_print
from inkread.synthesis.random_values import chance, log_uniform, seed_all
from inkread.synthesis.resources import Resources
from inkread.training.tasks.task import Batch, RandomStream, TaskInputs, first_readable

TrainingPages = list[tuple[LabelledPage, DatasetMeta]]


def drawing_of(page: LabelledPage, meta: DatasetMeta) -> Drawing:
    """Joins words into lines. Regions that are not lines, and unlabelled ink, are ignored."""
    rgb = page.load()
    bands, ignored = [], [label.points for label in page.regions if label.ignore]
    for label in page.lines:
        if band := None if label.ignore else label.band():
            bands.append(band)
        else:
            ignored.append(label.points)
    if meta.words and page.lines is page.regions:
        bands = regions.join_words(bands)
    if meta.partial:
        ignored += regions.unlabelled_ink(rgb, bands)
    return Drawing(rgb, [(band, "") for band in bands], ignored)


def random_tile(page: Drawing, side: int, augment: bool) -> Drawing:
    """Without `augment`, the tile is upright and at the scale of the first detection pass."""
    height, width = page.rgb.shape[:2]
    size = np.array([width, height], float)
    scale = _any_scale(page) if augment else first_scale(width, height, USUAL.area)
    focus = np.random.uniform(0, size)
    if page.lines and chance(0.85):
        band = random.choice(page.lines)[0]
        focus = band.edges_at(np.array([uniform(0, band.length)])).mean((0, 1))
        focus += np.random.uniform(-0.4, 0.4, 2) * side / scale
    inset = np.minimum(0.45 * side / scale, size / 2)
    focus = np.clip(focus, inset, size - inset) + np.random.uniform(-16, 16, 2) / scale
    camera = view(0, scale)
    if augment:
        shear, depth = random.gauss(0, 0.04) * chance(0.3), 3e-4 * chance(0.2)
        camera = view(page_angle(), scale, log_uniform(0.8, 1.25), shear, depth)
    matrix = shift(side / 2, side / 2) @ camera @ shift(*-focus)
    halvings = max(math.ceil(math.log2(0.55 / scale)), 0)  # warping does not filter
    small = resize(page.rgb, *(max(int(each) >> halvings, 1) for each in size))
    ground = any_colour() if augment and chance(0.4) else paper_colour(small)
    rgb = warp(small, matrix @ np.diag([*size / small.shape[1::-1], 1]), flat(side, side, ground))
    return page.projected(matrix, rgb)


def _any_scale(page: Drawing) -> float:
    longer = max(page.rgb.shape)
    scale = log_uniform(480, 1500) / max(longer, 700)  # as a whole image would be shown
    if not (heights := [max(band.height, 1) for band, _ in page.lines]):
        return scale
    if chance(0.3):  # or so that one line gets a chosen height
        scale = log_uniform(9, 48 if chance(0.8) else 200) / random.choice(heights)
    scale = max(scale, uniform(7, 11) / float(np.median(heights)), 300 / max(longer, 300))
    return min(scale, 2.5)


class PageSampling(NamedTuple):
    """How a design turns pages into samples. It must be picklable, for the loader's workers."""

    size: tuple[int, int]  # width and height of a synthetic sample
    view: Callable[[Drawing, bool, Resources | None], Drawing]  # of a labelled page; True augments
    targets: Callable[[Drawing], Array]
    per_page: int = 1  # consecutive samples that are taken from one page
    echo: int = 1  # steps that use each sample; above 1, all samples must have one size


class PageBatches:
    """Makes a step's batch. A sample depends only on its index in the batch of all ranks."""

    def __init__(
        self,
        inputs: TaskInputs,
        pages: TrainingPages,
        weights: list[float],
        resources: Resources | None,
        sampling: PageSampling,
    ) -> None:
        self._settings, self._synthetic = inputs.settings, inputs.synthetic
        self._rank, self._processes = inputs.group.rank, inputs.group.world_size
        self._pages, self._weights = pages, np.cumsum(weights)
        self._resources, self._sampling = resources, sampling
        self._count = -(-self._settings.batch // sampling.echo)

    def __call__(self, step: int) -> Batch:
        first, problems = (step * self._processes + self._rank) * self._count, list[str]()
        samples = [self._sample(place, problems) for place in range(first, first + self._count)]
        arrays = {name: _stacked([each[name] for each in samples]) for name in samples[0]}
        return Batch(arrays, problems)

    @lru_cache(32)  # noqa: B019  # there is one instance for a run
    def _page(self, index: int) -> Drawing:
        """Cached in each process, since decoding a page costs more than cutting a tile."""
        return drawing_of(*self._pages[index])

    def _sample(self, place: int, problems: list[str]) -> dict[str, Array]:
        seed, data = self._settings.seed, self._settings.data
        group = place // self._sampling.per_page
        kind, pick = np.random.default_rng([seed, RandomStream.SAMPLING, group]).random(2)
        seed_all(seed, RandomStream.SYNTHESIS, place)
        damaged = chance(data.augment)
        if self._resources and kind < self._synthetic:
            drawing = draw_page(self._resources, *self._sampling.size, plain=data.plain)
        else:
            page = first_readable(self._page, self._weights, pick, problems)
            drawing = self._sampling.view(page, damaged, self._resources)
        return {
            "pixels": np.ascontiguousarray(drawing.rgb),
            "target": self._sampling.targets(drawing),
            "text_height": np.array([[[small_print(drawing)]]], np.float32),
            "damaged": np.array([[[damaged]]], np.float32),
        }


def _stacked(arrays: list[Array]) -> Array:
    """Smaller pages are padded with zeros, which no loss covers."""
    stack = np.zeros((len(arrays), *np.max([each.shape for each in arrays], 0)), arrays[0].dtype)
    for place, array in zip(stack, arrays, strict=True):
        place[tuple(map(slice, array.shape))] = array
    return stack
