"""Finds which glyphs a viewer shows, by rendering the page with and without them.

That one test covers text under a box or a picture, in the colour of its background, clipped, or
in a layer that is switched off.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.inputs.decoded_page import POINTS
from inkread.inputs.pdf import glyphs
from inkread.inputs.pdf.glyphs import Glyph, Measures, Space
from inkread.inputs.pdf.page import PdfPage

LEAST_CONTRAST = 8  # grey levels by which a glyph must change the page
SMALLEST = 1.0  # points; smaller text shows as specks
CROWDED = 0.4  # of a glyph's box that lies in the boxes of others
MOST_LEVELS = 8  # layers of overlapping text that are tested separately
STRIP = 128  # rows that are compared at once, so that they stay in the processor's cache
# Left, top, right and bottom as shares of a glyph's box: its halves, and a band across its middle.
_PARTS = (0, 0, 1, 0.5), (0, 0.5, 1, 1), (0, 0, 0.5, 1), (0.5, 0, 1, 1), (0, 0.3, 1, 0.7)


class Visibility(NamedTuple):
    """`background` is the page rendered without its text. Overprinted copies are left out."""

    shown: list[Glyph]
    unshown: list[Glyph]
    background: Rgb


def of(page: PdfPage, found: list[Glyph], pixels: Rgb) -> Visibility:
    """Sorts the glyphs by whether they show. `pixels` is the page rendered with everything."""
    page.tie_overprints({glyph.owner for glyph in found})
    shown, crowded, background = _test(page, found, pixels)
    if covered := {glyph.owner for glyph in crowded if glyph not in shown}:
        # pdfium leaves out a glyph that repeats an earlier one in its place, even a covered one.
        with page.without(covered):
            again = glyphs.of(page) + [glyph for glyph in found if glyph.owner in covered]
        if len(again) > len(found):
            found = again
            shown, crowded, background = _test(page, found, pixels)
    copies = _copies(crowded, shown) and _copies(found, shown)  # a narrow glyph may overlap nothing
    if not copies and len(shown) == len(found):
        return Visibility(found, [], background)
    kept = [glyph for glyph in found if glyph not in copies]
    for before, glyph in pairwise(kept):
        if (before in shown) != (glyph in shown):  # a gap in the line keeps its words apart
            glyph.spaced = max(glyph.spaced, Space.GUESSED)
    return Visibility(
        [glyph for glyph in kept if glyph in shown],
        [glyph for glyph in kept if glyph not in shown],
        background,
    )


def _test(page: PdfPage, found: list[Glyph], pixels: Rgb) -> tuple[set[Glyph], list[Glyph], Rgb]:
    """The glyphs that show, those that overlap others, and the background."""
    painted = [glyph for glyph in found if glyph.painted]
    if not painted:
        return set(), [], pixels
    *_, corner, diagonal = Measures.of(painted)
    corners = np.stack([corner, corner + diagonal])
    points = np.nan_to_num(np.stack([corners.real, corners.imag], -1)).clip(0, page.size)
    boxes = np.hstack([np.minimum(*points), np.maximum(*points)])
    touching, crowded = _overlaps(boxes)
    level_of = _levels(page, painted, boxes, touching, crowded)
    owners = np.array([glyph.owner for glyph in painted])
    levels = np.array([level_of.get(owner, 0) for owner in owners.tolist()])
    inked = np.zeros((len(painted), len(_PARTS)), bool)
    hidden: set[int] = set()
    # Remove one level at a time, lowest first, so each is tested by its own ink alone.
    for level in range(levels.max(), -1, -1):
        own = np.flatnonzero(levels == level)
        hidden.update(owners[own].tolist())
        with page.without(hidden):
            rest = page.render()
        inked[own] = _changed(pixels, rest, boxes[own])
        pixels = rest
    _pool_copies(painted, inked, np.flatnonzero(crowded).tolist())
    smallest = SMALLEST * page.dpi / POINTS
    shown = {glyph for glyph in _legible(painted, inked) if glyph.em >= smallest}
    return shown, [painted[k] for k in np.flatnonzero(crowded).tolist()], pixels


def _pool_copies(painted: list[Glyph], inked: Array, crowded: list[int]) -> None:
    """A glyph may be drawn twice, with each copy clipped to a part. Both get the ink of both."""
    copies: dict[tuple[str, complex], list[int]] = defaultdict(list)
    for k in compress(crowded, inked[crowded].any(1).tolist()):
        centre = painted[k].centre
        copies[painted[k].text, complex(round(centre.real), round(centre.imag))].append(k)
    for own in copies.values():
        if len(own) > 1:
            inked[own] = inked[own].any(0)


def _changed(first: Rgb, second: Rgb, boxes: Array) -> Array:
    """For each part of each box, whether the two pictures differ there."""
    start, size = np.tile(boxes[:, :2], 2), np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    parts = (start[:, None] + size[:, None] * _PARTS).astype(int)
    parts[..., 2:] += 1
    x0, y0, x1, y1 = np.moveaxis(parts, -1, 0)
    height, width = first.shape[:2]
    x1, y1 = np.minimum(x1, width), np.minimum(y1, height)
    changed = np.zeros(x0.shape, bool)
    strips = y0[:, 0] // STRIP
    for strip in np.unique(strips).tolist():
        own = np.flatnonzero(strips == strip)
        left, top, right, bottom = x0[own], y0[own], x1[own], y1[own]
        x, y = left.min(), top.min()
        area = np.s_[y : bottom.max(), x : right.max()]
        if first[area].size:
            grey = cv2.cvtColor(cv2.absdiff(first[area], second[area]), cv2.COLOR_RGB2GRAY)
            totals = cv2.integral(cv2.threshold(grey, LEAST_CONTRAST - 1, 1, cv2.THRESH_BINARY)[1])
            changed[own] = _sums(totals, left - x, top - y, right - x, bottom - y) > 0
    return changed


def _sums(totals: Array, left: Array, top: Array, right: Array, bottom: Array) -> Array:
    """Sums over boxes, from an integral image."""
    sums: Array = totals[bottom, right] - totals[top, right] - totals[bottom, left]
    return sums + totals[top, left]


def _legible(painted: list[Glyph], inked: Array) -> Iterable[Glyph]:
    """The glyphs that have ink in every half of their box. Partial ones depend on neighbours.

    So the tips of letters beside a black box are dropped, and a struck-through hyphen is kept.
    """
    has_middle = np.array([glyph.text.isalnum() and glyph.text != "二" for glyph in painted])
    whole = inked[:, :4].all(1) & (inked[:, 4] | ~has_middle)
    some = inked.any(1)
    yield from compress(painted, whole.tolist())
    edges = np.flatnonzero(np.diff(whole, prepend=True, append=True)).reshape(-1, 2)
    for start, stop in edges.tolist():
        letters = has_middle[start:stop]
        within = start and stop < len(painted) and painted[start - 1].owner == painted[stop].owner
        if (some[start:stop].all() and letters.sum() <= 1) or (within and not letters.any()):
            yield from painted[start:stop]


def _cells(boxes: Array) -> Array:
    """The boxes on a grid of half the resolution, at least a cell large."""
    cells = np.rint(boxes / 2).astype(int)
    cells[:, 2:] = np.maximum(cells[:, 2:], cells[:, :2] + 1)
    return cells


def _overlaps(boxes: Array) -> tuple[Array, Array]:
    """For each box: whether it touches another, and whether others cover CROWDED of it."""
    cells = _cells(boxes)
    # The rows between two edges are all alike, so one stands for them.
    ys, rows = np.unique(cells[:, 1::2], return_inverse=True)
    (left, right), (top, bottom) = cells.T[::2] - cells[:, 0].min(), rows.T
    steps = np.zeros((len(ys), right.max() + 1), np.float32)
    for x, y, step in (left, top, 1), (right, top, -1), (left, bottom, -1), (right, bottom, 1):
        np.add.at(steps, (y, x), np.float32(step))
    counts = cv2.integral(steps, sdepth=cv2.CV_32F)[1:-1, 1:]
    areas = (counts > 1) * np.diff(ys).astype(np.float32)[:, None]
    shared = _sums(cv2.integral(areas, sdepth=cv2.CV_64F), left, top, right, bottom)
    return shared > 0, shared >= CROWDED * (right - left) * (ys[bottom] - ys[top])


def _levels(
    page: PdfPage, painted: list[Glyph], boxes: Array, touching: Array, crowded: Array
) -> dict[int, int]:
    """For each overlapping text object, the number of layers of text on top of it."""
    if not crowded.any():
        return {}
    members: dict[int, list[tuple[tuple[slice, slice], int]]] = defaultdict(list)
    chosen = np.flatnonzero(touching).tolist()
    for k, (left, top, right, bottom) in zip(chosen, _cells(boxes[chosen]).tolist(), strict=True):
        members[painted[k].owner].append((np.s_[top:bottom, left:right], int(crowded[k])))
    # The next free level of each cell, for a glyph that is not crowded and for one that is.
    free = np.zeros((2, page.size[1] // 2 + 3, page.size[0] // 2 + 3), np.uint8)
    levels = {}
    for owner in reversed(page.text_objects):
        if own := members.get(owner):
            levels[owner] = level = max(int(free[kind][cells].max()) for cells, kind in own)
            for cells, kind in own:
                above = free[1 - kind :, *cells]
                np.maximum(above, min(level + 1, MOST_LEVELS - 1), out=above)
    return levels


def _copies(found: list[Glyph], shown: set[Glyph]) -> set[Glyph]:
    """The glyphs that repeat another in almost the same place, for bold or for a shadow."""
    places: dict[tuple[str, int, int, int], list[Glyph]] = defaultdict(list)
    copies = set()
    for glyph in sorted(found, key=lambda glyph: glyph not in shown):
        size = max(round(glyph.em), 1)
        x, y = int(glyph.centre.real // size), int(glyph.centre.imag // size)
        around = ((glyph.text, size, x + i, y + j) for i in (0, -1, 1) for j in (0, -1, 1))
        if any(_repeats(glyph, other) for key in around for other in places.get(key, ())):
            copies.add(glyph)
        else:
            places[glyph.text, size, x, y].append(glyph)
    return copies


def _repeats(glyph: Glyph, other: Glyph) -> bool:
    step = (glyph.centre - other.centre) / glyph.direction
    if not step and glyph.owner == other.owner:  # the letters of a ligature share one box
        return False
    return (
        abs(step.real) < min(0.6 * glyph.advance, 0.2 * glyph.em)
        and abs(step.imag) < 0.15 * glyph.em
    )
