"""What reading returns. Coordinates are pixels of the page as a viewer shows it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

Point = tuple[float, float]
# Clockwise, with the first edge running in the reading direction. A curved line has over 4 points.
Polygon = tuple[Point, ...]
Kind = Literal[
    "paragraph",
    "heading",
    "item",
    "row",
    "table",
    "caption",
    "figure",
    "formula",
    "code",
    "footnote",
    "running_head",
]


def bounds(polygons: Iterable[Polygon]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of their bounding box, in whole pixels."""
    xs, ys = zip(*(point for polygon in polygons for point in polygon), strict=True)
    return math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))


@dataclass(frozen=True, slots=True)
class Char:
    text: str
    confidence: float
    polygon: Polygon


@dataclass(frozen=True, slots=True)
class Word:
    """The characters between two spaces."""

    text: str
    confidence: float
    polygon: Polygon
    chars: tuple[Char, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Line:
    """`confidence` estimates the probability that all of `text` is right.

    An `embedded` line was not read from pixels: it is a PDF's own text.
    """

    text: str
    confidence: float
    polygon: Polygon
    words: tuple[Word, ...] = field(repr=False)
    embedded: bool = False

    @property
    def chars(self) -> tuple[Char, ...]:
        return tuple(char for word in self.words for char in word.chars)


@dataclass(frozen=True, slots=True)
class Cell:
    """`row` and `column` count from 0. A merged cell spans several."""

    row: int
    column: int
    row_span: int
    column_span: int
    text: str
    lines: tuple[Line, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Table:
    """`cells` run row by row and fill the grid, so some may be empty.

    The first `header_rows` rows name the columns.
    """

    cells: tuple[Cell, ...]
    header_rows: int = 0

    @property
    def height(self) -> int:
        return max((cell.row + cell.row_span for cell in self.cells), default=0)

    @property
    def width(self) -> int:
        return max((cell.column + cell.column_span for cell in self.cells), default=0)

    @property
    def has_merged_cells(self) -> bool:
        return any(cell.row_span * cell.column_span > 1 for cell in self.cells)

    @property
    def rows(self) -> list[list[str]]:
        """The texts as a full grid. A merged cell's text is in its top left position."""
        width = self.width
        grid = [[""] * width for _ in range(self.height)]
        for cell in self.cells:
            grid[cell.row][cell.column] = cell.text
        return grid


@dataclass(frozen=True, slots=True)
class Block:
    """Lines that are read as one unit. A row is lines side by side, such as a label and its value.

    `level` is 1 for the highest headings and the outermost items, and 0 for other kinds.
    A figure or a formula has a `polygon` around all of it. A figure may have no lines.
    A `continued` block is the rest of a paragraph, item, table or code from an earlier column or
    page. None means that this was not judged; writers then judge it themselves.
    """

    kind: Kind
    text: str
    lines: tuple[Line, ...] = field(repr=False)
    level: int = 0
    table: Table | None = field(default=None, repr=False)
    polygon: Polygon = field(default=(), repr=False)
    continued: bool | None = field(default=None, repr=False)

    @classmethod
    def of(cls, table: Table) -> "Block":
        """A table's block. Its text has a line for each row that is not empty."""
        rows = groupby((cell for cell in table.cells if cell.text), lambda cell: cell.row)
        text = "\n".join(" ".join(cell.text for cell in row).replace("\n", " ") for _, row in rows)
        lines = tuple(line for cell in table.cells for line in cell.lines)
        return cls("table", text, lines, table=table)

    @property
    def outlines(self) -> tuple[Polygon, ...]:
        """Its own polygon, if it has one, and those of its lines."""
        return tuple(filter(None, (self.polygon, *(line.polygon for line in self.lines))))


@dataclass(frozen=True, slots=True)
class Page:
    """`angle` is how far the content is turned clockwise from upright: 0, 90, 180 or 270.

    `number` counts the source's pages from 1. `dpi` is None if the source states none.
    `text_replaced` says that a PDF's own text was ignored here, as garbage or by `force`.
    `hidden_text` says that the PDF holds text here that no viewer shows. It is not in `blocks`.
    """

    width: int
    height: int
    angle: int
    blocks: tuple[Block, ...]
    number: int = 1
    dpi: float | None = None
    text_replaced: bool = False
    hidden_text: bool = False

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(block.table for block in self.blocks if block.table)

    @property
    def lines(self) -> tuple[Line, ...]:
        """In reading order."""
        return tuple(line for block in self.blocks for line in block.lines)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.text)


@dataclass(frozen=True, slots=True)
class Document:
    """`source` is the path that was read, or None for anything else."""

    source: str | None
    pages: tuple[Page, ...]

    @property
    def text(self) -> str:
        """In reading order, with an empty line between pages."""
        return "\n\n".join(text for page in self.pages if (text := page.text))


@dataclass(frozen=True, slots=True)
class Region:
    """The position of a line, as found by `Reader.detect`."""

    polygon: Polygon
    confidence: float


@dataclass(frozen=True, slots=True)
class Reading:
    """The text of a crop, as read by `Reader.recognize`. It is empty if the crop has none."""

    text: str
    confidence: float
