"""The interface of a network, whichever library runs it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
        """Loads and compiles the network now, instead of at the first call."""


def per_process[Made](make: Callable[[], Made]) -> Callable[[], Made]:
    """Calls `make` once per process. A forked child would wait for ever on its parent's threads."""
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
    """Pads the batch with zeros to a power of two, to limit the number of input shapes."""
    grown = np.zeros((1 << (len(batch) - 1).bit_length(), *batch.shape[1:]), batch.dtype)
    grown[: len(batch)] = batch
    return grown


@contextmanager
def translated_errors(kind: type[Exception], loading: Path | bytes | None = None) -> Iterator[None]:
    """Turns a library's error into a MemoryError, or into a ModelError for the file `loading`."""
    try:
        yield
    except kind as error:  # the libraries have no error type for lack of memory
        if re.search("alloc|temporarily unavailable|failed to map|out of memory", str(error)):
            raise MemoryError from error
        if loading is None:
            raise
        name = loading if isinstance(loading, Path) else "the exported graph"
        raise ModelError(f"{name}: not a network that can be run, or damaged") from error
