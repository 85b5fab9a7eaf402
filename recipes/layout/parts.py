"""The true parts of a page. Lengths are points, from the top left corner."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from inkread.core.results import Kind


class DoubtfulError(Exception):
    """The page's labels cannot be trusted, so it is left out. The message says why."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        left, top, right, bottom = zip(*boxes, strict=True)
        return cls(min(left), min(top), max(right), max(bottom))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap(self, other: "Box") -> tuple[float, float]:
        """Across and down. A gap is negative."""
        return (
            min(self.right, other.right) - max(self.left, other.left),
            min(self.bottom, other.bottom) - max(self.top, other.top),
        )

    def share_in(self, other: "Box") -> float:
        across, down = self.overlap(other)
        return max(across, 0) * max(down, 0) / max(self.width * self.height, 0.01)


class Glyph(NamedTuple):
    text: str
    box: Box
    size: float
    font: str
    bold: bool
    level: bool
    colour: tuple[int, ...]


@dataclass(eq=False)
class Part:
    """A block or a cell. `drawn` is what it covers besides its glyphs.

    A `settled` part has the kind that its source states. A `floating` one is in a text box.
    """

    kind: Kind
    glyphs: list[Glyph] = field(default_factory=list)
    drawn: list[Box] = field(default_factory=list)
    level: int = 0
    settled: bool = False
    floating: bool = False
    has_image: bool = False
    cells: list["Slot"] = field(default_factory=list)
    header_rows: int = 0

    @property
    def inked(self) -> list[Glyph]:
        return [glyph for glyph in self.glyphs if not glyph.text.isspace()]

    @property
    def is_empty(self) -> bool:
        return not (self.drawn or self.inked)

    @property
    def text(self) -> str:
        return " ".join("".join(glyph.text for glyph in self.glyphs).split())

    @property
    def box(self) -> Box:
        return Box.around([*self.drawn, *(glyph.box for glyph in self.inked)])

    @property
    def size(self) -> float:
        return median([glyph.size for glyph in self.inked] or [10.0])

    @property
    def lines(self) -> list["Part"]:
        lines: list[Part] = []
        last, size = None, self.size
        for glyph in self.glyphs:
            if not glyph.text.isspace():
                box = glyph.box
                down = abs(box.y - last.y) / size if last else 0
                back = (last.left - box.left) / size if last else 0
                is_below = down > 0.95 and back > -0.4 and glyph.size >= size
                if not last or down > 2 or (down > 0.7 and back > 0.5) or is_below:
                    lines.append(Part(self.kind))
                last = box
            if lines:
                lines[-1].glyphs.append(glyph)
        return lines

    def take(self, other: "Part") -> None:
        self.glyphs += other.glyphs
        self.drawn += other.drawn
        self.has_image |= other.has_image


@dataclass(eq=False)
class Slot:
    rows: range
    columns: range
    content: Part


def joined(parts: Iterable[Part], kind: Kind = "paragraph") -> Part:
    whole = Part(kind)
    for part in parts:
        whole.take(part)
    return whole
