"""Runs a reader over a labelled set and collects its figures and its worst errors."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.datasets import Dataset, Example, Label, LabelledPage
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
    return [Label(np.array(line.polygon), line.text) for line in reader.read(page).pages[0].lines]


def score(reader: Reader, dataset: Dataset, fold: Fold, advance: Callable[[int], None]) -> Score:
    """An image that cannot be read is listed as a failure, and all its text counts as missed."""
    result = Score(dataset.name)

    def load(example: Example) -> Rgb:
        try:
            return example.load()
        except InputError as error:
            result.failures.append(error)
            return np.full((32, 32, 3), 255, np.uint8)

    for page in dataset.pages:
        result.add_page(page, found_lines(reader, load(page)), fold)
        advance(1)
    for start in range(0, len(dataset.crops), CROPS_AT_ONCE):
        crops = dataset.crops[start : start + CROPS_AT_ONCE]
        readings = reader.recognize(map(load, crops))
        for crop, reading in zip(crops, readings, strict=True):
            result.add(crop, [compare_crop(crop.text, reading.text, fold)])
        advance(len(crops))
    return result
