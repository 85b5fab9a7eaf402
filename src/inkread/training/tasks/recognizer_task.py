"""Training a recognizer, of any design."""

from collections import Counter
from typing import cast

import torch
from rapidfuzz.distance import Levenshtein

from inkread.core.errors import InputError
from inkread.datasets import spread
from inkread.models.frames import PADDING
from inkread.recognition.recognizer import SINGLE_PASS, Recognizer
from inkread.synthesis.painter import Painter
from inkread.synthesis.samples import line_samples
from inkread.training import graphs, start, validation
from inkread.training.export import CALIBRATION_LINES, Samples
from inkread.training.models import RecognizerModule, Scatter, alphabet_of
from inkread.training.settings import TomlTable
from inkread.training.tasks.buckets import buckets_for
from inkread.training.tasks.fast_objective import FastObjective
from inkread.training.tasks.line_batches import LineBatches, News
from inkread.training.tasks.line_rows import LineSource, loaded, rows_of
from inkread.training.tasks.paper_objectives import PaperObjective
from inkread.training.tasks.task import Materials, Mean, Task, Tensors
from inkread.training.validation import LabelledLine

VALIDATION_LINES = 300
RARE = 3  # lines with a new character, below which none is held out
# A new network is first taught where characters stand, with a weight that halves in these steps.
GUIDE, GUIDE_STEPS = 25, 700
RECTIFIER_WAIT = 600  # steps; a rectifier that moves before the network can read gets lost


