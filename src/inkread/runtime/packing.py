"""Sequence packing: puts lines of any length into rows, so that one call runs many lines."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple


class RowSlot(NamedTuple):
    line: int
    frames: slice


PackedRow = list[RowSlot]


def pack(lengths: Sequence[int], count: int) -> list[PackedRow]:
    """At most `count` rows of similar length, longest first. A gap frame follows each line."""
    rows: list[PackedRow] = [[] for _ in range(min(count, len(lengths)))]
    ends = [(0, row) for row in range(len(rows))]
    for line in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        start, row = ends[0]
        rows[row].append(RowSlot(line, slice(start, start + lengths[line])))
        heapq.heapreplace(ends, (start + lengths[line] + 1, row))
    return sorted(rows, key=lambda row: -row[-1].frames.stop)


def padded_length(row: PackedRow, step: int) -> int:
    """The row's length, rounded up to 1 to 16, 18, 20... 32, 36... steps, to limit the shapes."""
    length: int = row[-1].frames.stop + 1
    step <<= max(int(math.log2(max(length / step, 1))) - 3, 0)
    return -(-length // step) * step
