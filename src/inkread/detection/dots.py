"""Joins the dots of dot-matrix print. The network finds only parts of its lines, or none."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid

MOST_LINES, SURE = 12, 0.8  # on a label or a package; the score of a line that needs no help
MOST_PIXELS, DOT_ROWS = 600_000, 48  # that are searched; of a line's height in them
PLAIN, LEAST_PLAIN = 20, 0.8  # grey levels; the share of an image that is its ground
FEWEST_DOTS, LEAST_DOTTED = 40, 0.6  # the second is their share of the ink
SAME_AREA, MOST_ASPECT = 2.5, 1.6  # of a dot: against the usual one, and of its sides
LEAST_SOLID, SMALLEST_AREA = 0.6, 4  # of the boxes of all dots; of each, in pixels
KERNEL = 1.2  # times a dot's width


def joined(page: Pyramid, bands: Sequence[Band]) -> Pyramid | None:
    """A copy of the page with thicker ink, if its print is dotted."""
    if len(bands) > MOST_LINES or not (sample := _sample(page, bands)):
        return None
    grey, factor = cv2.cvtColor(sample[0], cv2.COLOR_RGB2GRAY), sample[1]
    light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    is_dark = 2 * cv2.countNonZero(light) > light.size
    if not (width := _dot_width(1 - light if is_dark else light)):
        return None
    kernel = np.ones((round(KERNEL * width * factor) // 2 * 2 + 1,) * 2, np.uint8)
    return Pyramid(cast(Rgb, (cv2.erode if is_dark else cv2.dilate)(page.pixels, kernel)))


def _sample(page: Pyramid, bands: Sequence[Band]) -> tuple[Rgb, int] | None:
    """All of a plain image, or else the longest doubtful line. Also by how much it is reduced."""
    image, factor = page.reduced(2 * math.sqrt(page.width * page.height / MOST_PIXELS))
    levels = image[::8, ::8, 1].astype(np.int16)
    if np.mean(abs(levels - np.median(levels[::4, ::4])) < PLAIN) > LEAST_PLAIN:
        return image, factor
    if not (doubtful := [band for band in bands if band.score < SURE]):
        return None
    band = max(doubtful, key=lambda band: band.length / band.height)
    image, factor = page.reduced(band.height / DOT_ROWS)
    corners = (band.outline / factor).clip(0).astype(int)
    (left, top), (right, bottom) = corners.min(0), corners.max(0)
    part = image[top:bottom, left:right]
    return (part, factor) if part.size else None


def _dot_width(ink: Array) -> float:
    """In pixels, or 0 unless most of the ink is round dots of one size."""
    outlines = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(outlines) < FEWEST_DOTS:
        return 0
    width, height = np.array([*map(cv2.boundingRect, outlines)]).T[2:]
    areas = width * height
    usual = float(np.median(areas))
    is_dot = abs(np.log(areas / usual)) < math.log(SAME_AREA)
    is_dot &= abs(np.log(width / height)) < math.log(MOST_ASPECT)
    is_dotted = is_dot.sum() >= FEWEST_DOTS and areas[is_dot].sum() > LEAST_DOTTED * areas.sum()
    # Hanzi are squares of one size too, but much of each square is empty.
    is_solid = cv2.countNonZero(ink) > LEAST_SOLID * areas.sum()
    return math.sqrt(usual) if is_dotted and is_solid and usual >= SMALLEST_AREA else 0