class RecognizerTask(Task):
    network: RecognizerModule

    def __init__(self, materials: Materials) -> None:
        self._materials, self.settings = materials, (settings := materials.settings)
        old, complain = materials.old, materials.complain
        rows = rows_of(materials.training, settings, complain)
        if not settings.data.grow:
            known = set(start.alphabet(settings, old, ()))
            rows = [row for row in rows if known.issuperset(row.text)]
        if materials.training and not rows:
            raise InputError("the data holds no text; a recognizer needs crops or pages with text")
        alphabet = start.alphabet(settings, old, (row.text for row in rows))
        self._new = alphabet[len(alphabet_of(old)) :] if old else ""
        self._rows, held = self._split(rows)
        self.network = cast(
            RecognizerModule, start.network(settings, old, self._from_data(alphabet))
        )
        self._resources = materials.resources(alphabet) if materials.synthetic else None
        self._painter = Painter(self._resources, materials.team.device)
        self._held = [line for _, line in loaded(held, complain)] or self._drawn(VALIDATION_LINES)

        self._objective: FastObjective | PaperObjective
        self.keeps = bool(old and rows and settings.loss.get("keep"))
        if self.keeps and self._resources and 2 * len(self._resources.drawable) < len(alphabet):
            raise InputError(
                "the replay's fonts lack most of the alphabet, which the model would forget; "
                "install a Chinese font such as Noto Sans CJK, or name one in data.fonts"
            )
        if isinstance(self.network, Scatter):
            teacher = cast(Scatter, old) if self.keeps else None
            device = materials.team.device
            self._objective = FastObjective(self.network, settings, teacher, device)
        else:
            self._objective = PaperObjective(self.network, settings.loss)
        buckets = buckets_for(self.network, settings.data.alphabet == "alphanumeric")
        lenient = isinstance(self.network, Scatter)
        self.batch = batches = LineBatches(
            materials, buckets, self._rows, alphabet, self._resources, self._news(), lenient
        )
        self.summary = (
            f"{batches.usable} labelled lines, {len(self._held)} to validate on, "
            f"{materials.synthetic:.0%} synthetic; {len(alphabet)} characters"
        )
        if self._new:
            self.summary += f", {len(self._new)} of them new: {self._new[:40]}"

    def prepare(self, batch: Tensors) -> Tensors:
        def each(name: str) -> torch.Tensor:
            return batch[name].view(-1, 1, 1, 1)

        painter, drawn = self._painter, len(batch["masks"])
        crops = batch["crops"].permute(0, 3, 1, 2) / 255
        painted = crops[:0]
        if drawn:
            painted = painter.paint(batch["masks"][:, None] / 255, each("scene")[:drawn])
        images = torch.cat([painted, crops])
        if self.settings.data.augment:
            coloured = torch.cat([painted, painter.recolour(crops)]) if len(crops) else painted
            images = images.lerp(painter.capture(coloured, each("severity")), each("damaged"))
        inside = torch.arange(images.shape[3], device=images.device) < each("width")
        return batch | {"images": torch.where(inside, 255 * images, float(PADDING))}

    def forward(self, batch: Tensors) -> Tensors:
        return self._objective.forward(batch)

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        return self._objective.losses(outputs, batch)

    def weights(self, step: int) -> dict[str, float]:
        guide = 1 if self._materials.old else 1 + GUIDE * 0.5 ** (step / GUIDE_STEPS)
        return {
            name: weight * (guide if name in ("centre", "focus") else 1)
            for name, weight in self.settings.loss.items()
        }

    def withhold(self, step: int) -> None:
        if not isinstance(network := self.network, Scatter):
            return
        gradients = []
        if self.keeps:  # Adam would wear down the classes that a short run never meets
            known = network.classifier.out_features - len(self._new)
            weights = network.classifier.parameters()
            gradients = [each.grad[:known] for each in weights if each.grad is not None]
        elif not self._materials.old and step < RECTIFIER_WAIT:
            weights = network.rectifier.parameters()
            gradients = [each.grad for each in weights if each.grad is not None]
        for gradient in gradients:
            gradient.zero_()

    def validate(self) -> dict[str, float]:
        figures = validation.on_lines(*graphs.live(self.network), self._held).figures()
        return {name: figures[name] or 0 for name in ("exact_lines", "character_error_rate")}

    def samples(self) -> Samples:
        drawn = round(CALIBRATION_LINES * self._materials.synthetic)
        rows = spread(self._rows, CALIBRATION_LINES - drawn)
        own = [line for _, line in loaded(rows, self._materials.complain)]
        return Samples(lines=own + self._drawn(drawn))

    def _split(self, rows: list[LineSource]) -> tuple[list[LineSource], list[LineSource]]:
        materials = self._materials
        if materials.validation:
            given = rows_of(materials.validation, self.settings, materials.complain)
            if not given:
                raise InputError("the validation data holds no text")
            return rows, spread(given, VALIDATION_LINES)
        new = set(self._new)
        uses = Counter(c for row in rows if new for c in new.intersection(row.text))
        rare = {character for character, count in uses.items() if count < RARE}
        return materials.split(rows, VALIDATION_LINES, lambda row: not rare.isdisjoint(row.text))

    def _news(self) -> News:
        """A new character would take over its look-alikes, unless the replay shows those too."""
        old, new, materials = self._materials.old, set(self._new), self._materials
        rows = spread([row for row in self._rows if new.intersection(row.text)], VALIDATION_LINES)
        if not (old and rows and self._resources):
            return News(self._new, self._new, self.keeps)
        lines = [line for _, line in loaded(rows, materials.complain)]
        readings = Recognizer(*graphs.live(old)).read([line.image for line in lines], SINGLE_PASS)
        rivals = {
            read.text[edit.dest_pos]
            for line, read in zip(lines, readings, strict=True)
            for edit in Levenshtein.editops(line.text, read.text)
            if edit.tag == "replace" and line.text[edit.src_pos] in new
        }
        return News(self._new, self._new + "".join(sorted(rivals - {" "})), self.keeps)

    def _from_data(self, alphabet: str) -> TomlTable:
        config: TomlTable = {"alphabet": alphabet}
        if self.settings.design == "scatter-paper" and self._rows and not self._materials.old:
            lines = loaded(spread(self._rows, CALIBRATION_LINES), self._materials.complain)
            aspects = [line.image.shape[1] / line.image.shape[0] for _, line in lines]
            config["widest"] = round(1.25 * max(aspects, default=1), 1)
        return config

    def _drawn(self, count: int) -> list[LabelledLine]:
        if not self._resources:
            return []
        settings = self.settings
        words = settings.design == "scatter-paper" or settings.data.alphabet == "alphanumeric"
        seed = self._materials.validation_seed
        samples = line_samples(self._resources, count, seed, words=words, plain=settings.data.plain)
        return [LabelledLine(*sample) for sample in samples]
