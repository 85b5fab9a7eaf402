"""Labelled crops, and the lines of labelled pages, as training rows for a recognizer."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.characters import is_hanzi, is_wide
from inkread.core.errors import InputError
from inkread.core.imaging import resize
from inkread.datasets import Dataset, DatasetMeta, LabelledCrop
from inkread.datasets.image_stores import ImageStore
from inkread.training.tasks.task import Warn
from inkread.training.validation import LabelledLine, lines_on

COLUMN_ASPECT = 1.5  # height over width, from which a crop of several hanzi is a vertical line


class LineSource(NamedTuple):
    source: LabelledCrop | Rgb
    text: str
    name: str | None  # None if the source has its own name
    meta: DatasetMeta
    weight: float

    @property
    def place(self) -> str:
        return self.source.name if isinstance(self.source, LabelledCrop) else str(self.name)

    def load(self) -> Rgb:
        """A vertical line is rotated, in the same way as for reading."""
        image = self.source.load() if isinstance(self.source, LabelledCrop) else self.source
        height, width = image.shape[:2]
        if height > COLUMN_ASPECT * width and sum(map(is_hanzi, self.text)) > 1:
            return np.ascontiguousarray(np.rot90(image))
        return image


class SingleCharacters:
    """Joins the crops of sets that hold only single hanzi into lines, which cost no more."""

    def __init__(self, rows: Sequence[LineSource]) -> None:
        stores: dict[ImageStore, list[LineSource]] = defaultdict(list)
        for row in rows:
            if isinstance(row.source, LabelledCrop):
                stores[row.source.store].append(row)
        self._sets = {
            store: members
            for store, members in stores.items()
            if all(len(row.text) == 1 and is_wide(row.text) for row in members)
        }

    def packed(self, row: LineSource, image: Rgb, aspect: float) -> tuple[LineSource, Rgb]:
        """The crop, followed by others of its set until the line is about `aspect` long."""
        members = isinstance(row.source, LabelledCrop) and self._sets.get(row.source.store)
        if not members:
            return row, image
        height, text, parts = len(image), row.text, [image]
        others = random.choices(members, k=int(aspect) - 1)
        for _, (other, character) in loaded(others, lambda _: None):  # they were reported before
            parts.append(resize(other, max(other.shape[1] * height // len(other), 1), height))
            if sum(part.shape[1] for part in parts) > 1.15 * aspect * height:
                break
            text += character
        return row._replace(text=text), np.hstack(parts[: len(text)])


def rows_of(
    datasets: Sequence[Dataset], normalize: Callable[[str], str], warn: Warn
) -> list[LineSource]:
    """Weights the rows so that small datasets are sampled a little more often."""
    rows = []
    for dataset in datasets:
        found: list[tuple[LabelledCrop | Rgb, str, str | None]]
        found = [(crop, normalize(crop.text), None) for crop in dataset.crops]
        found += [(image, normalize(text), name) for name, (image, text) in _lines(dataset, warn)]
        usable = [each for each in found if each[1]]
        weight = dataset.meta.weight * max(len(usable), 1) ** -0.3
        rows += [LineSource(*each, dataset.meta, weight) for each in usable if weight > 0]
    return rows


def loaded(rows: Sequence[LineSource], warn: Warn) -> Iterator[tuple[LineSource, LabelledLine]]:
    for row in rows:
        try:
            yield row, LabelledLine(row.load(), row.text)
        except InputError as error:
            warn(str(error))


def _lines(dataset: Dataset, warn: Warn) -> Iterator[tuple[str, LabelledLine]]:
    for page in dataset.pages:
        try:
            yield from ((page.name, line) for line in lines_on(page))
        except InputError as error:
            warn(str(error))
