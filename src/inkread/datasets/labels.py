"""The types of a labelled set, shared by all formats."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.core.geometry import Band
from inkread.core.results import Page
from inkread.datasets.image_stores import ImageStore
from inkread.datasets.polygons import band_of

LAYOUT_SCORES = "tables", "text", "headings"


@dataclass(frozen=True, eq=False, slots=True)
class Label:
    """`ignore` marks text that nobody could read: finding or missing it does not count.

    An `approximate` text is not exact enough to teach a recognizer.
    """

    points: Array
    text: str
    ignore: bool = False
    approximate: bool = False

    def band(self) -> Band | None:
        """Oriented for reading. None if the polygon has no area or is not shaped like a line."""
        return band_of(self.points, self.text)


@dataclass(frozen=True, slots=True)
class Example:
    """An image with labels. `image` is its path, or empty if it lies inside the label file."""

    store: ImageStore
    row: int
    image: str

    @property
    def name(self) -> str:
        return self.store.place(self.row)

    def load(self) -> Rgb:
        try:
            return self.store.pixels(self.row, self.image)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error


@dataclass(frozen=True, slots=True)
class LabelledPage(Example):
    regions: list[Label]
    lines: list[Label]  # the regions themselves, unless those are words and lines are given too

    @property
    def result(self) -> Page | None:
        """The page with its blocks, if the labels are a result. It is parsed at each access."""
        return self.store.result(self.row)


@dataclass(frozen=True, slots=True)
class LabelledCrop(Example):
    text: str


@dataclass(frozen=True, slots=True)
class LabelledDocument(Example):
    """`markdown` is the content of all its `images`. `image` is the first of them."""

    images: list[str]
    markdown: str


@dataclass(frozen=True)
class DatasetMeta:
    """Properties of a set's labels, from `meta.json`. See docs/data.md."""

    case_faithful: bool = True
    keeps_spaces: bool = True
    words: bool = False  # the regions are words, not lines
    partial: bool = False  # some text on the pages has no label
    weight: float = 1.0
    scores: tuple[str, ...] = LAYOUT_SCORES  # what the labels of the layout cover


@dataclass(frozen=True)
class Dataset:
    """`problems` has an error for each row that was left out."""

    name: str
    pages: list[LabelledPage]
    crops: list[LabelledCrop]
    problems: Sequence[InputError] = ()
    meta: DatasetMeta = field(default_factory=DatasetMeta)
    documents: list[LabelledDocument] = field(default_factory=list)

    def sample(self, most: int | None) -> "Dataset":
        pages, crops = spread(self.pages, most), spread(self.crops, most)
        return replace(self, pages=pages, crops=crops, documents=spread(self.documents, most))


def spread[Item](items: Sequence[Item], most: int | None) -> list[Item]:
    """At most `most` items, at even steps."""
    if most is None or len(items) <= most:
        return list(items)
    return [items[index * len(items) // most] for index in range(most)]


def normalized(text: str) -> str:
    """Applies NFC, strips the ends, and makes no-break spaces plain, since they look the same."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
