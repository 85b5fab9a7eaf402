"""Runs a reader over a labelled set and collects its figures and its worst errors."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.core.results import Page
from inkread.datasets import Dataset, Example, Label, LabelledPage
from inkread.evaluation import layout_metrics, structure
from inkread.evaluation.layout_metrics import LayoutTally
from inkread.evaluation.metrics import (
    Comparison,
    Fold,
    Tally,
    compare_boxes,
    compare_crop,
    compare_page,
)
from inkread.reader import CROPS_AT_ONCE, Reader

WORST = 100


@dataclass(frozen=True)
class Mistake:
    example: Example
    comparison: Comparison


@dataclass
class Score:
    name: str
    tally: Tally = field(default_factory=Tally)
    images: int = 0
    mistakes: list[Mistake] = field(default_factory=list)  # the WORST, worst first
    failures: list[InputError] = field(default_factory=list)
    layouts: list[tuple[Example, LayoutTally]] = field(default_factory=list)

    @property
    def layout(self) -> LayoutTally:
        return sum((tally for _, tally in self.layouts), LayoutTally())

    def add_page(self, page: LabelledPage, found: list[Label], fold: Fold) -> None:
        self.tally += compare_boxes(page, found)
        self.add(page, compare_page(page, found, fold))

    def add(self, example: Example, comparisons: Iterable[Comparison]) -> None:
        self.images += 1
        for comparison in comparisons:
            self.tally += comparison.tally
            if comparison.tally.edits:
                self.mistakes.append(Mistake(example, comparison))
        self.mistakes = heapq.nlargest(WORST, self.mistakes, lambda m: m.comparison.tally.edits)


def found_lines(reader: Reader, page: Rgb) -> list[Label]:
    """Reads a page and returns its lines as labels."""
    return _as_labels(reader.read(page).pages[0])


def _as_labels(page: Page) -> list[Label]:
    return [Label(np.array(line.polygon), line.text) for line in page.lines]


def score(reader: Reader, dataset: Dataset, fold: Fold, advance: Callable[[int], None]) -> Score:
    """An image that cannot be read is listed as a failure, and all its text counts as missed."""
    result = Score(dataset.name)

    def load(example: Example) -> Rgb:
        try:
            return example.load()
        except InputError as error:
            result.failures.append(error)
            return np.full((32, 32, 3), 255, np.uint8)

    def add_layout(example: Example, wanted: structure.Structure, found: Iterable[Page]) -> None:
        tally = layout_metrics.compare(wanted, structure.of_pages(found), dataset.meta.scores)
        result.layouts.append((example, tally))

    for document in dataset.documents:
        pages: list[Page] = []
        for image in document.images:
            try:
                pages += reader.read(image).pages
            except InputError as error:
                result.failures.append(InputError(f"{document.name}: {error}"))
        result.images += len(document.images)
        add_layout(document, structure.of_markdown(document.markdown), pages)
        advance(1)
    for page in dataset.pages:
        read = reader.read(load(page)).pages[0]
        result.add_page(page, _as_labels(read), fold)
        try:
            if wanted := page.result:
                add_layout(page, structure.of_pages([wanted]), [read])
        except InputError as error:
            result.failures.append(error)
        advance(1)
    for start in range(0, len(dataset.crops), CROPS_AT_ONCE):
        crops = dataset.crops[start : start + CROPS_AT_ONCE]
        readings = reader.recognize(map(load, crops))
        for crop, reading in zip(crops, readings, strict=True):
            result.add(crop, [compare_crop(crop.text, reading.text, fold)])
        advance(len(crops))
    return result
