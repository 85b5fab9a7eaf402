"""Packs lines of any length into the rows of a few grids, for the BiLSTM blocks.

A recurrence is twice as fast on many rows as on one. A gap frame after each line resets the state,
so a line reads the same whatever shares its row.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inkread.imaging import nearest_size

MOST_ROWS, MOST_FRAMES = 16, 2048  # of a grid; more would add memory but little speed
LENGTH_STEP = 32


class Slot(NamedTuple):
    line: int
    row: int
    frames: slice


class Grid(NamedTuple):
    rows: int
    length: int
    slots: list[Slot]


def pack(lengths: Sequence[int]) -> Iterator[Grid]:
    """Each row takes the longest waiting line that still fits, until none does."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        length = _rounded_up(lengths[waiting[-1]])
        slots, row = [], 0
        while waiting and row < MOST_ROWS and row * length < MOST_FRAMES:
            start = 0
            while fitting := bisect_right(waiting, length - start, key=lengths.__getitem__):
                line = waiting.pop(fitting - 1)
                slots.append(Slot(line, row, slice(start, start + lengths[line])))
                start += lengths[line] + 1
            row += 1
        yield Grid(row, length, slots)


def _rounded_up(length: int) -> int:
    wanted = length
    while (size := nearest_size(wanted, LENGTH_STEP)) < length:
        wanted += LENGTH_STEP // 2
    return size
