"""What reading returns. Coordinates are pixels of the page as a viewer shows it."""

from dataclasses import dataclass, field

Point = tuple[float, float]
# Clockwise, with the first edge running in the reading direction. A curved line has over 4 points.
Polygon = tuple[Point, ...]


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
    """`confidence` estimates the chance that all of `text` is right."""

    text: str
    confidence: float
    polygon: Polygon
    words: tuple[Word, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Block:
    """Lines that are read as one unit, such as a label and the value beside it."""

    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


@dataclass(frozen=True, slots=True)
class Page:
    """`angle` is how far the content is turned clockwise from upright: 0, 90, 180 or 270."""

    width: int
    height: int
    angle: int
    blocks: tuple[Block, ...]

    @property
    def lines(self) -> tuple[Line, ...]:
        """In reading order."""
        return tuple(line for block in self.blocks for line in block.lines)

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)


@dataclass(frozen=True, slots=True)
class Document:
    """`source` is the path that was read, or None for anything else."""

    source: str | None
    pages: tuple[Page, ...]

    @property
    def text(self) -> str:
        """In reading order, with an empty line between pages."""
        return "\n\n".join(page.text for page in self.pages if page.blocks)


@dataclass(frozen=True, slots=True)
class Region:
    """Where a line stands, as found by `Reader.detect`."""

    polygon: Polygon
    confidence: float


@dataclass(frozen=True, slots=True)
class Reading:
    """What a crop says, as read by `Reader.recognize`. The text is empty if it holds none."""

    text: str
    confidence: float
