"""Calls pdfium for each of many characters or objects, with little overhead. Hold `LOCK`."""

import ctypes
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from pypdfium2 import raw

from inkread.core.arrays import Array

AT_ONCE = 512


@cache
def _table(kind: Any, width: int) -> tuple[Array, list[list[Any]]]:
    """An array for outputs, and for each of its columns the pointers to its cells."""
    memory, size = (kind * (AT_ONCE * width))(), ctypes.sizeof(kind)
    cells = [ctypes.byref(memory, k * size) for k in range(len(memory))]
    table = np.ctypeslib.as_array(memory).reshape(AT_ONCE, width)
    return table, [cells[k::width] for k in range(width)]


def unchecked(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """The function without ctypes' conversion of arguments, which takes half the time of a call.

    It takes only integers, pointers and the results of `ctypes.byref`. It keeps the GIL, so it
    must be quick.
    """
    return ctypes.PYFUNCTYPE(result)(ctypes.cast(function, ctypes.c_void_p).value or 0)


_get_bounds = unchecked(raw.FPDFPageObj_GetBounds)


def bounds(page_object: Any) -> list[float]:
    """Left, bottom, right and top of the object that this points to."""
    sides = [ctypes.c_float() for _ in range(4)]
    _get_bounds(page_object, *map(ctypes.byref, sides))
    return [side.value for side in sides]


def returned(function: Callable[..., Any], owner: Any, indices: Sequence[int]) -> list[Any]:
    """The result of `function(owner, index)` for each index."""
    return list(map(function, repeat(ctypes.byref(owner.contents)), indices))


def written(
    function: Callable[..., Any], owner: Any, indices: Sequence[int], count: int, *, struct: bool
) -> Array:
    """(count, indices): what `function(owner, index, ...)` writes through its other arguments.

    Those point to one `struct` of floats, or else to a double each.
    """
    table, columns = _table(ctypes.c_float if struct else ctypes.c_double, count)
    found, given = np.empty((count, len(indices))), repeat(ctypes.byref(owner.contents))
    for start in range(0, len(indices), AT_ONCE):
        part = indices[start : start + AT_ONCE]
        table.fill(0)
        deque(map(function, given, part, *columns[: 1 if struct else count]), 0)
        found[:, start : start + AT_ONCE] = table[: len(part)].T
    return found
