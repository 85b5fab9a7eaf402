"""The base class of the recognizers' tasks."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence

import torch
from rapidfuzz.distance import Levenshtein

from inkread.core.errors import InputError
from inkread.datasets import spread
from inkread.evaluation.metrics import loose
from inkread.models.frames import PADDING
from inkread.recognition.recognizer import SINGLE_PASS, Recognizer
from inkread.synthesis.painter import Painter
from inkread.synthesis.samples import line_samples
from inkread.training import designs, start, validation
from inkread.training.export import CALIBRATION_LINES
from inkread.training.settings import TomlTable
from inkread.training.tasks import line_losses
from inkread.training.tasks.line_batches import AddedCharacters, Bucket, LineBatches
from inkread.training.tasks.line_rows import LineSource, loaded, rows_of
from inkread.training.tasks.task import Mean, Task, TaskInputs, Tensors
from inkread.training.validation import LabelledLine, Samples

VALIDATION_LINES = 300
RARE = 3  # if fewer lines than this have a new character, none of them is held out


class RecognizerTask(Task):
    lenient = False  # see `LineBatches`
    reads_lines = True  # otherwise only single words

    def __init__(self, inputs: TaskInputs) -> None:
        self.inputs, self.settings = inputs, (settings := inputs.settings)
        old, warn = inputs.old, inputs.warn
        rows = rows_of(inputs.training, self._label, warn)
        if not settings.data.grow:
            known = set(start.alphabet(settings, old, ()))
            rows = [row for row in rows if known.issuperset(row.text)]
        if inputs.training and not rows:
            raise InputError("the data holds no text; a recognizer needs crops or pages with text")
        alphabet = start.alphabet(settings, old, (row.text for row in rows))
        self.added = alphabet[len(old.alphabet) :] if old else ""
        self.rows, held = self._split(rows)
        config = {"alphabet": alphabet} | self.config_from_data()
        self.network = start.network(settings, old, config)
        self._resources = inputs.resources(alphabet)
        self._painter = Painter(self._resources, inputs.group.device)
        labelled = [line for _, line in loaded(held, warn)]
        self._held_out = labelled or self._synthetic(VALIDATION_LINES)

        replays = bool(old and rows and settings.loss.get("keep"))
        if replays and self._resources and 2 * len(self._resources.drawable) < len(alphabet):
            raise InputError(
                "the replay's fonts lack most of the alphabet, which the model would forget; "
                "install a Chinese font such as Noto Sans CJK, or name one in data.fonts"
            )
        if old and replays:
            self.teacher = old.requires_grad_(False).eval().to(inputs.group.device)
        # A long run meets the characters of the setting often enough in its ordinary text.
        scarce = (each for each in self.added if replays or each not in settings.data.characters)
        added = AddedCharacters(self.added, "".join(scarce) + self._look_alikes(), replays)
        self.batch = batches = LineBatches(
            inputs, self.buckets(), self.rows, alphabet, self._resources, added, self.lenient
        )
        self.summary = (
            f"{batches.usable} labelled lines, {len(self._held_out)} to validate on, "
            f"{inputs.synthetic:.0%} synthetic; {len(alphabet)} characters"
        )
        if self.added:
            self.summary += f", {len(self.added)} of them new: {self.added[:40]}"

    @abstractmethod
    def buckets(self) -> Sequence[Bucket]: ...

    def config_from_data(self) -> TomlTable:
        """Fields of the network's configuration that depend on `rows`, other than the alphabet."""
        return {}

    def normalize(self, label: str) -> str:
        """A label as the network must learn to write it."""
        return " ".join(label.split())

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        return line_losses.means_per_word(outputs, batch)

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

    def validate(self) -> dict[str, float]:
        figures = validation.on_lines(*designs.live(self.network), self._held_out).figures()
        return {name: figures[name] or 0 for name in ("exact_lines", "character_error_rate")}

    def samples(self) -> Samples:
        drawn = round(CALIBRATION_LINES * self.inputs.synthetic)
        rows = spread(self.rows, CALIBRATION_LINES - drawn)
        own = [line for _, line in loaded(rows, self.inputs.warn)]
        return Samples(lines=own + self._synthetic(drawn))

    def _label(self, text: str) -> str:
        if self.settings.data.alphabet == "alphanumeric":
            return "".join(each for each in loose(text) if each in start.ALPHANUMERIC)
        return self.normalize(text)

    def _split(self, rows: list[LineSource]) -> tuple[list[LineSource], list[LineSource]]:
        inputs = self.inputs
        if inputs.validation:
            given = rows_of(inputs.validation, self._label, inputs.warn)
            if not given:
                raise InputError("the validation data holds no text")
            return rows, spread(given, VALIDATION_LINES)
        new = set(self.added)
        uses = Counter(c for row in rows if new for c in new.intersection(row.text))
        rare = {character for character, count in uses.items() if count < RARE}
        return inputs.split(rows, VALIDATION_LINES, lambda row: not rare.isdisjoint(row.text))

    def _look_alikes(self) -> str:
        """What the old network reads the new characters as. Without replay they would be lost."""
        old, new, inputs = self.inputs.old, set(self.added), self.inputs
        rows = spread([row for row in self.rows if new.intersection(row.text)], VALIDATION_LINES)
        if not (old and rows and self._resources):
            return ""
        lines = [line for _, line in loaded(rows, inputs.warn)]
        readings = Recognizer(*designs.live(old)).read([line.image for line in lines], SINGLE_PASS)
        confused = {
            read.text[edit.dest_pos]
            for line, read in zip(lines, readings, strict=True)
            for edit in Levenshtein.editops(line.text, read.text)
            if edit.tag == "replace" and line.text[edit.src_pos] in new
        }
        return "".join(sorted(confused - {" "}))

    def _synthetic(self, count: int) -> list[LabelledLine]:
        if not self._resources:
            return []
        settings = self.settings
        words = not self.reads_lines or settings.data.alphabet == "alphanumeric"
        seed = self.inputs.validation_seed
        samples = line_samples(self._resources, count, seed, words=words, plain=settings.data.plain)
        return [LabelledLine(*sample) for sample in samples]
