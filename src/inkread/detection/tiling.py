"""Covers a side of any length with overlapping tiles of a few sizes."""

import math
from typing import NamedTuple

# Each new shape costs the runtime about as much as a page does, so tile sides are few.
SIDE_STEP, LONGEST_TILE = 128, 1280
MAX_SHRINK = 1.12
OVERLAP = 128  # text too large to be judged across this is found by a look from farther away


class TileSpan(NamedTuple):
    """A tile covers `start` to `stop`, and speaks for `keep_start` to `keep_stop` of that."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int

    def cells(self, size: int) -> slice:
        """The tile's own cells of this size that it speaks for."""
        return slice((self.keep_start - self.start) // size, (self.keep_stop - self.start) // size)


def cover(length: float) -> list[TileSpan]:
    """Equal tiles whose whole is about `length` px; the image is stretched or padded to fit."""
    least = length / MAX_SHRINK
    count = max(math.ceil((least - OVERLAP) / (LONGEST_TILE - OVERLAP)), 1)
    size = SIDE_STEP * math.ceil((least + (count - 1) * OVERLAP) / count / SIDE_STEP)
    starts = [index * (size - OVERLAP) for index in range(count)]
    seams = [0, *(start + OVERLAP // 2 for start in starts[1:]), starts[-1] + size]
    return [TileSpan(start, start + size, *seams[k : k + 2]) for k, start in enumerate(starts)]
