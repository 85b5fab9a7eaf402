"""Covers a side of any length with overlapping tiles of a few sizes."""

import math
from typing import NamedTuple

from inkread.anchors import SIZE_STEP
from inkread.imaging import nearest_size

LONGEST_TILE = 1280
OVERLAP = 128  # text too large to be judged across this is found by a look from farther away


class Span(NamedTuple):
    """A tile covers `start` to `stop`, and speaks for `keep_start` to `keep_stop` of that."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int

    def cells(self, size: int) -> slice:
        """The tile's own cells of this size that it speaks for."""
        return slice((self.keep_start - self.start) // size, (self.keep_stop - self.start) // size)


def cover(length: float) -> list[Span]:
    """Equal tiles whose whole is about `length` px; the image is to be stretched to fit them."""
    count = max(math.ceil((length / 1.1 - OVERLAP) / (LONGEST_TILE - OVERLAP)), 1)
    size = nearest_size((length + (count - 1) * OVERLAP) / count, SIZE_STEP)
    starts = [index * (size - OVERLAP) for index in range(count)]
    seams = [0, *(start + OVERLAP // 2 for start in starts[1:]), starts[-1] + size]
    return [Span(start, start + size, *seams[k : k + 2]) for k, start in enumerate(starts)]
