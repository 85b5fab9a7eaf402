"""Finds red and blue seals and stamps, and erases them from a page."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from inkread.core.arrays import Array
from inkread.core.geometry import Band, overlaps, shapes_of
from inkread.core.imaging import Pyramid

STEP = 0.25  # the most between the pixels that are searched
CONTRAST, LIGHT_PAPER, DARK_INK = 30, 150, 0.72  # grey levels; the last is a share of the paper's
SMALLEST, LARGEST, FLATTEST, ROUNDNESS = 3, 18, 0.4, 0.9
LEAST_INKED, MOST_INKED = 0.12, 0.7  # of a seal; an empty ring has less, and a badge more
LEAST_FILLED, LEAST_BENEATH = 0.92, 0.004  # of a stamp's rectangle: by its frame; by dark text
SOLID, MOST_SOLID = 0.15, 0.35  # of a seal's side, for a patch such as its star; of its ink
MOST_TEXT = 0.7  # the height of a line, over that of a seal which it touches
LEAST_OUTSIDE = 0.3  # the area of a line's coloured ink
MOST_GAIN = 0.3
MARGIN = 1.5  # around the lines that are detected again


class Seal(NamedTuple):
    """`outline` is convex. `channel` is 0 for a red seal and 2 for a blue one."""

    outline: Array
    channel: int
    covers_text: bool

    def holds(self, band: Band) -> bool:
        middle = band.outline.mean(0).tolist()
        return cv2.pointPolygonTest(self.outline.astype(np.float32), middle, False) > 0


def find(page: Pyramid, bands: Sequence[Band], height: float) -> list[Seal]:
    """`height` is that of the page's usual text, in pixels."""
    small, factor = page.reduced(STEP * height)
    found = [
        Seal((hull + 0.5) * factor, channel, covers_text)
        for channel, mask in _masks(small).items()
        for hull, covers_text in _outlines(small, mask, channel, height / factor)
    ]
    return [seal for seal in found if not _is_character(seal, bands)]


