"""Training a detector, of either design."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import torch

from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.datasets import Label, LabelledPage, spread
from inkread.datasets.image_stores import ImageStore
from inkread.models import anchors
from inkread.synthesis.pages import Drawing
from inkread.synthesis.painter import Painter
from inkread.synthesis.samples import page_samples
from inkread.training import graphs, start, validation
from inkread.training.export import CALIBRATION_PAGES, Samples
from inkread.training.models import DetectorModule, PaperCtpn
from inkread.training.tasks import fast_targets, page_views, paper_targets
from inkread.training.tasks.page_batches import PageBatches
from inkread.training.tasks.task import Materials, Mean, Task, Tensors

VALIDATION_PAGES = 30
QUICK_SIDE = 300  # px; on larger pages, VGG16 takes a CPU seconds each, so fewer are measured
FIGURES = "detection_precision", "detection_recall", "detection_hmean"


class DetectorTask(Task):
    network: DetectorModule

    def __init__(self, materials: Materials) -> None:
        self._materials, self.settings = materials, (settings := materials.settings)
        self.network = network = cast(DetectorModule, start.network(settings, materials.old, {}))
        sets = [each for each in materials.training if each.pages and each.meta.weight > 0]
        if materials.training and not sets:
            raise InputError("the data holds only crops; a detector needs labelled pages")
        short_side = network.config.short_side if isinstance(network, PaperCtpn) else None
        self._share = min(max((QUICK_SIDE / (short_side or 1)) ** 2, 0.1), 1)
        most = round(VALIDATION_PAGES * (self._share if settings.device == "cpu" else 1))
        # A set is drawn by the square root of its size.
        weighted = [
            (p, s.meta, s.meta.weight * len(s.pages) ** -0.5) for s in sets for p in s.pages
        ]
        held = [(page, each.meta) for each in materials.validation for page in each.pages]
        if materials.validation and not held:
            raise InputError("the validation data holds no pages")
        if not held:
            weighted, apart = materials.split(weighted, most)
            held = [(page, meta) for page, meta, _ in apart]
        self._pages = [(page, meta) for page, meta, _ in weighted]

        alphabet = start.alphabet(settings, None, ())
        self._resources = materials.resources(alphabet) if materials.synthetic else None
        self._painter = Painter(self._resources, materials.team.device)
        self._anchors = torch.tensor(anchors.HEIGHTS, device=materials.team.device)
        weights = [weight for *_, weight in weighted]
        self.batch = self._batches = PageBatches(
            materials, self._pages, weights, self._resources, short_side
        )
        self.few_shapes, self.echo = not short_side, self._batches.echo
        self._held = self._loaded(spread(held, most)) or self._drawn(most)
        self.summary = (
            f"{len(self._pages)} labelled pages, {len(self._held)} to validate on, "
            f"{materials.synthetic:.0%} synthetic"
        )

    def prepare(self, batch: Tensors) -> Tensors:
        images = batch["pixels"].permute(0, 3, 1, 2) / 255
        if self.settings.data.augment:
            captured = self._painter.capture_pages(images, batch["text_height"])
            images = images.lerp(captured, batch["damaged"])
        return {"images": 255 * images, "target": batch["target"]}

    def forward(self, batch: Tensors) -> Tensors:
        cells = self.network(batch["images"])
        return {"cells": cells if isinstance(self.network, PaperCtpn) else torch.stack(cells, 1)}

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        if not isinstance(self.network, PaperCtpn):
            return fast_targets.losses(outputs["cells"], batch["target"], self._anchors)
        means = paper_targets.losses(outputs["cells"], batch["target"])
        if not self.network.config.side_refinement:
            del means["side"]
        return means

    def validate(self) -> dict[str, float]:
        figures = validation.on_pages(*graphs.live(self.network), self._held).figures()
        return {name: figures[name] or 0 for name in FIGURES}

    def samples(self) -> Samples:
        count = round(CALIBRATION_PAGES * self._share)
        drawn = round(count * self._materials.synthetic)
        own = self._loaded(spread(self._pages, count - drawn))
        return Samples(pages=own + self._drawn(drawn))

    def _loaded(self, pages: page_views.TrainingPages) -> list[LabelledPage]:
        """With the lines that training sees, in which labelled words are joined."""
        drawings = []
        for page, meta in pages:
            try:
                drawings.append(page_views.drawing_of(page, meta))
            except InputError as error:
                self._materials.complain(str(error))
        return _labelled(drawings)

    def _drawn(self, count: int) -> list[LabelledPage]:
        if not self._resources:
            return []
        seed, plain = self._materials.validation_seed, self.settings.data.plain
        return _labelled(
            page_samples(self._resources, count, seed, self._batches.size, plain=plain)
        )


@dataclass(frozen=True)
class _InMemory(ImageStore):
    rgb: Rgb

    def pixels(self, row: int, image: str) -> Rgb:
        return self.rgb


def _labelled(drawings: Iterable[Drawing]) -> list[LabelledPage]:
    pages = []
    for rgb, lines, ignored in drawings:
        labels = [Label(band.outline, text) for band, text in lines]
        labels += [Label(outline, "", ignore=True) for outline in ignored]
        pages.append(LabelledPage(_InMemory(Path(), rgb), 0, "", labels, labels))
    return pages
