"""Finds the text objects that print another one again in its place. pdfium does not extract them.

Programs do that for bold, and to flatten transparency, where each copy is clipped to a strip.
"""

import ctypes
import math
from collections import defaultdict, deque
from collections.abc import Sequence, Set
from itertools import product

from inkread.inputs.pdf import calls

MOST_SHIFT = 0.3  # of an object's height, between its sides and those of its original
CELL, KEPT = 8, 8  # the side of a cell in points, and how many of its latest objects are compared

_Bounds = list[float]  # left, bottom, right and top


def originals(objects: Sequence[int], extracted: Set[int]) -> dict[int, int]:
    """The original of each overprint among `objects`, which are in painting order. Hold `LOCK`."""
    if not any(_height(_bounds(each)) for each in objects if each not in extracted):
        return {}  # they are only spaces
    cells: dict[tuple[int, int], deque[tuple[int, _Bounds]]] = defaultdict(
        lambda: deque(maxlen=KEPT)
    )
    found = {}
    for address in objects:
        if not math.isfinite(sum(own := _bounds(address))):
            continue
        x, y = int(own[0] // CELL), int(own[1] // CELL)
        if address in extracted:
            cells[x, y].appendleft((address, own))
            continue
        around = product((x, x - 1, x + 1), (y, y - 1, y + 1))
        for other, bounds in (each for cell in around for each in cells.get(cell, ())):
            if math.dist(own, bounds) < MOST_SHIFT * _height(own):
                found[address] = other
                break
    return found


def _bounds(address: int) -> _Bounds:
    return calls.bounds(ctypes.c_void_p(address))


def _height(bounds: _Bounds) -> float:
    return bounds[3] - bounds[1]