def in_their_colour(
    page: Pyramid, seals: Sequence[Seal], bands: Sequence[Band], height: float
) -> list[Band]:
    """The lines that have a seal's colour outside it too, such as the red title of an invoice."""
    small, factor = page.reduced(STEP * height)
    masks = _masks(small)
    mask = np.maximum.reduce([masks[seal.channel] for seal in seals])
    for seal in seals:
        cv2.fillConvexPoly(mask, _widened(seal, height) // factor, 0)

    def coloured(band: Band) -> int:
        corners = (band.outline / factor).astype(np.int32)
        return cv2.countNonZero(mask & cv2.fillPoly(np.zeros_like(mask), [corners], 1))

    return [band for band in bands if coloured(band) > LEAST_OUTSIDE * (band.height / factor) ** 2]


def _masks(rgb: Array) -> dict[int, Array]:
    """Where a page is redder than its paper, and where it is bluer, by channel."""
    red, _, blue = cv2.split(rgb)
    usual = int(np.median(red[::16, ::16].astype(np.int16) - blue[::16, ::16]))
    tint = cv2.addWeighted(red, 0.5, blue, -0.5, 128 - usual / 2)
    redder, bluer = tint > 128 + CONTRAST // 2, tint < 128 - CONTRAST // 2
    return {0: redder.view(np.uint8), 2: bluer.view(np.uint8)}


def _widened(seal: Seal, height: float) -> Array:
    wider = shapely.Polygon(seal.outline).buffer(2 * STEP * height, quad_segs=2)
    corners: Array = shapely.get_coordinates(wider).astype(np.int32)
    return corners


def _is_character(seal: Seal, bands: Sequence[Band]) -> bool:
    """A large coloured O or 日 has the shape of a seal."""
    least = MOST_TEXT * np.ptp(seal.outline, axis=0).min()
    return any(band.height > least for band in touching(bands, [seal]))


def erased(page: Pyramid, seals: Sequence[Seal], height: float) -> Pyramid:
    """In its own colour channel, a seal is nearly as light as the paper, and black text is not."""
    pixels = page.pixels.copy()
    for seal in seals:
        corners, channel = _widened(seal, height), seal.channel
        (left, top), (right, bottom) = corners.min(0).clip(0), corners.max(0)
        part = pixels[top:bottom, left:right]
        inside = cv2.fillConvexPoly(np.zeros(part.shape[:2], np.uint8), corners - (left, top), 1)
        paper = np.quantile(part[::4, ::4], 0.8, (0, 1)).clip(1).astype(np.float32)
        own, other = (part[..., k] / paper[k] for k in (channel, 2 - channel))
        tint = (own - other).clip(0)
        inked = tint >= tint.max() / 2
        gain = np.median((1 - own[inked]) / tint[inked].clip(0.01)).clip(0, MOST_GAIN)
        level = (own + gain * tint).clip(0, 1)
        np.copyto(part, level[..., None] * paper, "unsafe", inside[..., None] > 0)
    return Pyramid(pixels)


def touching(bands: Sequence[Band], seals: Sequence[Seal]) -> list[Band]:
    shapes = shapes_of([band.outline for band in bands]), shapes_of([s.outline for s in seals])
    return [bands[k] for k in sorted({k for k, _, _ in overlaps(*shapes)})]


def window(
    page: Pyramid, seals: Sequence[Seal], bands: Sequence[Band], height: float
) -> tuple[Pyramid, Array]:
    """The part of the page around the seals and the bands, and its transform (2, 3) to the page."""
    corners = np.vstack([*(seal.outline for seal in seals), *(band.outline for band in bands)])
    limits = corners.min(0) - MARGIN * height, corners.max(0) + MARGIN * height
    (left, top), (right, bottom) = np.clip(limits, 0, None).astype(int)
    return Pyramid(page.pixels[top:bottom, left:right]), np.array([[1, 0, left], [0, 1, top]])


def roundness(hull: Array) -> float:
    """1 for the convex hull (n, 2) of an upright ellipse, in whole pixels."""
    x, y, width, height = cv2.boundingRect(hull)
    radii = np.hypot(*((hull + 0.5 - (x, y)) / (width, height) * 2 - 1).T)
    filled = cv2.contourArea(hull) / (math.pi / 4 * (width - 1) * (height - 1))
    return float(min(filled, 1 / radii.max()))


def _outlines(rgb: Array, mask: Array, channel: int, unit: float) -> Iterator[tuple[Array, bool]]:
    """The hull of each seal in `mask`, and whether dark ink lies beneath it."""
    if cv2.countNonZero(mask) < SMALLEST * unit:
        return
    joined = cv2.dilate(mask, np.ones((3, 3), np.uint8))  # the text beneath breaks a ring
    for outline in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        short, long = sorted((width, height))
        if short < max(SMALLEST * unit, FLATTEST * long, 8) or long > LARGEST * unit:
            continue
        hull, own = cv2.convexHull(outline)[:, 0], np.s_[y : y + height, x : x + width]
        inside = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), hull - (x, y), 1) > 0
        inked, levels = mask[own][inside] > 0, rgb[own][inside][:, channel]
        if not LEAST_INKED < inked.mean() < MOST_INKED:
            continue
        square = np.ones((max(round(SOLID * short), 3),) * 2, np.uint8)
        solid = cv2.morphologyEx(mask[own], cv2.MORPH_OPEN, square)
        if cv2.countNonZero(solid) > MOST_SOLID * inked.sum():
            continue
        paper = np.median(levels[~inked])
        covers_text = bool(np.mean(levels < DARK_INK * paper) > LEAST_BENEATH)
        filled = cv2.contourArea(outline) / math.prod(cv2.minAreaRect(hull)[1])
        is_stamp = covers_text and filled > LEAST_FILLED
        if paper > LIGHT_PAPER and (is_stamp or roundness(hull) >= ROUNDNESS):
            yield hull, covers_text
