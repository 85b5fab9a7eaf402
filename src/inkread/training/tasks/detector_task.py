"""The base class of the detectors' tasks."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.datasets import Label, LabelledPage, spread
from inkread.datasets.image_stores import ImageStore
from inkread.synthesis.pages import Drawing
from inkread.synthesis.painter import Painter
from inkread.synthesis.samples import page_samples
from inkread.training import designs, start, validation
from inkread.training.export import CALIBRATION_PAGES
from inkread.training.tasks.page_batches import PageBatches, PageSampling, TrainingPages, drawing_of
from inkread.training.tasks.task import Task, TaskInputs, Tensors
from inkread.training.validation import Samples

VALIDATION_PAGES = 30


class DetectorTask(Task):
    def __init__(self, inputs: TaskInputs) -> None:
        self.inputs, self.settings = inputs, (settings := inputs.settings)
        self.network = start.network(settings, inputs.old, {})
        sets = [each for each in inputs.training if each.pages and each.meta.weight > 0]
        if inputs.training and not sets:
            raise InputError("the data holds only crops; a detector needs labelled pages")
        most = round(VALIDATION_PAGES * (self.page_share() if settings.device == "cpu" else 1))
        # A dataset is sampled in proportion to the square root of its size.
        weighted = [
            (p, s.meta, s.meta.weight * len(s.pages) ** -0.5) for s in sets for p in s.pages
        ]
        held = [(page, each.meta) for each in inputs.validation for page in each.pages]
        if inputs.validation and not held:
            raise InputError("the validation data holds no pages")
        if not held:
            weighted, apart = inputs.split(weighted, most)
            held = [(page, meta) for page, meta, _ in apart]
        self._pages = [(page, meta) for page, meta, _ in weighted]

        alphabet = start.alphabet(settings, None, ())
        self._resources = inputs.resources(alphabet)
        self._painter = Painter(self._resources, inputs.group.device)
        weights, self._sampling = [weight for *_, weight in weighted], self.sampling()
        self.batch = PageBatches(inputs, self._pages, weights, self._resources, self._sampling)
        self.echo = self._sampling.echo
        self._held_out = self._loaded(spread(held, most)) or self._synthetic(most)
        self.summary = (
            f"{len(self._pages)} labelled pages, {len(self._held_out)} to validate on, "
            f"{inputs.synthetic:.0%} synthetic"
        )

    @abstractmethod
    def sampling(self) -> PageSampling: ...

    def page_share(self) -> float:
        """Scales the number of pages to validate and calibrate on, for a slow network."""
        return 1

    def prepare(self, batch: Tensors) -> Tensors:
        images = batch["pixels"].permute(0, 3, 1, 2) / 255
        if self.settings.data.augment:
            captured = self._painter.capture_pages(images, batch["text_height"])
            images = images.lerp(captured, batch["damaged"])
        return {"images": 255 * images, "target": batch["target"]}

    def validate(self) -> dict[str, float]:
        figures = validation.on_pages(*designs.live(self.network), self._held_out).figures()
        names = "detection_precision", "detection_recall", "detection_hmean"
        return {name: figures[name] or 0 for name in names}

    def samples(self) -> Samples:
        count = round(CALIBRATION_PAGES * self.page_share())
        drawn = round(count * self.inputs.synthetic)
        own = self._loaded(spread(self._pages, count - drawn))
        return Samples(pages=own + self._synthetic(drawn))

    def _loaded(self, pages: TrainingPages) -> list[LabelledPage]:
        """Loads pages with the labels that training uses, in which words are joined into lines."""
        drawings = []
        for page, meta in pages:
            try:
                drawings.append(drawing_of(page, meta))
            except InputError as error:
                self.inputs.warn(str(error))
        return _labelled(drawings)

    def _synthetic(self, count: int) -> list[LabelledPage]:
        if not self._resources:
            return []
        seed, size = self.inputs.validation_seed, self._sampling.size
        drawings = page_samples(self._resources, count, seed, size, plain=self.settings.data.plain)
        return _labelled(drawings)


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
