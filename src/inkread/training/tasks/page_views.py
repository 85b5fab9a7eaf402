"""Labelled pages as a detector is shown them: whole at a fixed short side, or in random tiles."""

import math
import random
from functools import lru_cache
from random import uniform

import numpy as np

from inkread.core.imaging import paper_colour, resize
from inkread.datasets import DatasetMeta, LabelledPage, regions
from inkread.detection.detector import DEFAULT_AREA, first_scale
from inkread.synthesis.page.camera import page_angle, shift, view, warp
from inkread.synthesis.page.colours import any_colour, flat
from inkread.synthesis.pages import Drawing
from inkread.synthesis.random_values import chance, log_uniform

TrainingPages = list[tuple[LabelledPage, DatasetMeta]]


def drawing_of(page: LabelledPage, meta: DatasetMeta) -> Drawing:
    """Words are joined into lines. What is no line, or has no label, is ignored."""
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


class PageCache:
    """Decoding a page costs more than cutting a tile from it. Each process fills its own."""

    def __init__(self, pages: TrainingPages) -> None:
        self._pages = pages

    @lru_cache(32)  # noqa: B019  # there is one for a run
    def __getitem__(self, index: int) -> Drawing:
        return drawing_of(*self._pages[index])


def tile(page: Drawing, side: int, augment: bool) -> Drawing:
    """If not `varied`, it is upright and at the scale of reading's first look."""
    height, width = page.rgb.shape[:2]
    size = np.array([width, height], float)
    scale = _any_scale(page) if augment else first_scale(width, height, DEFAULT_AREA)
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
