"""Cuts lines into pieces wherever they may cross a gutter or the border of a cell.

Pieces can be joined again, so a needless cut costs little. Distances are in text sizes.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide, usual_width
from inkread.layout.boxes import Frame, Piece, Span
from inkread.layout.evidence import gaps
from inkread.layout.evidence.gaps import Gap
from inkread.layout.evidence.ink import Ink
from inkread.layout.evidence.nearby import least, meeting
from inkread.layout.evidence.rules import Rules
from inkread.layout.wording import MARKER
from inkread.layout.words import spaces_of

WIDE, NOTABLE = 0.85, 0.42  # a gap that is cut in any case, and one that is more than a space
WIDE_PITCHES, WIDEST_PITCH = 1.5, 0.85  # a wide gap between letters that stand far apart
FEWEST_SPACES = 20
STRETCHED, WIDEST_SPACE = 1.4, 2.2  # a gap in justified prose: times the usual space, and at most
TIGHT = 0.28  # a narrower gap is only a space, unless a number follows
# Full-width punctuation leaves this much of its square empty.
CLOSING, OPENING, EMPTY_SIDE = "，。、：；！？）》」』】”’", "（《「『【“‘", 0.55
REACH = 7  # above and below a gap, in which lines have a say
ALIGNED, NEAR = 0.35, 1.5  # between a gap's side and the edge of text in another row
OPEN = 0.12  # the least width that a channel keeps
SUPPORT, SPACE_SUPPORT = 1, 3  # aligned edges that a notable gap needs, and a mere space
MISPLACED, MISPLACED_AT_RULE = 1.0, 0.6  # the most by which the box of a space is off
RULED_STEP = 1.4  # times the usual step between two characters: room for a rule
_FIGURE = re.compile(r"(\(?)[-–−+$€£¥]{0,2}\d[\d,]*([-–,./:])\d+[%)]?")
_TWO_FIGURES = re.compile(r"\d[%)]? \W*\d")
_IN_WORD = re.compile(r"[A-ZÀ-Þ][A-Za-zÀ-ÿ]|[a-zß-ÿ]{2}|\d[\d.,%]|[.,]\d")
_STARTS_CELL = re.compile(r"[^-–~±=<>,:][\d$€£¥]")
_WORDS, _PROSE = re.compile(" [A-Za-z]{2}"), re.compile(" [a-z]{2}.* [a-z]{2}")


class _Row:
    """A whole line. A place is an index into its characters, before which it may be cut."""

    def __init__(self, piece: Piece, frame: Frame) -> None:
        self.piece, self.line, self._frame = piece, piece.spans[0].line, frame
        self.cuts: dict[int, tuple[float, float]] = {}  # the left and right of the gap at a place

    @cached_property
    def text(self) -> str:
        return self.line.text.replace(" ", "")

    @cached_property
    def spaces(self) -> list[int]:
        return spaces_of(self.line)

    @cached_property
    def _boxes(self) -> list[tuple[tuple[float, float], ...]]:
        return [char.polygon for word in self.line.words for char in word.chars]

    def sides(self, place: int) -> tuple[float, float]:
        """Where the box before a place ends, and where that after it starts."""
        return self._frame.x(self._boxes[place - 1][1]), self._frame.x(self._boxes[place][0])

    def place_of(self, left: float, right: float, slack: float) -> int | None:
        """The place of a gap or a rule. A space within `slack` is likelier than a nearer place."""
        middle, size = (left + right) / 2, self.piece.size
        after = bisect(range(len(self.text)), middle, key=self._centre)
        if self.line.embedded:
            return after if 0 < after < len(self.text) else None

        def cost(place: int) -> float:
            start, end = self.sides(place)
            distance = (abs(start + end - 2 * middle) - min(end - start, right - left)) / 2 / size
            pair = self.text[place - 1 : place + 1]
            if place in self.spaces or pair[0] in CLOSING or pair[1] in OPENING:
                return distance - slack
            return distance - slack / 2 * (_kind(pair[0]) != _kind(pair[1]))

        places = range(max(after - 3, 1), min(after + 4, len(self.text)))
        best = min(places, key=cost, default=None)
        return best if best and (0 < after < len(self.text) or cost(best) < 0) else None

    def is_in_word(self, place: int) -> bool:
        """Whether letters or digits follow each other here as closely as in a word."""
        pair = self.text[place - 1 : place + 1]
        if place in self.spaces or not _IN_WORD.fullmatch(pair):
            return False
        step = self._centre(place) - self._centre(place - 1)
        return step < RULED_STEP * self.piece.size * max(sum(map(usual_width, pair)) / 2, 0.56)

    def emptiness(self, place: int) -> float:
        """How much white the characters on both sides of a place bring with them."""
        if self.line.embedded:
            return 0
        return EMPTY_SIDE * ((self.text[place - 1] in CLOSING) + (self.text[place] in OPENING))

    def is_one_phrase(self, place: int) -> bool:
        """Whether a gap is likely to be part of a leader or of a label, as in 姓 名 and Total :."""
        if ".." in self.text[max(place - 2, 0) : place + 2] or self.text[place:] in ":：":
            return True
        edges = {0, *self.spaces, len(self.text)}
        alone = len(self.text) <= 4 or {place - 1, place + 1} <= edges
        return alone and all(map(is_wide, self.text[place - 1 : place + 1]))

    def between_figures(self) -> Iterator[int]:
        """The spaces between two numbers of one form, such as 3,068 3,103 but not 3 068."""
        if not _TWO_FIGURES.search(self.line.text):
            return
        forms = [
            found and found.groups()
            for found in map(_FIGURE.fullmatch, (word.text for word in self.line.words))
        ]
        for place, (form, following) in zip(self.spaces, pairwise(forms), strict=True):
            if form and form == following:
                yield place

    def parts(self) -> list[Piece]:
        whole, parts = self.piece, []
        sides = {0: (whole.left,) * 2, **self.cuts, len(self.text): (whole.right,) * 2}
        for start, stop in pairwise(sorted(sides)):
            left = sides[start][1]
            right = max(sides[stop][0], left + gaps.NARROWEST * whole.size)
            span = Span(self.line, start, stop)
            y, slope = whole.y_at((left + right) / 2), whole.slope
            if len(self.line.polygon) > 4:
                box = self._frame.box(span.as_line().polygon)
                y, slope = box.y, box.slope
            parts.append(Piece(left, right, y, whole.height, whole.size, slope, [span]))
        return parts

    def _centre(self, index: int) -> float:
        box = self._boxes[index]
        return (self._frame.x(box[0]) + self._frame.x(box[1])) / 2


def cut(pieces: Sequence[Piece], frame: Frame, rules: Rules, ink: Ink | None) -> list[Piece]:
    """Divides whole lines at rules, at wide gaps, and at gaps that the lines around them share."""
    level: list[Piece] = []
    kept: list[Piece] = []
    for piece in pieces:
        (level if _runs_forwards(piece, frame) else kept).append(piece)
    if not level:
        return kept
    rows = [_Row(piece, frame) for piece in level]
    for owner, x in rules.through(level):
        row = rows[owner]
        place = row.place_of(x, x, MISPLACED_AT_RULE)
        if place and not _runs_over(row, place, x):
            left, right = row.sides(place)
            row.cuts[place] = min(left, x), max(right, x)
    found = [
        *gaps.between_words(level, frame, WIDE),
        *(gaps.in_pixels(level, frame, ink) if ink else []),
    ]
    if found:
        _cut_at_gaps(rows, found)
    for row in rows:
        for place in row.between_figures():
            row.cuts.setdefault(place, row.sides(place))
    return [part for row in rows for part in (row.parts() if row.cuts else [row.piece])] + kept


def _runs_forwards(piece: Piece, frame: Frame) -> bool:
    outline = piece.spans[0].line.polygon
    forwards = frame.x(outline[0]) < frame.x(outline[len(outline) // 2 - 1])
    return forwards and piece.height <= 2 * piece.size


def _kind(character: str) -> tuple[bool, bool]:
    return is_wide(character), character.isalpha()


def _runs_over(row: _Row, place: int, x: float) -> bool:
    """Whether a word is merely printed over the rule at `x`."""
    if row.line.embedded and row.sides(place)[0] < x < row.sides(place)[1]:
        return False
    return row.is_in_word(place)


def _cut_at_gaps(rows: list[_Row], found: list[Gap]) -> None:
    owner, left, right = map(np.array, zip(*found, strict=True))
    lines = np.array([_measures(row) for row in rows]).T
    size, pitch = lines[4:, owner]
    widths = (right - left) / size
    usual = (
        _usual_spaces(owner, widths)
        * np.array([bool(_PROSE.search(row.line.text)) for row in rows])[owner]
    )
    space = np.minimum(STRETCHED * usual, WIDEST_SPACE)
    wide = np.maximum(np.maximum(WIDE, WIDE_PITCHES * pitch), space)
    typed = widths[
        (pitch > 0) & np.array([bool(_WORDS.search(row.line.text)) for row in rows])[owner]
    ]
    page_space = np.median(typed) if len(typed) >= FEWEST_SPACES else 0  # wide in typewriting
    notable = np.maximum(np.maximum(NOTABLE, STRETCHED * page_space * (pitch > 0)), space)
    notable = np.minimum(notable, wide)

    places: dict[int, int | None] = {}
    for k in np.flatnonzero(widths > notable).tolist():
        row = rows[owner[k]]
        place = places[k] = row.place_of(left[k], right[k], MISPLACED)
        widths[k] = widths[k] - row.emptiness(place) if place and not row.is_in_word(place) else 0
    is_wide_gap, is_notable = widths > wide, widths > notable
    support = _support(lines, owner, left, right, is_notable)
    needed = np.where(is_notable, SUPPORT, SPACE_SUPPORT)
    for k in np.flatnonzero(is_wide_gap | (support >= needed)).tolist():
        row = rows[owner[k]]
        place = places[k] if k in places else row.place_of(left[k], right[k], MISPLACED)
        if not place or row.is_in_word(place):
            continue
        if place in row.cuts:
            borders = True
        elif not is_notable[k]:
            in_sentence = widths[k] < TIGHT and not _STARTS_CELL.match(row.text, place - 1)
            borders = not in_sentence and (place in row.spaces or bool(row.emptiness(place)))
        else:
            borders = not row.is_one_phrase(place) or (
                row.text[place].isalpha() and support[k] >= 2 * SPACE_SUPPORT
            )
        if borders and (is_wide_gap[k] or not MARKER.fullmatch(row.text[:place])):
            row.cuts[place] = float(left[k]), float(right[k])


def _usual_spaces(owner: Array, widths: Array) -> Array:
    """For each gap, the width of a space in its line, or 0 if that has too few."""
    counts = np.bincount(owner)
    ranked = widths[np.lexsort((widths, owner))]
    usual: Array = ranked[(counts.cumsum() - counts + counts // 3)[owner]] * (counts > 2)[owner]
    return usual


def _measures(row: _Row) -> tuple[float, ...]:
    """Left, right, y, slope, size, and the pitch of a Latin line."""
    piece, text = row.piece, row.line.text
    pitch = piece.width / piece.size / len(text) if text.isascii() else 0
    return piece.left, piece.right, piece.y, piece.slope, piece.size, min(pitch, WIDEST_PITCH)


def _support(lines: Array, owner: Array, left: Array, right: Array, parting: Array) -> Array:
    """For each gap, how much the edges of the text above and below speak for a border.

    The gaps that are `parting` divide lines into runs of text. A run counts if the gap's white
    channel reaches it: 1 if its edge is aligned with the gap's, and half if it is only near
    and the channel has text on its other side too.
    """

    def level(line: Array, x: Array) -> Array:
        ys: Array = lines[2, line] + lines[3, line] * (x - lines[:2, line].mean(0))
        return ys

    runs = np.concatenate([np.arange(lines.shape[1]), owner[parting]])
    starts, ends = (np.concatenate([lines[k], x[parting]]) for k, x in enumerate((right, left)))
    starts, ends = (each[np.lexsort((each, runs))] for each in (starts, ends))
    ends = np.maximum(starts, ends)
    runs.sort()
    run_y = level(runs, (starts + ends) / 2)
    size, middle = lines[4, owner], (left + right) / 2
    y = level(owner, middle)
    gap, run = meeting(
        np.array([left - NEAR * size, y - REACH * size, right + NEAR * size, y + REACH * size]),
        np.array([starts, run_y, ends, run_y]),
    )
    start, end, unit = starts[run], ends[run], size[gap]
    drop = (level(runs[run], middle[gap].clip(start, end)) - y[gap]) / unit
    other_row = np.abs(drop) > 0.5
    free = np.maximum(start - left[gap], right[gap] - end) / unit
    blocks = other_row & (free < np.maximum(OPEN, (right - left)[gap] / unit / 3))
    side = 2 * gap + (drop > 0)
    limit = least(2 * len(owner), side[blocks], np.abs(drop[blocks]))
    reached = other_row & (np.abs(drop) < limit[side] - 0.5)
    misses = np.abs([start - right[gap], end - left[gap]]) / unit
    aligned, near = (
        np.array([np.bincount(gap, reached & (miss < slack), len(owner)) for miss in misses])
        for slack in (ALIGNED, NEAR)
    )
    support: Array = np.maximum(aligned.max(0), near.min(0) / 2)
    return support
