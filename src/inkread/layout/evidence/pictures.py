"""Finds photographs, charts, diagrams, logos, seals and signatures.

Tables, frames and tints have only level and upright edges. So a picture starts from a patch of
oblique edges outside the text, a row of bars, linked shapes or a coloured ring, and then takes in
its axes and its frame. Lengths are in text sizes. Boxes are in a small copy of the page.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.imaging import Pyramid, border
from inkread.layout.boxes import Box, Frame, Piece, usual_size
from inkread.layout.evidence import rectangles
from inkread.layout.evidence.ink import FEWEST_ON_SHEET, Ink
from inkread.layout.evidence.rectangles import areas, around, common, sides, sums
from inkread.layout.overprint.seals import roundness

USUAL_PIXELS, SMALLEST_SIZE = 160_000, 4  # of the copy, and of the text in it
PAPER_TOLERANCE, LEAST_PAPER = 30, 0.4  # grey levels; of the image's border
DOUBTFUL, LARGE = 0.36, 2  # text of this confidence and size is probably a part of a picture

LEAST_CONTRAST, SOLID_CONTRAST, SEAL_CONTRAST = 14, 36, 30  # grey levels
OBLIQUE = 0.3  # the least ratio of an edge's two gradients
WINDOW, LEAST_AGREEMENT = 5, 6  # pixels; the oblique edges of dots and letters cancel out
LEAST_OBLIQUE = 0.35  # the length of such edges, over the sum of a picture's two sides
LEAST_AT_EDGE = 0.02  # their share of a picture that reaches the edge of the image
SHORTEST_RULE, JOINED, NEAR = 1.5, 0.7, 1.5
NARROWEST, SMALL = 1.8, 5
LEAST_SOLID = 0.3  # of a small picture; a sparse one is more likely a formula or a tick
MOST_TEXT, LITTLE_TEXT, NO_TEXT = 0.35, 0.2, 0.06  # of a picture's area
MOST_PROSE, PART = 2, 0.2  # lines; the least overlap that counts
LEAST_FILLED, WELL_FILLED = 0.1, 0.5  # of a frame, by the pictures in it
LEAST_PANEL = 0.2  # the solid share of a further panel of a figure
MOST_JUTTING = 0.4  # of a picture's side, for an axis or a legend
NARROWEST_BAR, SHORTEST_BAR, FEWEST_BARS, REGULAR = 0.5, 3, 3, 0.8
SMALLEST_SEAL, FLATTEST_SEAL, ROUNDNESS = 3.2, 0.55, 0.93
FEWEST_NODES, LEAST_IN_NODES = 3, 0.6  # of a flowchart; of the area that it encloses
MOST_PATCHES = 200


def find(page: Pyramid, frame: Frame, pieces: Sequence[Piece], grounds: Array) -> list[Box]:
    """`grounds` is the colour behind each piece, from 0 to 1."""
    paper = 255 * np.median(grounds, 0)
    is_paper = abs(border(page.pixels) - paper).max(1) < PAPER_TOLERANCE
    fills_image = bool(is_paper.mean() >= LEAST_PAPER)
    if not fills_image and len(pieces) < FEWEST_ON_SHEET:
        return []
    size = usual_size(pieces)
    sure = [p for p in pieces if p.size < LARGE * size or p.spans[0].line.confidence > DOUBTFUL]
    scale = max(math.sqrt(USUAL_PIXELS / page.width / page.height), SMALLEST_SIZE / size)
    ink = Ink(page, frame, sure, math.inf, scale)
    sheet = _Marks(ink, sure, paper, fills_image=fills_image)
    boxes = np.array([*sheet.patches(), *sheet.bar_charts(), *sheet.flowcharts()], int).reshape(
        -1, 4
    )
    boxes = np.vstack([sheet.completed(boxes[sheet.holds(boxes)]), *_seals(ink, paper)])
    found = []
    for box in sheet.merged(boxes):
        (left, top), (right, bottom) = ink.to_frame(box.reshape(2, 2)).tolist()
        found.append(Box(left, right, (top + bottom) / 2, bottom - top, ink.size))
    return found


class _Marks:
    """The edges and the solid areas outside the text."""

    def __init__(
        self, ink: Ink, pieces: Sequence[Piece], paper: Array, *, fills_image: bool
    ) -> None:
        self._fills_image = fills_image
        self._ink, self._unit = ink, ink.size * ink.scale
        corners = np.array([(p.left, p.top, p.right, p.bottom) for p in pieces])
        self._pieces = (corners - np.tile(ink.origin, 2)) * ink.scale
        self._prose = self._pieces[[piece.is_prose for piece in pieces]]
        self._text = cv2.integral(ink.core & 1)
        clear = ~_widened(ink.text)
        self._solid = _unlike(ink.grey, paper.mean(), SOLID_CONTRAST) & ~ink.text

        dx, dy = cv2.spatialGradient(ink.grey)
        across, down = (cv2.convertScaleAbs(each, alpha=0.25) for each in (dx, dy))
        steepest = cv2.max(across, down)
        self._all_edges = _above(steepest, LEAST_CONTRAST)
        edges = self._all_edges & clear
        straight = edges & _not_below(
            cv2.convertScaleAbs(steepest, alpha=OBLIQUE), cv2.min(across, down)
        )
        level, length = _not_below(down, across), ink.pixels(SHORTEST_RULE)
        ruled = _opened(straight & level, length, 1) | _opened(straight & ~level, 1, length)
        self._drawn = edges & ~_widened(ruled)
        self._parts = rectangles.of_mask(edges)
        # 0 for a rising edge, 2 for a falling one, and 1 for no oblique edge
        oblique = (edges > straight).view(np.uint8)
        leans = ((dx > 0) == (dy > 0)).view(np.uint8) * oblique * 2 + 1 - oblique
        total = cv2.boxFilter(leans, -1, (WINDOW, WINDOW), normalize=False)
        self._oblique = cv2.integral(self._drawn & _unlike(total, WINDOW**2, LEAST_AGREEMENT) & 1)

    def patches(self) -> Iterator[Array]:
        if self._oblique[-1, -1] < LEAST_OBLIQUE * 2 * NARROWEST * self._unit:
            return
        reach = max(self._ink.pixels(JOINED), 3)
        boxes = rectangles.of_mask(_closed(self._drawn, reach))
        wordless = self._parts[self._text_shares(self._parts) <= NO_TEXT]
        boxes = np.vstack([boxes, wordless])
        boxes = boxes[self._are_drawn(boxes)]
        for box in boxes[np.argsort(-areas(boxes))[:MOST_PATCHES]]:
            if self._have_little_text(box[None], MOST_TEXT)[0]:
                yield box
            else:
                yield from self._beside_text(box)

    def bar_charts(self) -> Iterator[Array]:
        width = max(self._ink.pixels(NARROWEST_BAR), 3)
        bars = _opened(self._solid, width, width)
        if not cv2.hasNonZero(bars):
            return
        boxes = rectangles.of_mask(_closed(bars, self._ink.pixels(2 * NEAR)))
        boxes = boxes[sides(boxes).min(1) >= SHORTEST_BAR * self._unit]
        for box in boxes[self._have_little_text(boxes, LITTLE_TEXT)]:
            part = rectangles.cut_out(bars, box) > 0
            if _are_bars(part[::-1], self._unit) or _are_bars(part.T, self._unit):
                yield box

    def flowcharts(self) -> Iterator[Array]:
        """Several closed shapes that thin lines connect. A table is one shape."""
        boxes = self._parts[sides(self._parts).min(1) >= SMALL * self._unit]
        side = self._ink.pixels(NARROWEST)
        for box in boxes[self._text_shares(boxes) <= LITTLE_TEXT]:
            edges, text = (
                rectangles.cut_out(each, box) for each in (self._all_edges, self._ink.core)
            )
            filled = cv2.drawContours(
                np.zeros_like(edges), [max(_outlines(edges), key=len)], 0, 255, -1
            )
            nodes = [
                outline
                for outline in _outlines(_opened(filled, side, side))
                if not text[outline[:, 0, 1], outline[:, 0, 0]].any()
            ]
            area = sum(map(cv2.contourArea, nodes))
            if len(nodes) >= FEWEST_NODES and area >= LEAST_IN_NODES * cv2.countNonZero(filled):
                yield box

    def holds(self, boxes: Array) -> Array:
        """Whether each box is on the sheet, and not a scanner's edge or the desk."""
        margins = np.hstack([boxes[:, :2], self._solid.shape[::-1] - boxes[:, 2:]])
        held: Array = margins.min(1) >= self._unit / 2
        if self._fills_image:
            rich = sums(self._oblique, boxes) >= LEAST_AT_EDGE * areas(boxes)
            held |= rich & (sides(boxes).min(1) >= SMALL * self._unit)
        else:
            corners = self._pieces[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2).astype(np.float32)
            hull, middles = cv2.convexHull(corners), ((boxes[:, :2] + boxes[:, 2:]) / 2).tolist()
            held &= np.array(
                [cv2.pointPolygonTest(hull, each, False) >= 0 for each in middles], bool
            )
        return held

    def completed(self, boxes: Array) -> Array:
        """Adds the frames that pictures fill, the panels beside them and the marks next to them."""
        if not len(boxes):
            return boxes
        boxes = self.merged(boxes)
        frames = self._parts[sides(self._parts).min(1) >= NARROWEST * self._unit]
        frames = frames[self.holds(frames)]
        frames = frames[self._have_little_text(frames, LITTLE_TEXT)]
        least = np.where(self._prose_in(frames).any(1), WELL_FILLED, LEAST_FILLED)
        filled = areas(common(frames, boxes)).sum(1) >= least * areas(frames)
        large = sides(frames).min(1) >= SMALL * self._unit
        for k in np.flatnonzero(large & ~filled & ~self._prose_in(frames).any(1)):
            beside = rectangles.gaps(boxes, frames[k]).min() < SMALL * self._unit
            filled[k] = beside and self._solid_share(frames[k]) >= LEAST_PANEL
        boxes = self.merged(np.vstack([boxes, frames[filled]]))
        for box in boxes:
            jutting = np.maximum(box[:2] - self._parts[:, :2], self._parts[:, 2:] - box[2:])
            near = rectangles.gaps(self._parts, box) < JOINED * self._unit
            near &= (jutting <= MOST_JUTTING * sides(box)).all(1) & (jutting > 0).any(1)
            unions = rectangles.unions(self._parts[near], box)
            harmless = (self._prose_in(unions) <= self._prose_in(box[None])).all(1)
            box[:] = around(np.vstack([box, unions[harmless]]))
        return boxes

    def merged(self, boxes: Array) -> Array:
        """Joins boxes that mostly overlap, and near ones unless that takes in prose."""
        kept = np.empty((0, 4), int)
        for box in boxes[np.argsort(-areas(boxes))]:
            while len(near := np.flatnonzero(rectangles.gaps(kept, box) < NEAR * self._unit)):
                unions = rectangles.unions(kept[near], box)
                own = self._prose_in(box[None]) | self._prose_in(kept[near])
                shared = areas(common(kept[near], box[None]))[:, 0]
                overlapping = shared > np.minimum(areas(kept[near]), areas(box)) / 2
                harmless = overlapping | (self._prose_in(unions) <= own).all(1)
                if not harmless.any():
                    break
                box, kept = unions[harmless][0], np.delete(kept, near[harmless][0], 0)
            kept = np.vstack([kept, box])
        return kept

    def _beside_text(self, box: Array) -> Iterator[Array]:
        """The pictures above, below and beside the prose in a patch."""
        prose = self._prose[self._prose_in(box[None])[0]]
        if not len(prose):
            return
        left, top, right, bottom = around(prose).astype(int)
        x0, y0, x1, y1 = box
        stacked = [(x0, y0, x1, top), (x0, bottom, x1, y1)]
        parts = np.array([*stacked, (x0, top, left, bottom), (right, top, x1, bottom)])
        parts = common(parts, box[None])[:, 0]
        for part in parts[sides(parts).min(1) >= SMALL * self._unit]:
            x, y, width, height = cv2.boundingRect(rectangles.cut_out(self._drawn, part))
            tight = np.tile(part[:2], (1, 2)) + np.array([x, y, x + width, y + height])
            yield from tight[self._are_drawn(tight) & self._have_little_text(tight, MOST_TEXT)]

    def _are_drawn(self, boxes: Array) -> Array:
        lengths = sides(boxes)
        drawn: Array = sums(self._oblique, boxes) >= LEAST_OBLIQUE * lengths.sum(1)
        drawn &= lengths.min(1) >= NARROWEST * self._unit + 2
        for k in np.flatnonzero(drawn & (lengths.max(1) < SMALL * self._unit)):
            drawn[k] = self._solid_share(boxes[k]) >= LEAST_SOLID
        return drawn

    def _prose_in(self, boxes: Array) -> Array:
        """For each box and each line of prose, whether the box holds a part of the line."""
        inside: Array = areas(common(boxes, self._prose)) > PART * areas(self._prose)
        return inside

    def _solid_share(self, box: Array) -> float:
        return cv2.mean(rectangles.cut_out(self._solid, box))[0] / 255

    def _text_shares(self, boxes: Array) -> Array:
        shares: Array = sums(self._text, boxes) / np.maximum(areas(boxes), 1)
        return shares

    def _have_little_text(self, boxes: Array, most: float) -> Array:
        few = self._prose_in(boxes).sum(1) <= MOST_PROSE
        little: Array = self._text_shares(boxes) <= np.where(few, most, NO_TEXT)
        return little


