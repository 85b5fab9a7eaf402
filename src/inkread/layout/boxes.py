"""Lines as boxes, in a frame that is turned so that the page's text is level."""

import cmath
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import BLANK, is_wide
from inkread.core.geometry import centre_line, middle_line
from inkread.core.results import Line, Polygon
from inkread.layout.warp import Warp
from inkread.layout.wording import is_wordy, spaced
from inkread.layout.words import part_of

# The detector's box hugs the ink, so it is higher for some characters than for others.
_DEEP = re.compile(r"[gjpqyQ,;(){}\[\]@/|\u2e80-\uffff]")
DEEP_HEIGHT, SHALLOW_HEIGHT, SHALLOW_LIFT = 1.12, 0.88, 0.1
SHORTEST_PROSE = 6.5


@dataclass(eq=False)
class Box:
    """`y` is its middle. `size` is the size of its text: for a line, about its height."""

    left: float
    right: float
    y: float
    height: float
    size: float
    slope: float = 0.0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def top(self) -> float:
        return self.y - self.height / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height / 2

    def is_above_or_below(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right

    def meets(self, other: "Box") -> bool:
        return self.is_above_or_below(other) and self.top < other.bottom and other.top < self.bottom

    def y_at(self, x: float) -> float:
        return self.y + self.slope * (min(max(x, self.left), self.right) - self.x)


class Span(NamedTuple):
    """The characters `line.chars[start:stop]`, or all if `stop` is None.

    An underlined blank may stand on either side of them.
    """

    line: Line
    start: int = 0
    stop: int | None = None
    follows_blank: bool = False
    precedes_blank: bool = False

    def as_line(self) -> Line:
        whole = self.stop is None or self.stop - self.start == len(self.line.chars)
        return self.line if whole else part_of(self.line, self.start, self.stop or 0)


@dataclass(eq=False)
class Piece(Box):
    """Text without a wide gap in it: a line, a part of one, or several that nearly touch."""

    spans: Sequence[Span] = ()

    @cached_property
    def text(self) -> str:
        return " ".join(span.as_line().text for span in self.spans)

    @cached_property
    def is_prose(self) -> bool:
        """Whether it could be a line of a column."""
        return self.width >= SHORTEST_PROSE * self.size and is_wordy(self.text)


@dataclass(frozen=True)
class Frame:
    """`turn` is the direction on the page of the frame's x axis, as a complex number.

    A page that is not flat has a `warp`, which is applied first.
    """

    turn: complex
    warp: Warp | None = None

    @classmethod
    def along(cls, outlines: Iterable[Polygon], angle: float) -> "Frame":
        """The median direction, by length, of the lines that run at about `angle` degrees."""
        rough = cmath.rect(1, math.radians(angle))
        ends = [middle_line(outline) for outline in outlines]
        runs = np.array([end - start for start, end, _ in ends], complex) / rough
        across = np.abs(runs.imag) > np.abs(runs.real)
        runs[across] /= 1j
        runs *= np.sign(runs.real)
        # A longer line shows its direction much more exactly.
        weights = (np.abs(runs) / [height for *_, height in ends]) ** 2
        if not weights.any():
            return cls(rough)
        tilt = np.quantile(np.angle(runs), 0.5, weights=weights, method="inverted_cdf")
        return cls(rough * cmath.rect(1, float(tilt)))

    def turned(self, downwards: bool) -> "Frame":
        """The frame whose x axis runs down this one, or else up."""
        return Frame(self.turn * (1j if downwards else -1j), self.warp)

    def point(self, on_page: complex) -> complex:
        return (self.warp.flat(on_page) if self.warp else on_page) / self.turn

    def crosses(self, outline: Polygon) -> bool:
        """Whether a line runs across the frame rather than along it."""
        start, end, _ = middle_line(outline)
        run = (end - start) / self.turn
        return abs(run.imag) > abs(run.real)

    def box(self, outline: Polygon) -> Box:
        start, end, height = middle_line(outline)
        if self.warp or len(outline) > 4:
            start, end, height = self._straightened(outline, height)
        else:
            start, end = start / self.turn, end / self.turn
        if end.real < start.real:
            start, end = end, start
        run, y = end - start, (start + end).imag / 2
        if abs(run.imag) > run.real:
            return Box(start.real - height / 2, end.real + height / 2, y, abs(run.imag), height)
        return Box(start.real, end.real, y, height, height, run.imag / max(run.real, 1))

    def _straightened(self, outline: Polygon, height: float) -> tuple[complex, complex, float]:
        """The chord of a line that is curved in the frame, moved to its middle, and its height."""
        centres = centre_line(outline)
        middle = (centres[len(centres) // 2] + centres[(len(centres) - 1) // 2]) / 2
        across = cmath.rect(height, cmath.phase(centres[-1] - centres[0])) * 1j
        start, end, above, below = map(
            self.point, (centres[0], centres[-1], middle - across / 2, middle + across / 2)
        )
        normal = cmath.rect(1, cmath.phase(end - start)) * 1j
        sag = ((above + below - start - end) / 2 / normal).real
        lift = 2 / 3 * sag * normal  # the mean height of a parabola
        return start + lift, end + lift, max(abs(((below - above) / normal).real), 1)

    def piece(self, line: Line) -> Piece:
        box = self.box(line.polygon)
        piece = Piece(box.left, box.right, box.y, box.height, box.size, box.slope, [Span(line)])
        if not line.embedded:
            deep = _DEEP.search(line.text)
            piece.size /= DEEP_HEIGHT if deep else SHALLOW_HEIGHT
            piece.y += 0 if deep else SHALLOW_LIFT * piece.size
            # Hanzi stand an em apart, which is a finer measure, unless they are spaced out.
            if deep and 0.8 * len(line.text) < (wide := sum(map(is_wide, line.text))) > 1:
                ems = (wide + len(line.text)) / 2 + (0.1 if line.text[-1].isalnum() else -0.4)
                pitch = piece.width / ems
                piece.size = pitch if 0.75 < pitch / piece.size < 1.15 else piece.size
        return piece

    def x(self, point: tuple[float, float]) -> float:
        if self.warp:
            return self.point(complex(*point)).real
        return point[0] * self.turn.real + point[1] * self.turn.imag

    def to_page(self, points: Array) -> Array:
        """For points (..., 2)."""
        turned = (points[..., 0] + 1j * points[..., 1]) * self.turn
        on_page = self.warp.bent(turned) if self.warp else turned
        return np.stack([on_page.real, on_page.imag], -1)


def joined(pieces: Sequence[Piece]) -> Piece:
    """Neighbours in a row as one piece."""
    if len(pieces) == 1:
        return pieces[0]
    main = max(pieces, key=lambda piece: piece.width)
    left, right = pieces[0].left, max(piece.right for piece in pieces)
    spans = [span for piece in pieces for span in piece.spans]
    y = main.y + main.slope * ((left + right) / 2 - main.x)
    return Piece(left, right, y, main.height, main.size, main.slope, spans)


def lines_of(pieces: Iterable[Piece]) -> tuple[Line, ...]:
    """Parts of a line that end up side by side are a line again."""
    return tuple(span.as_line() for span in _whole_spans(pieces))


def row_of(pieces: Iterable[Piece]) -> tuple[str, tuple[Line, ...]]:
    """The text of pieces side by side, with their blanks, and their lines."""
    spans = _whole_spans(pieces)
    lines = tuple(span.as_line() for span in spans)
    texts: list[str] = []
    for span, line in zip(spans, lines, strict=True):
        texts += [BLANK] * span.follows_blank + [line.text] + [BLANK] * span.precedes_blank
    return spaced(texts), lines


def _whole_spans(pieces: Iterable[Piece]) -> list[Span]:
    spans: list[Span] = []
    for span in (span for piece in pieces for span in piece.spans):
        goes_on = spans and spans[-1].line is span.line and spans[-1].stop == span.start
        if goes_on and not (spans[-1].precedes_blank or span.follows_blank):
            spans[-1] = spans[-1]._replace(stop=span.stop, precedes_blank=span.precedes_blank)
        else:
            spans.append(span)
    return spans


def hull(boxes: Sequence[Box]) -> Box:
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    top, bottom = min(box.top for box in boxes), max(box.bottom for box in boxes)
    return Box(left, right, (top + bottom) / 2, bottom - top, usual_size(boxes))


def usual_size(boxes: Sequence[Box]) -> float:
    """The size of most of the text."""
    ranked = sorted((box.size, max(box.width / box.size, 1)) for box in boxes)
    remaining = sum(length for _, length in ranked) / 2
    return next(size for size, length in ranked if (remaining := remaining - length) <= 0)
