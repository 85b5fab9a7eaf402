"""Batches of pages or tiles with their targets, for either CTPN."""

import numpy as np

from inkread.core.arrays import Array
from inkread.models.paper_anchors import CELL
from inkread.synthesis.pages import Drawing, add_signs, draw_page, small_print
from inkread.synthesis.random_values import chance, seed_all
from inkread.synthesis.resources import Resources
from inkread.training.tasks import fast_targets, page_views, paper_targets
from inkread.training.tasks.task import Batch, Materials, Stream, first_readable

TILES_PER_PAGE = 3  # since decoding a page costs more than cutting a tile
SIGNS = 0.25  # share of the labelled tiles that get synthetic lettering


class PageBatches:
    """A function of the step. A sample depends only on its place in the team's whole batch."""

    def __init__(
        self,
        materials: Materials,
        pages: page_views.TrainingPages,
        weights: list[float],
        resources: Resources | None,
        short_side: int | None,
    ) -> None:
        """With a `short_side`, whole pages for the published CTPN; or else tiles."""
        self._settings, self._synthetic = materials.settings, materials.synthetic
        self._rank, self._processes = materials.team.rank, materials.team.size
        self._pages, self._weights = page_views.PageCache(pages), np.cumsum(weights)
        self._resources, self._short_side = resources, short_side
        self.echo = 1 if short_side else self._settings.data.echo  # whole pages differ in size
        self._count = -(-self._settings.batch // self.echo)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of a synthetic sample."""
        if self._short_side is None:
            return (self._settings.data.tile,) * 2
        cells = max(round(self._short_side / CELL), 8)
        return cells * 4 // 3 * CELL, cells * CELL

    def __call__(self, step: int) -> Batch:
        first, problems = (step * self._processes + self._rank) * self._count, list[str]()
        samples = [self._sample(place, problems) for place in range(first, first + self._count)]
        return Batch(
            {name: _stacked([each[name] for each in samples]) for name in samples[0]}, problems
        )

    def _sample(self, place: int, problems: list[str]) -> dict[str, Array]:
        seed, data = self._settings.seed, self._settings.data
        group = place // (1 if self._short_side else TILES_PER_PAGE)
        kind, pick = np.random.default_rng([seed, Stream.CHOICE, group]).random(2)
        seed_all(seed, Stream.DRAWING, place)
        damaged = chance(data.augment)
        if self._resources and kind < self._synthetic:
            drawing = draw_page(self._resources, *self.size, plain=data.plain)
        else:
            drawing = self._view(
                first_readable(self._pages.__getitem__, self._weights, pick, problems), damaged
            )
        targets = paper_targets.targets if self._short_side else fast_targets.targets
        return {
            "pixels": np.ascontiguousarray(drawing.rgb),
            "target": targets(drawing),
            "text_height": np.array([[[small_print(drawing)]]], np.float32),
            "damaged": np.array([[[damaged]]], np.float32),
        }

    def _view(self, page: Drawing, varied: bool) -> Drawing:
        if self._short_side:
            return page_views.whole(page, self._short_side)
        tile = page_views.tile(page, self._settings.data.tile, varied)
        return (
            add_signs(self._resources, tile)
            if self._resources and varied and chance(SIGNS)
            else tile
        )


def _stacked(arrays: list[Array]) -> Array:
    """Smaller pages are padded with zeros, which no loss covers."""
    stack = np.zeros((len(arrays), *np.max([each.shape for each in arrays], 0)), arrays[0].dtype)
    for place, array in zip(stack, arrays, strict=True):
        place[tuple(map(slice, array.shape))] = array
    return stack
