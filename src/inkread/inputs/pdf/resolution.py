"""Chooses the resolution at which a page is rendered."""

import math
from typing import NamedTuple

from inkread.inputs import limits
from inkread.inputs.decoded_page import POINTS

# A page with text or drawings gets DRAWN_DPI, or up to ILLUSTRATED_DPI if it has fine pictures.
# DRAWN_PIXELS caps both for a poster.
DRAWN_DPI, ILLUSTRATED_DPI, DRAWN_PIXELS = 200, 300, 36_000_000
LEGIBLE_DPI = 120  # a coarser scan with a note or a stamp is rendered at DRAWN_DPI
FINEST_DPI = 600  # for a scan of over DRAWN_PIXELS
SCAN_COVER = 0.5  # of the page
FINE_SHARE = 0.2  # of the pictures' area; a scan may be a coarse background under a fine mask
MOST_OBLONG = 4  # pixels of a picture that are stretched further are a stripe or a gradient


class Picture(NamedTuple):
    """`size` is in pixels, of its mask if that is finer. `across` and `down` are in points."""

    size: tuple[int, int]
    across: float
    down: float

    @property
    def area(self) -> float:
        return self.across * self.down

    @property
    def scale(self) -> float:
        coarse, fine = sorted((self.size[0] / self.across, self.size[1] / self.down))
        return min(fine, MOST_OBLONG * coarse)


def scale(pictures: list[Picture], drawn: bool, area: float, file_size: int) -> float:
    """Pixels per point, for a page of this area. `drawn` says that it has more than pictures."""
    covered = sum(picture.area for picture in pictures)
    native, finer = 0.0, 0.0
    for picture in sorted(pictures, key=lambda picture: -picture.scale):
        native, finer = picture.scale, finer + picture.area
        if finer >= FINE_SHARE * covered:
            break
    ample = math.sqrt(DRAWN_PIXELS / area)
    finest = min(max((picture.scale for picture in pictures), default=0), ILLUSTRATED_DPI / POINTS)
    if covered >= SCAN_COVER * area:
        least = min(finest, ample)
        if drawn and native < LEGIBLE_DPI / POINTS:
            least = max(least, min(DRAWN_DPI / POINTS, ample / 3))
        allowed = min(limits.COLOUR_PAGE.of(file_size), 0.99 * limits.MOST_PIXELS)
        most = min(max(FINEST_DPI / POINTS, ample), math.sqrt(allowed / area))
        return min(max(native, least), most)
    if pictures and not drawn:
        return min(max(native, finest), ample)
    return min(max(native, DRAWN_DPI / POINTS), ILLUSTRATED_DPI / POINTS, ample)
