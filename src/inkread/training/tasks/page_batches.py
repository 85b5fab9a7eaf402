"""Batches of pages or tiles with their targets, for either CTPN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.pages import Drawing, draw_page, small_print
from inkread.synthesis.random_values import chance, seed_all
from inkread.synthesis.resources import Resources
from inkread.training.tasks import page_views
from inkread.training.tasks.task import Batch, RandomStream, TaskInputs, first_readable


class PageSampling(NamedTuple):
    """How a design turns pages into samples. It must be picklable, for the loader's workers."""

    size: tuple[int, int]  # width and height of a synthetic sample
    view: Callable[[Drawing, bool, Resources | None], Drawing]  # of a labelled page; True augments
    targets: Callable[[Drawing], Array]
    per_page: int = 1  # consecutive samples that are taken from one page
    echo: int = 1  # steps that use each sample; above 1, all samples must have one size


class PageBatches:
    """A function of the step. A sample depends only on its place in the team's whole batch."""

    def __init__(
        self,
        inputs: TaskInputs,
        pages: page_views.TrainingPages,
        weights: list[float],
        resources: Resources | None,
        sampling: PageSampling,
    ) -> None:
        self._settings, self._synthetic = inputs.settings, inputs.synthetic
        self._rank, self._processes = inputs.group.rank, inputs.group.world_size
        self._pages, self._weights = page_views.PageCache(pages), np.cumsum(weights)
        self._resources, self._sampling = resources, sampling
        self._count = -(-self._settings.batch // sampling.echo)

    def __call__(self, step: int) -> Batch:
        first, problems = (step * self._processes + self._rank) * self._count, list[str]()
        samples = [self._sample(place, problems) for place in range(first, first + self._count)]
        return Batch(
            {name: _stacked([each[name] for each in samples]) for name in samples[0]}, problems
        )

    def _sample(self, place: int, problems: list[str]) -> dict[str, Array]:
        seed, data = self._settings.seed, self._settings.data
        group = place // self._sampling.per_page
        kind, pick = np.random.default_rng([seed, RandomStream.SAMPLING, group]).random(2)
        seed_all(seed, RandomStream.SYNTHESIS, place)
        damaged = chance(data.augment)
        if self._resources and kind < self._synthetic:
            drawing = draw_page(self._resources, *self._sampling.size, plain=data.plain)
        else:
            page = first_readable(self._pages.__getitem__, self._weights, pick, problems)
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
