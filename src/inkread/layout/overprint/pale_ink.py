"""Finds a pale, slanted watermark, or the print that shows through from the back of a sheet.

Darkness runs from 0 for the paper around the ink to 1 for black.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.layout.overprint.passes import slant

ReadImages = Callable[[Sequence[Rgb]], list[Transcript]]

CLEAR, LEGIBLE, ILLEGIBLE = 0.95, 0.9, 0.6  # legibilities
LEGIBLE_MIRRORED, LEGIBLE_LEVEL = 0.85, 0.7
SLANTED, LEVEL = math.radians(8), math.radians(3)
SHORTEST_BODY, SHORTEST_MIRRORED, SHORTEST_WATERMARK = 5, 3, 1.2
LEAST_BODY, NEAR = 30, 3  # the length of all lines beneath a watermark; its distance from them
SAMPLES, MIRRORED_SAMPLES = 6, 3  # lines that are measured, and that are read in a mirror
DARK_BODY = 0.4
PALE, FAINT = 0.6, 0.25  # of the body's darkness
SAME_PAPER = 0.15  # between the grey levels behind the body and behind the pale ink
MIRROR_GAIN, FEWEST_MIRRORED = 0.08, 5  # in legibility; different characters
HEADROOM = 1.25  # times the darkness of the pale ink, up to which ink is taken for it
CROSSED = 0.2  # of a line, by the body


class Sighting(NamedTuple):
    """A band, its crop as it stands on the page, and its first reading."""

    band: Band
    crop: Rgb
    transcript: Transcript


class PaleInk(NamedTuple):
    """`limit` is the darkness that it stays below, and `direction` the angle of the body's text."""

    is_watermark: bool
    limit: float
    direction: float
    height: float

    def erased(self, page: Pyramid) -> Pyramid:
        """A grey copy in which all that is paler than the limit is white."""
        grey = cv2.cvtColor(page.pixels, cv2.COLOR_RGB2GRAY)
        small = cv2.cvtColor(page.reduced(self.height / 3)[0], cv2.COLOR_RGB2GRAY)
        paper = cv2.blur(cv2.dilate(small, np.ones((9, 9), np.uint8)), (9, 9))
        level = cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255 / (1 - self.limit))
        return Pyramid(cast(Rgb, cv2.cvtColor(level, cv2.COLOR_GRAY2RGB)))

    def spares(self, line: Sighting) -> bool:
        """Whether this is pale text of the page's own, which erasing would break up."""
        band, crop, transcript = line
        is_clear = transcript.legibility >= CLEAR and len(transcript.text) > 2
        is_level = slant(band, self.direction) < LEVEL
        return is_clear and is_level and _measured(crop)[0] < HEADROOM * self.limit

    def made(self, line: Sighting, covered: float) -> bool:
        """Whether a line that the erased page lacks is this ink. The body covers a share of it."""
        band, crop, transcript = line
        if self.is_watermark and slant(band, self.direction) < LEVEL and len(transcript.text) > 2:
            return transcript.legibility < LEGIBLE_LEVEL
        return covered > CROSSED or self.runs_along(band) or _measured(crop)[0] < self.limit

    def runs_along(self, band: Band) -> bool:
        """Whether this is a watermark, and the band slants as it does."""
        return self.is_watermark and _is_slanted(band, self.direction)


def find(lines: Sequence[Sighting], read: ReadImages) -> PaleInk | None:
    ranked = sorted(lines, key=lambda line: -line.band.length)
    body = [line for line in ranked if _is_body(line)]
    if not body:
        return None
    direction = float(np.median([line.band.angle for line in body]))
    slanted = [line for line in ranked if _is_slanted(line.band, direction)]
    unclear = [line for line in ranked if _is_unclear(line)]
    if sum(line.band.length / line.band.height for line in body) < LEAST_BODY:
        slanted = []  # the design of a label or a poster
    slanted = _among(slanted, body)
    if not (slanted or unclear):
        return None
    dark, paper = max(_measured(line.crop) for line in body[:: len(body) // SAMPLES + 1])
    if dark < DARK_BODY:
        return None
    for suspects in slanted, unclear:
        measures = ((line, *_measured(line.crop)) for line in suspects)
        pale = [
            (line, darkness)
            for line, darkness, ground in measures
            if darkness < PALE * dark and abs(ground / paper - 1) < SAME_PAPER
        ]
        if pale and (suspects is slanted or _show_through(pale, dark, read)):
            usual = float(np.median([darkness for _, darkness in pale]))
            limit = min(HEADROOM * usual + 0.04, (usual + dark) / 2)
            return PaleInk(suspects is slanted, limit, direction, body[0].band.height)
    return None


def _among(lines: list[Sighting], body: list[Sighting]) -> list[Sighting]:
    """Those that reach into the rectangle around the body, or nearly."""
    if not lines:
        return []
    corners, margin = np.vstack([each.band.outline for each in body]), NEAR * body[0].band.height
    low, high = corners.min(0) - margin, corners.max(0) + margin
    return [
        line
        for line in lines
        if ((low < line.band.outline) & (line.band.outline < high)).all(1).any()
    ]


def _is_body(line: Sighting) -> bool:
    band = line.band
    return line.transcript.legibility >= LEGIBLE and band.length >= SHORTEST_BODY * band.height


def _is_slanted(band: Band, direction: float) -> bool:
    return slant(band, direction) > SLANTED and band.length >= SHORTEST_WATERMARK * band.height


def _is_unclear(line: Sighting) -> bool:
    band = line.band
    return line.transcript.legibility < LEGIBLE and band.length >= SHORTEST_MIRRORED * band.height


def _show_through(pale: list[tuple[Sighting, float]], dark: float, read: ReadImages) -> bool:
    """Whether the lines read better in a mirror, or are too faint to read either way."""
    faint = [line.transcript.legibility for line, darkness in pale if darkness < FAINT * dark]
    if len(faint) > 1 and max(faint) < ILLEGIBLE:
        return True
    lines = [line for line, _ in pale[:MIRRORED_SAMPLES]]
    greys = (cv2.cvtColor(line.crop[:, ::-1], cv2.COLOR_RGB2GRAY) for line in lines)
    stretched = (cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX) for grey in greys)
    mirrored = read([cast(Rgb, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)) for grey in stretched])
    return any(
        len({*other.text}) >= FEWEST_MIRRORED
        and other.legibility > max(own.legibility + MIRROR_GAIN, LEGIBLE_MIRRORED)
        for (_, _, own), other in zip(lines, mirrored, strict=True)
    )


def _measured(crop: Rgb) -> tuple[float, float]:
    """The usual darkness of a line's characters, and its paper's grey level.

    Each square of the crop counts alike, so other ink that crosses a few of them does not matter.
    """
    rows, columns = crop.shape[:2]
    grey = cv2.cvtColor(crop[rows // 4 : -rows // 4], cv2.COLOR_RGB2GRAY)
    starts = np.arange(0, max(columns - rows // 2, 1), rows)
    darkest = np.sort(np.minimum.reduceat(grey.min(0), starts))
    lightest = np.sort(np.maximum.reduceat(grey.max(0), starts))
    paper = max(float(lightest[len(starts) // 2]), 1)
    return 1 - float(darkest[(len(starts) - 1) // 2]) / paper, paper
