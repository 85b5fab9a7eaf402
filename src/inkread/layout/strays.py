"""Small things that the detector passes over: a lone digit or dash in a table, a list's bullets.

Any speck resembles them, so they count only where the text around them makes a row and a column.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.geometry import Band
from inkread.core.transcript import PlacedText, Transcript
from inkread.layout.boxes import Frame, Piece
from inkread.layout.ink import Ink
from inkread.layout.rules import Rules
from inkread.layout.wording import MARKER, NUMBER, is_wordy

ReadCrops = Callable[[Sequence[Band]], list[Transcript]]

SURE = 0.85
LEAST_CONTRAST = 40  # grey levels
MOST_PER_LINE = 4  # more blots than this are a picture or noise
BULLET_REACH, COLUMN_REACH = 3.4, 7
LONGEST_CELL = 7


class _Blot(NamedTuple):
    left: float
    right: float
    y: float
    height: float
    fill: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


def find(
    ink: Ink, frame: Frame, rules: Rules, pieces: Sequence[Piece], read: ReadCrops
) -> list[PlacedText]:
    if not (blots := _blots(ink, MOST_PER_LINE * len(pieces))):
        return []
    text = _Surroundings(pieces)
    marks, leading, doubtful = [], [], []
    for blot in blots:
        mate, gap = text.beside(blot)
        if not mate or rules.touch(blot.x, blot.y, 0.3 * mate.size):
            continue
        width, height = (blot.right - blot.left) / mate.size, blot.height / mate.size
        dot = blot.fill > 0.6 and 0.6 < width / height < 1.6 and 0.11 < height < 1.12
        dash = height < 0.25 and 1.6 * height <= width < 1.3
        leads = mate.left > blot.x and gap < BULLET_REACH and is_wordy(mate.text)
        band = _band(frame, blot, mate.size)
        if dash and text.has_column(blot, text.numbers):
            marks += [_mark(band, "-")] if gap > 1 and not mate.is_prose else []
        elif (dot or dash) and leads and gap > (0.15 if height > 0.5 else 0.3):
            leading.append((blot, band))
        elif 0.55 < height < 1.25 and gap > (0.15 if leads else 0.7):
            stacked = _is_stacked(blot, blots, mate.size) or text.has_item_at(blot)
            if stacked or (gap > 0.7 and text.has_column(blot, text.cells)):
                doubtful.append(band)

    for blot, band in leading:
        others = [other for other, _ in leading if abs(other.x - blot.x) < 0.25 * ink.size]
        if len(others) > 1 or text.has_item_at(blot):
            # A few pixels tell a dot from a dash badly, so a list decides as a whole.
            flat = sum(each.right - each.left for each in others) >= 1.5 * sum(
                each.height for each in others
            )
            marks.append(_mark(band, "-" if flat else "•"))
    readings = map(PlacedText, doubtful, read(doubtful) if doubtful else [])
    return marks + [each for each in readings if _is_sure(each.transcript)]


class _Surroundings:
    """The text of a page, as arrays. `numbers` and `cells` pick out some of it."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        boxes = np.array([(each.left, each.right, each.y, each.size) for each in pieces])
        self._left, self._right, self._y, self._size = boxes.T
        self._items = np.array([bool(MARKER.match(each.text)) for each in pieces])
        self.numbers = np.array([bool(NUMBER.fullmatch(each.text)) for each in pieces])
        self.cells = self._right - self._left < LONGEST_CELL * self._size

    def beside(self, blot: _Blot) -> tuple[Piece | None, float]:
        """The nearest text in the blot's row, and the gap to it."""
        gaps = np.maximum(self._left - blot.right, blot.left - self._right) / self._size
        gaps[np.abs(self._y - blot.y) > 0.3 * self._size] = np.inf
        nearest = int(gaps.argmin())
        return self._pieces[nearest] if gaps[nearest] < np.inf else None, float(gaps[nearest])

    def has_column(self, blot: _Blot, among: Array) -> bool:
        return bool(
            (self._near(blot) & among & (self._left < blot.x) & (blot.x < self._right)).any()
        )

    def has_item_at(self, blot: _Blot) -> bool:
        aligned = np.abs(self._left - blot.left) < 0.6 * self._size
        return bool((self._near(blot) & self._items & aligned).any())

    def _near(self, blot: _Blot) -> Array:
        distances = np.abs(self._y - blot.y) / self._size
        near: Array = (distances > 0.5) & (distances < COLUMN_REACH)
        return near


