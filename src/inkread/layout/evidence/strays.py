"""Small things that the detector passes over: a lone digit or dash in a table, a list's bullets.

Any speck resembles them, so they count only where the text around them makes a row and a column.
Distances are in text sizes.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.core.transcript import PlacedText, Transcript
from inkread.layout.boxes import Frame, Piece, usual_size
from inkread.layout.evidence import blots
from inkread.layout.evidence.blots import Blots
from inkread.layout.evidence.ink import Ink
from inkread.layout.evidence.nearby import meeting, nearest
from inkread.layout.evidence.rules import Rules
from inkread.layout.wording import MARKER, is_wordy

ReadCrops = Callable[[Sequence[Band]], list[Transcript]]

SURE, LIKELY, POSSIBLE = 0.85, 0.55, 0.25  # probabilities of a reading
MOST_PER_LINE = 4  # more blots than this are a picture or noise
SAME_ROW, ROW_REACH, DRIFT = 0.35, 45, 0.008  # the last is the slope that a row may keep
BULLET_REACH, COLUMN_REACH, TABLE_REACH = 3.4, 7, 25
INNER_BULLET_REACH = 2  # for a bullet with text before it; one that is farther out is a cell
LONGEST_CELL, LONGEST_NUMBER = 12, 24  # the second in characters
CELL_GAP, DOT_PITCH = 0.7, 1.7  # the least beside a cell's text; the most within a leader
LOWEST, X_HEIGHT = 0.28, 0.62  # of a character, and of a small letter
CROWDED = 0.95  # to the next blot; the rows of a table are farther apart
HANZI_WIDTH = 0.7  # the least of 一
ONE_PITCH = 0.45  # of a row of the digit 1, which is a plain bar in some fonts
_BARS = re.compile(r"[Il|]+")
_NUMERIC = re.compile(r"(?:RM)?\W*\d[\d\W]*元?")
_SIGNS = re.compile(r"[-–—+±×*†‡$€£¥￥%✓√/○△□☑☒↑↓]+|[(（][-–+±][)）]")
_DASH, _NUMERAL = re.compile("[-–—_一]"), re.compile("[二三四五六七八九十]")


def lone_dashes(pieces: Sequence[Piece]) -> list[Piece]:
    """Those read as a dash. The detector gives them any size, so they are sought again."""
    return [p for p in pieces if _DASH.fullmatch(p.text) and not p.spans[0].line.embedded]


def find(
    ink: Ink,
    frame: Frame,
    rules: Rules,
    pieces: Sequence[Piece],
    read: ReadCrops,
    again: Sequence[Piece] = (),
) -> list[PlacedText]:
    """`again` is text that is searched like paper, such as cells that were taken for a line."""
    found = blots.find(ink, MOST_PER_LINE * (len(pieces) + len(again)), again)
    pieces = [piece for piece in pieces if piece not in again]
    if not pieces or not len(found.y):
        return []
    around = _Surroundings(found, pieces, rules)
    width, height = (found.right - found.left) / around.size, found.height / around.size
    large = height > 0.5  # enough for a bold 6 or 8, which is as dark as a bullet, but narrower
    dot = (found.fill > 0.6) & (np.abs(np.log(width / height)) < np.where(large, 0.22, 0.5))
    dot &= (height > 0.11) & (height < 1.12)
    dash = (height < 0.25) & (width >= 1.4 * height) & (width > 0.2) & (width < 1.4)
    letter = (height > LOWEST) & (height < 1.25)
    gap, leads = around.gap, around.leads

    among_numbers = around.has_column(around.is_number)
    empty = among_numbers & around.is_beside_cell
    empty |= around.is_beside_number & around.has_column(around.is_cell, TABLE_REACH)
    empty |= around.in_table(dash, dash | letter) & ~leads
    empty &= dash & (gap > CELL_GAP) & around.is_alone
    bullet = (dot | dash) & ~empty & leads & (gap > np.where(large, 0.15, 0.3))
    wide = empty & (width > HANZI_WIDTH)
    is_one = wide & around.has_column(around.is_numeral, TABLE_REACH)
    if unsure := np.flatnonzero(wide & ~is_one & ~among_numbers).tolist():
        readings = read([around.band(k, frame) for k in unsure])
        is_one[unsure] = [each.text == "一" and each.probability >= LIKELY for each in readings]
    marks = [
        _mark(around.band(k, frame), "一" if is_one[k] else "-")
        for k in np.flatnonzero(empty).tolist()
    ]
    marks += [_mark(around.band(k, frame), text) for k, text in _bullets(found, bullet, around)]

    in_table = around.in_table(letter, dash | letter)
    doubtful = (height > 0.55) & (around.is_item | around.is_stacked())
    doubtful |= (gap > CELL_GAP) & (in_table | around.has_column(around.is_cell))
    doubtful &= letter & ~bullet & (gap > np.where(leads, 0.15, CELL_GAP)) & (gap < np.inf)
    chosen = np.flatnonzero(doubtful).tolist()
    bands = [around.band(k, frame) for k in chosen]
    for k, band, reading in zip(chosen, bands, read(bands) if bands else [], strict=True):
        if in_table[k] and among_numbers[k] and _BARS.fullmatch(reading.text):
            marks.append(_mark(band, "1" * (1 + int(width[k] / ONE_PITCH))))
        elif reading.text == "+" and height[k] > 1.4 * width[k]:
            marks += [PlacedText(band, reading.rewritten("†"))] if in_table[k] else []
        elif _is_credible(reading, in_table[k]):
            marks.append(PlacedText(band, reading))
    return marks


def _is_credible(reading: Transcript, in_table: bool) -> bool:
    """Any smudge resembles one character, but not several."""
    least = (LIKELY if len(reading.text) == 1 else POSSIBLE) if in_table else SURE
    is_sign = in_table and bool(_SIGNS.fullmatch(reading.text))
    least = POSSIBLE if is_sign and reading.text in "±×" else least  # no smudge resembles these
    return reading.probability >= least and (is_sign or any(map(str.isalnum, reading.text)))


class _Surroundings:
    """What lies around each blot. Its mate is the nearest text in its row.

    `gap` is the distance to that, or infinity, and `size` is its size.
    """

    def __init__(self, found: Blots, pieces: Sequence[Piece], rules: Rules) -> None:
        self._found, self._pieces, count = found, pieces, len(found.y)
        boxes = np.array([(each.left, each.right, each.y, each.size) for each in pieces])
        left, right, y, size = boxes.T
        if (is_sign := np.array([not any(map(str.isalnum, p.text)) for p in pieces])).any():
            size[is_sign] = usual_size(pieces)
        self._left, self._right, self._y, self._size = left, right, y, size
        own = np.array([found.left, found.y, found.right, found.y])
        half = (SAME_ROW + DRIFT * ROW_REACH) * size
        rows = np.array([left - ROW_REACH * size, y - half, right + ROW_REACH * size, y + half])
        blot, piece = meeting(own, rows)
        gaps = np.maximum(left[piece] - found.right[blot], found.left[blot] - right[piece])
        in_row = np.abs(y[piece] - found.y[blot]) <= SAME_ROW * size[piece] + DRIFT * gaps.clip(0)
        blot, piece, gaps = blot[in_row], piece[in_row], gaps[in_row]
        self.gap, pair = nearest(count, blot, gaps / size[piece])
        self._mate = mate = np.append(piece, 0)[pair]
        self.size = size[mate]
        self.gap[rules.touch(found.x, found.y, 0.3 * self.size)] = np.inf
        self._row_cells = np.bincount(blot, minlength=count)
        mates = [pieces[k] for k in mate.tolist()]
        is_inner = np.bincount(blot, right[piece] < found.x[blot], count) > 0
        self.leads = self.gap < np.where(is_inner, INNER_BULLET_REACH, BULLET_REACH)
        self.leads &= left[mate] > found.x
        self.leads[self.leads] = [is_wordy(mates[k].text) for k in np.flatnonzero(self.leads)]
        has_row = self.gap < np.inf
        self.is_beside_cell = has_row & (right - left < LONGEST_CELL / 2 * size)[mate]
        self.is_beside_number = has_row & [_is_numeric(each.text) for each in mates]

        reach = TABLE_REACH * size
        self._blot, self._piece = meeting(own, np.array([left - size, y - reach, right, y + reach]))
        self._apart = np.abs(y[self._piece] - found.y[self._blot]) / size[self._piece]
        self.is_cell = right - left < LONGEST_CELL * size
        self.is_number, self.is_numeral, items = np.zeros((3, len(pieces)), bool)
        for k in np.unique(self._piece).tolist():
            text = pieces[k].spans[0].line.text
            self.is_number[k], items[k] = _is_numeric(text), bool(MARKER.match(text))
            self.is_numeral[k] = bool(_NUMERAL.fullmatch(text))
        aligned = np.abs(left[self._piece] - found.left[self._blot]) < 0.6 * size[self._piece]
        self.is_item = self._count(items[self._piece] & aligned, COLUMN_REACH) > 0

        flat = np.array([[-DOT_PITCH], [-SAME_ROW], [DOT_PITCH], [SAME_ROW]]) * self.size
        self.is_alone = np.bincount(meeting(own + flat, own)[0], minlength=count) == 1
        close = np.array([[-CROWDED], [-CROWDED], [CROWDED], [CROWDED]]) * self.size
        self._is_crowded = np.bincount(meeting(own + close, own)[0], minlength=count) > 1
        wide = np.array([[-0.25], [-COLUMN_REACH], [0.25], [COLUMN_REACH]]) * self.size
        one, other = meeting(own + wide, own)
        stacked = np.abs(found.y[one] - found.y[other]) > 0.9 * self.size[one]
        stacked &= (self.gap[one] < np.inf) & (self.gap[other] < np.inf)
        self._stacked = one[stacked], other[stacked]

    def has_column(self, among: Array, reach: float = COLUMN_REACH) -> Array:
        """Whether any of these pieces lies above or below each blot."""
        return self._in_column(among, reach) > 0

    def is_stacked(self) -> Array:
        return np.bincount(self._stacked[0], minlength=len(self.gap)) > 0

    def in_table(self, kind: Array, marks: Array) -> Array:
        """Which blots of a kind have a column of cells, or of other `marks`, as well as a row."""
        one, other = self._stacked
        cells = self._in_column(self.is_cell, COLUMN_REACH)
        headed = self.has_column(self.is_cell, TABLE_REACH)
        # Without a header, crowded or mixed marks are the scraps along a page's edge.
        apart = ~self._is_crowded
        counted = np.where(headed[one], marks[other], kind[other] & apart[one] & apart[other])
        alike = np.bincount(one, counted & (self.gap[other] > CELL_GAP), len(kind))
        column = (cells + alike >= 2) & (headed | (self._row_cells > 1))
        column |= (cells + alike >= 1) & headed & (self._row_cells > 2)
        held: Array = kind & column & (self.gap < np.inf) & (self.gap > CELL_GAP)
        return held

    def band(self, index: int, frame: Frame) -> Band:
        """As high as the text of its row, so that a small letter is read as small."""
        left, right, y, height, _ = (float(field[index]) for field in self._found)
        size = self.size[index]
        if LOWEST < height / size < X_HEIGHT:
            y = (y + self._y[self._mate[index]]) / 2 - 0.05 * size
        half, margin = max(height + 0.15 * size, 0.88 * size) / 2, 0.08 * size
        xs, ys = (left - margin, right + margin), (y - half, y + half)
        return Band(frame.to_page(np.array([[(x, y) for x in xs] for y in ys])))

    def _in_column(self, among: Array, reach: float) -> Array:
        x = self._found.x[self._blot]
        over = (self._left[self._piece] < x) & (x < self._right[self._piece])
        return self._count(among[self._piece] & over, reach)

    def _count(self, pairs: Array, reach: float) -> Array:
        near = pairs & (self._apart > 0.5) & (self._apart < reach)
        return np.bincount(self._blot[near], minlength=len(self.gap))


def _bullets(found: Blots, bullet: Array, around: _Surroundings) -> Iterator[tuple[int, str]]:
    """Those that have others below or above them, or the markers of other items."""
    ranked = sorted(np.flatnonzero(bullet).tolist(), key=lambda k: found.left[k] + found.right[k])
    breaks = np.diff(found.x[ranked]) > 0.25 * around.size[ranked[1:]]
    for group in np.split(np.array(ranked, int), np.flatnonzero(breaks) + 1):
        # A few pixels tell a dot from a dash badly, so a list decides as a whole.
        flat = (found.right[group] - found.left[group]).sum() >= 1.5 * found.height[group].sum()
        for k in group.tolist():
            if len(group) > 1 or around.is_item[k]:
                yield k, "-" if flat else "•"


def _is_numeric(text: str) -> bool:
    return len(text) <= LONGEST_NUMBER and bool(_NUMERIC.fullmatch(text))


def _mark(band: Band, text: str) -> PlacedText:
    return PlacedText(band, Transcript.of(text, SURE))
