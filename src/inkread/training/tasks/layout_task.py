"""The layout network's data, loss and validation."""

import numpy as np
import torch
from torch.nn import functional

from inkread.core.errors import InputError
from inkread.datasets import Dataset, spread
from inkread.models.relations import PAIR_FEATURES, PieceKind, Relation
from inkread.synthesis import layouts
from inkread.synthesis.layouts.content import Content
from inkread.synthesis.layouts.labels import LabelledSketch
from inkread.synthesis.random_values import seed_all
from inkread.training import designs, start, validation
from inkread.training.tasks.layout_batches import ASKED, MOST_PIECES, LayoutBatches
from inkread.training.tasks.layout_examples import labelled_sketch
from inkread.training.tasks.task import ON_HOST, Mean, Task, TaskInputs, Tensors, Warn
from inkread.training.validation import Samples

VALIDATION_PAGES = 100


class LayoutTask(Task):
    static_shapes = False

    def __init__(self, inputs: TaskInputs) -> None:
        self.settings = settings = inputs.settings
        self.network = start.network(settings, inputs.old, {})
        sets = [(_sketches(each, inputs.warn), each.meta.weight) for each in inputs.training]
        # A dataset is sampled in proportion to the square root of its size.
        real = [(page, w * len(pages) ** -0.5) for pages, w in sets if w for page in pages]
        held = [page for each in inputs.validation for page in _sketches(each, inputs.warn)]
        if (inputs.training and not real) or (inputs.validation and not held):
            raise InputError("the data has no blocks; a layout needs results in inkread's JSON")
        if not held:
            real, apart = inputs.split(real, VALIDATION_PAGES)
            held = [page for page, _ in apart]
        content = Content(settings.data.assets)
        self.batch = LayoutBatches(
            content,
            [page for page, _ in real],
            [weight for _, weight in real],
            inputs.synthetic,
            settings.batch,
            settings.seed,
            inputs.group.rank,
        )
        seed_all(inputs.validation_seed)
        held = held or [layouts.page(content) for _ in range(VALIDATION_PAGES)]
        self._held_out = [
            page.part(np.arange(min(len(page.labels), MOST_PIECES)))
            for page in spread(held, VALIDATION_PAGES)
        ]
        self.summary = (
            f"{len(real)} labelled pages, {len(self._held_out)} to validate on, "
            f"{inputs.synthetic:.0%} synthetic"
        )

    def prepare(self, batch: Tensors) -> Tensors:
        return batch

    def forward(self, batch: Tensors) -> Tensors:
        counts: list[int] = batch[ON_HOST].tolist()
        pairs = batch["pairs"]
        if torch.is_autocast_enabled("cuda" if pairs.is_cuda else "cpu"):
            pairs = pairs.bfloat16()  # once, instead of in every layer
        planes = torch.split(pairs, [PAIR_FEATURES * count**2 for count in counts])
        own, related = self.network(
            batch["pieces"],
            [each.view(-1, count, count) for each, count in zip(planes, counts, strict=True)],
            torch.split(batch["mask"], counts),
            torch.split(batch["asked"], [min(ASKED, count) for count in counts]),
        )
        return {
            "own": own.float(),
            "related": torch.cat([r.flatten(1) for r in related], 1).float(),
        }

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        kinds, traits = outputs["own"].tensor_split([len(PieceKind)], 1)
        weights, pages = batch["kind_weights"], kinds.new_tensor(len(batch[ON_HOST]))
        in_table = weights * (batch["kinds"] == PieceKind.TABLE)
        entropy = functional.binary_cross_entropy_with_logits
        related = entropy(
            outputs["related"], batch["relations"].T, batch["weights"].T, reduction="none"
        )
        totals = {
            "kind": weights @ functional.cross_entropy(kinds, batch["kinds"], reduction="none"),
            "traits": entropy(traits, batch["traits"], in_table[:, None], reduction="sum"),
        }
        totals |= {each.name.lower(): related[each].sum() for each in Relation}
        return {name: Mean(total, pages) for name, total in totals.items()}

    def validate(self) -> dict[str, float]:
        return validation.on_sketches(*designs.live(self.network), self._held_out)

    def samples(self) -> Samples:
        return Samples()


def _sketches(dataset: Dataset, warn: Warn) -> list[LabelledSketch]:
    found = []
    for page in dataset.pages:
        try:
            found.append(labelled_sketch(page))
        except InputError as error:
            warn(str(error))
    return [sketch for sketch in found if sketch]
