"""Tells a gutter between columns of text from the gap in a table, a form or a receipt."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from inkread.layout import wording
from inkread.layout.boxes import Box, Piece
from inkread.layout.rows import rows

WIDE = 10  # a line that few tables have in two columns


def prose_lines(boxes: Sequence[Box]) -> int:
    return sum(box.is_prose for box in boxes)


def pitch_of(boxes: Sequence[Box]) -> float:
    """The usual distance between lines, in pixels, of boxes that stand one below the other."""
    steps = [b.y - a.y for a, b in pairwise(boxes) if b.y - a.y > 0.8 * a.size]
    return sorted(steps)[len(steps) // 3] if steps else 1.5 * boxes[0].size


class _Side:
    """What stands beside a gap: `lines` holds each row's box that is nearest to it."""

    def __init__(self, boxes: Sequence[Box], nearest: int) -> None:
        self.rows = rows(boxes)
        self.lines = [row[nearest] for row in self.rows]
        self.prose = [box for box in self.lines if isinstance(box, Piece) and box.is_prose]
        self.size = median(box.size for box in self.lines)
        self.pitch = pitch_of(self.lines)
        self.width = max(box.right for box in boxes) - min(box.left for box in boxes)
        self.length = max((box.width for box in self.prose), default=0) / self.size
        self.is_block = any(not isinstance(box, Piece) for box in boxes)

    @property
    def is_text(self) -> bool:
        return len(self.prose) >= min(max(0.4 * len(self.lines), 2), 4)

    @property
    def is_form(self) -> bool:
        labels = sum(isinstance(box, Piece) and wording.is_labelled(box.text) for box in self.lines)
        return labels >= 0.6 * len(self.lines)

    @property
    def flush(self) -> int:
        """How many lines are as long as the longest."""
        return sum(piece.width > (self.length - 1.2) * self.size for piece in self.prose)

    @property
    def flows(self) -> bool:
        """Whether its lines were wrapped, rather than written one by one."""
        running = sum(wording.is_running(piece.text) for piece in self.prose)
        justified = self.length >= WIDE and self.flush >= max(0.6 * len(self.prose), 3)
        return self.is_text and (running >= 0.3 * len(self.prose) or justified)

    @property
    def is_filled(self) -> bool:
        """Whether most lines reach about as far as the longest."""
        full = sum(piece.width > 0.75 * self.length * self.size for piece in self.prose)
        return full >= max(0.6 * len(self.lines), 2)

    def beside(self, other: "_Side") -> float:
        """The share of its lines that are level with one of the other's."""
        step = 0.125 * self.size
        levels = {round(box.y / step) + k for box in other.lines for k in range(-2, 3)}
        return sum(round(box.y / step) in levels for box in self.lines) / len(self.lines)

    def has_short_cells(self) -> bool:
        """Whether nearly every row goes on, away from the gap, with something short."""
        short = (
            any(not box.is_prose for box in row if box is not line)
            for row, line in zip(self.rows, self.lines, strict=True)
        )
        return sum(short) >= 0.85 * len(self.rows)


def divides_columns(left_boxes: Sequence[Box], right_boxes: Sequence[Box]) -> bool:
    if not left_boxes or not right_boxes or prose_lines([*left_boxes, *right_boxes]) < 3:
        return False
    left, right = _Side(left_boxes, -1), _Side(right_boxes, 0)
    if len(left.lines) < 3 and len(right.lines) < 3 and not (left.is_block or right.is_block):
        return False
    shares = left.beside(right), right.beside(left)
    paired = max(shares) > 0.7
    if paired and left.is_form:
        return False
    if min(shares) > 0.9 and not (left.is_text and right.is_text):  # every row is one record
        return False
    for text, other in (left, right), (right, left):
        if text.flows and len(text.prose) >= 3 and text.pitch < 2.3 * text.size:
            dense = len(other.lines) >= 3 and other.pitch < 1.7 * text.pitch
            wide = other.width >= 0.6 * text.length * text.size
            if (dense and not paired) or (
                wide and (other.is_block or (dense and len(text.prose) > 4))
            ):
                return True
    if paired and (left.has_short_cells() or right.has_short_cells()):
        return False
    if left.flows and (right.flows or (right.prose and 2 * right.length > left.length)):
        return len(right.lines) > 2 or left.is_filled  # else it is a wide space within a line
    short, long = sorted((left.length, right.length))
    even = all(side.flush >= 0.8 * len(side.lines) for side in (left, right))
    alike = short > 0.6 * long and (short >= WIDE or even)
    close = left.pitch < 2.3 * left.size or not paired
    return left.is_text and right.is_text and alike and close and len(left.prose) >= 4
