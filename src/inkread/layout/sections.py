"""Cuts a gutter where something belongs to the whole width, yet happens to leave it free."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inkread.layout.boxes import Box, Figure, Piece, hull, usual_size
from inkread.layout.gutters import pitch_of, prose_lines
from inkread.layout.rows import rows

LARGE = 1.17  # times the usual size, for a heading
SET_OFF, MARGINAL, BREAK = 1.25, 1.7, 3.2  # pitches between the middles of rows
_PAGE_NUMBER = re.compile(r"\W*(?:第|[Pp]age)? ?\d{1,4} ?(?:页|(?:/|of) ?\d+)?\W*")


@dataclass
class _Chunk:
    """Rows that space sets off from the others. `gap` is the pitches to the row above."""

    rows: list[list[Box]]
    gap: float
    spans: bool = False

    @property
    def boxes(self) -> list[Box]:
        return [box for row in self.rows for box in row]


class Stretch:
    """What stands beside a free channel at `x`."""

    def __init__(self, boxes: list[Box], x: float) -> None:
        boxes = [box for box in boxes if not isinstance(box, Figure) or box.height > 2 * box.size]
        text = [box for box in boxes if not isinstance(box, Figure)]
        self._x, self._size, self._hull = x, usual_size(text), hull(text)
        self._edge = min((box.left for box in text if box.x >= x), default=x)
        sides = [rows(box for box in text if (box.x < x) is side) for side in (True, False)]
        self._pitch = pitch_of([row[0] for row in max(sides, key=len)])
        self._chunks: list[_Chunk] = []
        lowest, was_heading = -math.inf, False
        every = rows(box for box in boxes if isinstance(box, Piece))
        tall = [[box] for box in boxes if not isinstance(box, Piece)]
        for row in sorted([*map(list[Box], every), *tall], key=_first_level):
            gap = (_first_level(row) - lowest) / self._pitch
            heading = len(row) == 1 and self._is_large(row[0])
            if gap >= (1 if heading or was_heading else SET_OFF):
                self._chunks.append(_Chunk([], gap))
            self._chunks[-1].rows.append(row)
            lowest, was_heading = max(lowest, _last_level(row)), heading

    def sections(self, *, with_titles: bool) -> Iterator[list[Box]]:
        """The runs of chunks between those that belong to neither side."""
        for chunk in self._chunks:
            chunk.spans = self._is_table(chunk)
        if with_titles:
            self._mark_margins()
            self._mark_titles()
            self._mark_tails()
        section: list[Box] = []
        for chunk in self._chunks:
            if chunk.spans or chunk.gap > BREAK:
                yield section
                section = []
            if not chunk.spans:
                section += chunk.boxes
        yield section

    def _sides(self, boxes: Sequence[Box]) -> set[bool]:
        return {box.x < self._x for box in boxes}

    def _is_large(self, box: Box) -> bool:
        return isinstance(box, Piece) and box.size > LARGE * self._size

    def _is_indented(self, row: list[Box]) -> bool:
        right = next((box for box in row if box.x >= self._x), None)
        return right is not None and right.left > self._edge + 3 * self._size

    def _is_table(self, chunk: _Chunk) -> bool:
        def is_tabular(row: list[Box]) -> bool:
            short = 2 * prose_lines(row) <= len(row) - (len(row) < 4)
            cells = [box for box in row if not box.is_prose]
            spread = len(self._sides(cells)) == 2 and (len(row) > 2 or self._is_indented(row))
            return spread and short and (len(row) > 3 or not all(map(self._is_large, row)))

        return sum(map(is_tabular, chunk.rows)) > 0.7 * len(chunk.rows)

    def _mark_margins(self) -> None:
        """Running heads and feet, and page numbers."""
        if len(self._chunks) < 2:
            return
        first, second, last = self._chunks[0], self._chunks[1], self._chunks[-1]
        for chunk, gap in (first, second.gap), (last, last.gap):
            row, *others = chunk.rows
            if not others and not any(map(self._is_large, row)):
                number = all(isinstance(b, Piece) and _PAGE_NUMBER.fullmatch(b.text) for b in row)
                chunk.spans |= number or (gap >= MARGINAL and self._is_indented(row))

    def _mark_titles(self) -> None:
        """A short title, flush left or centred, below which both sides start anew."""
        for index, chunk in enumerate(self._chunks[:-1]):
            boxes = chunk.boxes
            if len(boxes) > 1 + self._is_large(boxes[0]) or not isinstance(boxes[0], Piece):
                continue
            offset = min(boxes[0].left - self._hull.left, abs(boxes[0].x - self._hull.x))
            later = self._chunks[index + 1 : index + 3]
            below = [box for each in later for row in each.rows[:4] for box in row]
            first = min(box.top for box in below)
            anew = len(self._sides([box for box in below if box.top < first + self._pitch])) == 2
            aligned = len(self._sides(boxes)) == 1 and offset < 1.5 * self._size
            chunk.spans |= (
                anew and aligned and (self._is_large(boxes[0]) or not self._is_full(boxes[0]))
            )

    def _is_full(self, box: Box) -> bool:
        return box.width > 0.75 * (self._x - self._hull.left)

    def _mark_tails(self) -> None:
        """What follows on one side only where the columns end level, unless it is more prose."""
        tail: list[_Chunk] = []
        for index in reversed(range(1, len(self._chunks))):
            chunk = self._chunks[index]
            if chunk.spans:
                tail = [chunk]
                continue
            if not tail and index < len(self._chunks) - 1:
                continue
            own, (first, *others) = self._sides(chunk.boxes), chunk.boxes
            running = sum(row[0].is_prose and len(row) == 1 for row in chunk.rows)
            if (
                len(own) > 1
                or running > 1
                or (running and self._is_full(first) and not self._is_large(first))
            ):
                tail = []
                continue
            tail.append(chunk)
            before = [row for each in self._chunks[max(index - 3, 0) : index] for row in each.rows]
            lowest = max(map(_last_level, before))
            last = [
                box for row in before for box in row if lowest - box.last_level < 2.2 * self._pitch
            ]
            if len(self._sides(last)) == 2 or (not others and self._is_large(first)):
                for each in tail:
                    each.spans = True


def _first_level(row: Sequence[Box]) -> float:
    return min(box.first_level for box in row)


def _last_level(row: Sequence[Box]) -> float:
    return max(box.last_level for box in row)
