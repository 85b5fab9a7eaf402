"""Where blocks stand on the upright page, in units that can be compared between pages."""

import cmath
import math
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from inkread.core.geometry import middle_line
from inkread.core.results import Block, Line, Page
from inkread.layout.boxes import Frame

MARGIN = 0.08  # of the page's height, at its top and its bottom


class Extent(NamedTuple):
    """A box and the size of its text, in short sides of the page."""

    left: float
    top: float
    right: float
    bottom: float
    size: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


def around(extents: Iterable[Extent]) -> Extent:
    left, top, right, bottom, size = zip(*extents, strict=True)
    return Extent(min(left), min(top), max(right), max(bottom), median(size))


class UprightPage:
    """A page's frame. It keeps only the running heads, so that the rest can be freed."""

    def __init__(self, page: Page) -> None:
        self.number, self.angle, self.dpi = page.number, page.angle, page.dpi
        self.pixels = page.width, page.height
        self._unit = min(self.pixels)
        self.width, self.height = (
            side / self._unit for side in self.pixels[:: -1 if page.angle % 180 else 1]
        )
        self._frame = Frame.along((line.polygon for line in page.lines), page.angle)
        self.running_heads = [b for b in page.blocks if b.kind == "running_head" and b.text]
        shapes = [o for b in page.blocks if b.kind != "running_head" for o in b.outlines]
        self.body = self.box(point for shape in shapes for point in shape) if shapes else None
        if self.body and (heights := [middle_line(line.polygon)[2] for line in page.lines]):
            self.body = self.body._replace(size=median(heights) / self._unit)
        prose = (block for block in page.blocks if block.kind in ("paragraph", "item"))
        self._columns = [
            self.box(point for outline in block.outlines for point in outline)
            for block in prose
            if len(block.lines) > 2
        ]

    def column_of(self, extent: Extent) -> Extent:
        """That of the nearest paragraph above or below it, or else the whole body."""
        near = (
            column
            for column in self._columns
            if column.left - extent.size < extent.left and extent.right < column.right + extent.size
        )
        return min(near, key=lambda each: abs(each.y - extent.y), default=self.body or extent)

    def box(self, points: Iterable[tuple[float, float]]) -> Extent:
        """The box around these pixels. Its `size` is 0."""
        centre, turn = complex(*self.pixels) / 2, self._frame.turn * self._unit
        turned = [(complex(*point) - centre) / turn for point in points]
        xs, ys = [point.real for point in turned], [point.imag for point in turned]
        x, y = self.width / 2, self.height / 2
        return Extent(min(xs) + x, min(ys) + y, max(xs) + x, max(ys) + y, 0)

    def quarter_turns(self, lines: Sequence[Line]) -> int:
        """How far these lines are turned clockwise on the upright page."""
        run = sum(end - start for start, end, _ in (middle_line(line.polygon) for line in lines))
        return round(cmath.phase(run / self._frame.turn) / (math.pi / 2)) % 4

    def extents(self, lines: Sequence[Line], turns: int | None = None) -> list[Extent]:
        """One for each line. For vertical or sideways text, the page is turned with it."""
        turns = self.quarter_turns(lines) if turns is None else turns
        frame = Frame(self._frame.turn * 1j**turns)
        sides = (self.width, self.height)[:: -1 if turns % 2 else 1]
        corner = complex(*self.pixels) / 2 / frame.turn - complex(*sides) * self._unit / 2
        found = []
        for line in lines:
            piece = frame.piece(line)
            left, right = piece.left - corner.real, piece.right - corner.real
            top, bottom = piece.top - corner.imag, piece.bottom - corner.imag
            found.append(
                Extent(*(each / self._unit for each in (left, top, right, bottom, piece.size)))
            )
        return found

    def rows(self, lines: Sequence[Line]) -> list[Extent]:
        """Like `extents`, with lines that stand side by side as one."""
        rows: list[Extent] = []
        for each in self.extents(lines):
            if rows and abs(each.y - rows[-1].y) < each.size / 2:
                rows[-1] = around([rows[-1], each])
            else:
                rows.append(each)
        return rows

    def is_in_margin(self, block: Block) -> bool:
        """Whether it is one row of text above or below the body, where running heads stand."""
        if len(block.lines) > 3 or len(rows := self.rows(block.lines)) != 1:
            return False
        return not MARGIN < rows[0].y / self.height < 1 - MARGIN
