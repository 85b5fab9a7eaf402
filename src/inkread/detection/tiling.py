"""Covers a side of any length with overlapping tiles of a few sizes."""

import math
from typing import NamedTuple

# A new input shape costs the runtime about as much time as a page, so tiles have few sizes.
SIDE_STEP, MAX_TILE = 128, 1280
MAX_SHRINK = 1.12
ALIGNMENT = 32  # px; the network's coarsest stride
OVERLAP = 128  # px; text too large for this overlap is found by a pass at a smaller scale


class TileSpan(NamedTuple):
    """A tile covers `start` to `stop`, and its output is kept from `keep_start` to `keep_stop`."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int

    def cells(self, size: int) -> slice:
        """The cells to keep, for cells of `size` px, counted from the tile's start."""
        return slice((self.keep_start - self.start) // size, (self.keep_stop - self.start) // size)

    @property
    def size(self) -> int:
        return self.stop - self.start

    def around(self, offset: int, length: int) -> "TileSpan":
        """The part of the tile that holds `length` px from `offset`, with a margin."""
        first = max(offset // ALIGNMENT - 1, 0) * ALIGNMENT
        steps = math.ceil((offset + length + ALIGNMENT - first) / SIDE_STEP)
        size = min(steps * SIDE_STEP, self.size)
        start = min(self.start + first, self.stop - size)
        kept = (min(max(each, start), start + size) for each in (self.keep_start, self.keep_stop))
        return TileSpan(start, start + size, *kept)


def cover(length: float) -> list[TileSpan]:
    """Equal tiles that cover about `length` px. The image is stretched or padded to fit."""
    shortest = length / MAX_SHRINK
    count = max(math.ceil((shortest - OVERLAP) / (MAX_TILE - OVERLAP)), 1)
    size = SIDE_STEP * math.ceil((shortest + (count - 1) * OVERLAP) / count / SIDE_STEP)
    starts = [index * (size - OVERLAP) for index in range(count)]
    borders = [0, *(start + OVERLAP // 2 for start in starts[1:]), starts[-1] + size]
    return [TileSpan(start, start + size, *borders[k : k + 2]) for k, start in enumerate(starts)]
