"""Finds rows of pinyin over rows of hanzi.

Both stand far apart, so the detector gives scraps of them, or columns. The rows are found again by
projecting the ink. Distances are in heights of the hanzi.
"""

import cmath
import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np
import shapely

from inkread.core.arrays import Array
from inkread.core.characters import is_hanzi
from inkread.core.geometry import Band, shapes_of
from inkread.core.imaging import Pyramid
from inkread.core.transcript import AnyDraft, PlacedText
from inkread.layout import sifting

SPACED, FEWEST_SPACED = 1.2, 3  # the step between hanzi; their number
GARBLED, FEWEST_GARBLED = 0.5, 2  # the probability of a column; their number
LEAST_SHARE = 0.25  # of a page's lines, for either of those to be a clue
REACH, ROWS = 1.6, 24  # around a clue; pixels of its height in the copy that is projected
INKED, LEAST_CONTRAST = 0.4, 60  # of the contrast; grey levels
LEAST_ROW = 0.04  # the ink of a row of pixels, as a share of the most
SMALLEST, LARGEST, FARTHEST = 0.25, 0.8, 0.8  # the height of pinyin, and the gap below it
ASIDE, WIDEST_STEP = 1.5, 3  # between the ends of the two rows; between two hanzi
MARGIN = 0.08  # of its own height, around the ink of a row
_TONE = re.compile("[āēīōūǖǎěǐǒǔǚǘǜăĕĭŏŭ]")  # other languages have the acute and the grave
_LETTER = re.compile("[a-zA-Zà-ǜ]")

Pair = tuple[Band, Band]


def is_pinyin(text: str) -> bool:
    if not _TONE.search(text):
        return False
    return len(_LETTER.findall(text)) > 0.8 * len(text.replace(" ", ""))


def is_chinese(text: str) -> bool:
    return 2 * sum(map(is_hanzi, text)) > len(text.replace(" ", ""))


def in_rows[Draft: AnyDraft](
    page: Pyramid, drafts: dict[Band, Draft], read: Callable[[list[Band]], dict[Band, Draft]]
) -> dict[Band, Draft]:
    """Replaces the detector's scraps with whole rows of pinyin and of its hanzi."""
    rows: dict[Band, Draft] = {}
    lines = [PlacedText(band, draft.transcript) for band, draft in drafts.items()]
    for above, below in _candidates(page, lines):
        sounds = read([above])
        if any(is_pinyin(draft.transcript.text) for draft in sounds.values()):
            base = read([below])
            if any(is_chinese(draft.transcript.text) for draft in base.values()):
                rows |= sounds | base
    return {band: drafts[band] for band in sifting.unknown([*drafts], [*rows])} | rows


def _candidates(page: Pyramid, lines: Sequence[PlacedText]) -> Iterator[Pair]:
    """The bands of each small row and of the larger one below it. Reading must confirm them."""
    garbled = [b for b, read in lines if b.vertical and read.probability < GARBLED]
    clues = [b for b, read in lines if not b.vertical and is_pinyin(read.text)]
    spaced = [b for b, read in lines if not b.vertical and _is_spaced(b, read.text)]
    if clues or len(spaced) >= LEAST_SHARE * len(lines):  # any form has a few spaced labels
        clues += spaced
    if len(garbled) >= max(FEWEST_GARBLED, LEAST_SHARE * len(lines)):
        clues += garbled
    if not clues:
        return
    bands = [line.band for line in lines]
    shapes = shapes_of([band.outline for band in bands])
    height = max(band.height for band in clues)
    around = shapely.buffer(
        shapes_of([band.outline for band in clues]), REACH * height, quad_segs=1
    )
    for region in shapely.get_parts(shapely.union_all(around)):
        own = [bands[k] for k in np.flatnonzero(shapely.intersects(shapes, region))]
        yield from _pairs(page, own, height)


def _is_spaced(band: Band, text: str) -> bool:
    if band.length < SPACED * band.height * (len(text) / 2 - 1):
        return False
    count = len(text.replace(" ", ""))
    is_wide = count >= FEWEST_SPACED and band.length > band.height * (SPACED * (count - 1) + 1)
    return is_wide and is_chinese(text)


def _pairs(page: Pyramid, bands: Sequence[Band], height: float) -> Iterator[Pair]:
    """Within the rectangle around `bands`."""
    # Four times the angle is the same for rows and for columns.
    tilt = cmath.phase(sum(cmath.rect(b.length**2, 4 * b.angle) for b in bands)) / 4
    turn = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
    corners = np.vstack([band.outline for band in bands]) @ turn
    low, high = corners.min(0) - (height, 1.2 * height), corners.max(0) + height
    image, factor = page.reduced(height / ROWS)
    matrix = np.column_stack([turn, turn @ low / factor])
    size = ((high - low) / factor).astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(image, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(level, cv2.COLOR_RGB2GRAY)
    paper, darkest = float(np.median(grey[::4, ::4])), float(grey.min())
    if paper - darkest < LEAST_CONTRAST:
        return
    ink = grey < paper - INKED * (paper - darkest)

    def band(top: int, bottom: int) -> Band:
        left, right = np.flatnonzero(ink[top:bottom].any(0))[[0, -1]]
        margin = MARGIN * (bottom - top)
        xs, ys = (left - margin, right + 1 + margin), (top - margin, bottom + margin)
        return Band(np.array([[(x, y) for x in xs] for y in ys])).mapped(factor * matrix)

    for (top, bottom), (start, end) in pairwise(_rows(ink.sum(1), height / factor)):
        tall = end - start
        if SMALLEST < (bottom - top) / tall < LARGEST and start - bottom < FARTHEST * tall:
            above, below = band(top, bottom), band(start, end)
            misses = map(math.dist, above.centres, below.centres)
            if max(misses) < ASIDE * below.height and _has_gaps(ink[start:end]):
                yield above, below


def _has_gaps(row: Array) -> bool:
    """Whether the characters of a row stand apart. The detector finds those that do not."""
    inked = np.flatnonzero(row.any(0))
    gaps = np.sum(np.diff(inked) > (SPACED - 1) * len(row))
    return bool(gaps >= max(np.ptp(inked) / len(row) / WIDEST_STEP - 1, 1))


def _rows(profile: Array, height: float) -> list[tuple[int, int]]:
    """The top and the bottom of each run of ink. Tone marks join the letters below them."""
    inked = profile > LEAST_ROW * profile.max()
    runs = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    rows: list[tuple[int, int]] = []
    for top, bottom in runs:
        if rows and top - rows[-1][0] < SMALLEST * height > rows[-1][1] - rows[-1][0]:
            top = rows.pop()[0]
        rows.append((top, bottom))
    return rows