def _are_bars(mask: Array, unit: float) -> bool:
    """Whether the columns of a mask start in its first rows and end at several levels."""
    mask = mask[:, mask.any(0)]
    lengths = len(mask) - mask[::-1].argmax(0)
    whole = mask.sum(0) >= lengths - 2
    levels = np.count_nonzero(np.bincount(lengths[whole] // 2) > 2)
    return bool(whole.mean() >= REGULAR and levels >= FEWEST_BARS and np.ptp(lengths) > unit)


def _seals(ink: Ink, paper: Array) -> Iterator[Array]:
    """Red or blue rings and discs. They are found by colour, as they often lie over text."""
    weights = np.array([[0.5, 0, -0.5, 128]])
    tint = cv2.transform(ink.rgb, weights)
    coloured = _unlike(tint, 128 + (paper[0] - paper[2]) / 2, SEAL_CONTRAST / 2)
    for outline in _outlines(coloured):
        x, y, width, height = cv2.boundingRect(outline)
        least = max(ink.pixels(SMALLEST_SEAL), FLATTEST_SEAL * max(width, height))
        if min(width, height) >= least and roundness(cv2.convexHull(outline)[:, 0]) >= ROUNDNESS:
            yield np.array([x - 1, y - 1, x + width + 1, y + height + 1])


def _not_below(image: Array, other: Array) -> Array:
    return cv2.compare(image, other, cv2.CMP_GE)


def _unlike(image: Array, usual: float, contrast: float) -> Array:
    return _above(cv2.absdiff(image, np.full_like(image, usual)), contrast)


def _above(image: Array, level: float) -> Array:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]


def _outlines(mask: Array) -> Sequence[Array]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]


def _kernel(width: int, height: int) -> Array:
    return np.ones((height, width), np.uint8)


def _widened(mask: Array) -> Array:
    return cv2.dilate(mask, _kernel(3, 3))


def _opened(mask: Array, width: int, height: int) -> Array:
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, _kernel(width, height))


def _closed(mask: Array, reach: int) -> Array:
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _kernel(reach, reach))
