"""What the reading code asks of a network, whichever library runs it."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from inkread.core.arrays import Array
from inkread.core.errors import ModelError


class Network(Protocol):
    """Input arrays to output arrays. Safe to call from several threads."""

    def __call__(self, *inputs: Array) -> list[Array]: ...

    def prepare(self) -> None:
        """Do now what the first call would have to."""


def per_process[Made](make: Callable[[], Made]) -> Callable[[], Made]:
    """A forked child has none of its parent's threads, and would wait on them for ever."""
    by_process = cache(lambda _: make())
    return lambda: by_process(os.getpid())


class ForkSafe:
    def __init__(self, make: Callable[[], Network]) -> None:
        self._own = per_process(make)

    def __call__(self, *inputs: Array) -> list[Array]:
        return self._own()(*inputs)

    def prepare(self) -> None:
        self._own().prepare()


def padded(batch: Array) -> Array:
    """To a power of two rows, which keeps the shapes few."""
    grown = np.zeros((1 << (len(batch) - 1).bit_length(), *batch.shape[1:]), batch.dtype)
    grown[: len(batch)] = batch
    return grown


def check_memory(error: Exception) -> None:
    """The libraries have no type of their own for this failure."""
    if re.search("alloc|temporarily unavailable|failed to map|out of memory", str(error)):
        raise MemoryError from error


def damaged(file: Path | bytes) -> ModelError:
    name = file if isinstance(file, Path) else "the exported graph"
    return ModelError(f"{name}: not a network that can be run, or damaged")