def _blots(ink: Ink, most: int) -> list[_Blot]:
    """Patches of ink that are no larger than a short word, clear of the text and the rules."""
    paper = float(np.median(ink.grey[::8, ::8]))
    lead = paper - cv2.mean(ink.grey, ink.text)[0]
    dark_text = lead > 0 if abs(lead) > 5 else paper > 127  # a PDF's own text is not drawn
    square = np.ones((ink.pixels(1.1),) * 2, np.uint8)
    depth = cv2.morphologyEx(
        ink.grey, cv2.MORPH_BLACKHAT if dark_text else cv2.MORPH_TOPHAT, square
    )
    least = max(cv2.mean(depth, ink.text)[0], LEAST_CONTRAST)
    marked = cv2.subtract(cv2.threshold(depth, least, 255, cv2.THRESH_BINARY)[1], ink.text)
    outlines = cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    unit = ink.size * ink.scale
    if len(outlines) > 20 * most:
        return []
    # Characters side by side make one blot; a rule beside them stays out of it.
    small = [tuple(box) for box in map(cv2.boundingRect, outlines) if max(box[2:]) < 1.4 * unit]
    blots: list[tuple[int, int, int, int]] = []
    for x, y, width, height in sorted(box for box in small if box[2] * box[3] > 1):
        for k in range(len(blots) - 1, max(len(blots) - 60, -1), -1):
            left, top, right, bottom = blots[k]
            if (
                x - right < 0.45 * unit
                and y < bottom + 0.2 * unit
                and top < y + height + 0.2 * unit
            ):
                blots[k] = left, min(top, y), max(right, x + width), max(bottom, y + height)
                break
        else:
            blots.append((x, y, x + width, y + height))
    found = []
    for left, top, right, bottom in blots if len(blots) <= most else []:
        if (
            bottom - top < 1.4 * unit
            and right - left < 5 * unit
            and _stands_clear(ink, left, top, right, bottom)
        ):
            fill = cv2.mean(marked[top:bottom, left:right])[0] / 255
            (x0, y0), (x1, y1) = ink.to_frame(np.array([(left, top), (right, bottom)])).tolist()
            found.append(_Blot(x0, x1, (y0 + y1) / 2, y1 - y0, fill))
    return found


def _stands_clear(ink: Ink, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether the paper above a patch is like that below it, as it is not at a picture's edge."""
    if top < 2 or bottom + 2 > len(ink.grey):
        return False
    above, below = (cv2.mean(ink.grey[y : y + 1, left:right])[0] for y in (top - 2, bottom + 1))
    return abs(above - below) < LEAST_CONTRAST / 2


def _is_stacked(blot: _Blot, blots: list[_Blot], size: float) -> bool:
    return any(
        size < abs(other.y - blot.y) < COLUMN_REACH * size
        and abs(other.right - blot.right) < size / 2
        for other in blots
    )


def _band(frame: Frame, blot: _Blot, size: float) -> Band:
    half, margin = max(blot.height + 0.15 * size, 0.88 * size) / 2, 0.08 * size
    xs, ys = (blot.left - margin, blot.right + margin), (blot.y - half, blot.y + half)
    return Band(frame.to_page(np.array([[(x, y) for x in xs] for y in ys])))


def _mark(band: Band, text: str) -> PlacedText:
    return PlacedText(band, Transcript(text, SURE, np.array([SURE]), np.array([0.5])))


def _is_sure(reading: Transcript) -> bool:
    return reading.probability >= SURE and any(map(str.isalnum, reading.text))
