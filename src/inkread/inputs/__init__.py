"""From whatever the caller has to pages of RGB bytes."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from inkread.arrays import Array, Rgb
from inkread.errors import InputError
from inkread.inputs import images, pixels

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | Array


def path_of(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def is_one_image(given: object) -> bool:
    """Some single images can be iterated too, which would read their rows or bytes as images."""
    if isinstance(given, np.ndarray):
        return given.ndim == 2 or (given.ndim == 3 and given.shape[2] <= 4)
    return isinstance(given, str | os.PathLike | bytes | Image.Image | io.IOBase)


def pages(source: Source) -> Iterator[Rgb]:
    """Decode one page at a time. An error names the source if it is a path."""
    path = path_of(source)
    try:
        yield from _decode(source)
    except (InputError, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(cause if path is None else f"{path}: {cause}") from error


def first_page(source: Source) -> Rgb:
    return next(pages(source))


def _decode(source: Source) -> Iterator[Rgb]:
    if isinstance(source, np.ndarray):
        yield pixels.from_array(source)
    elif isinstance(source, Image.Image):
        yield images.as_shown(source)
    elif isinstance(source, bytes | bytearray | memoryview):
        yield from images.pages(io.BytesIO(source))
    elif isinstance(source, str | os.PathLike):
        if "\0" in os.fspath(source):
            raise InputError("not a valid file name")
        with Path(source).open("rb") as file:
            yield from _decode(file)
    elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(
            f"cannot read a {type(source).__name__}: "
            "give a path, bytes, a binary file, a PIL image or a NumPy array"
        )
    elif hasattr(source, "seekable") and source.seekable() and source.tell() == 0:
        yield from images.pages(source)
    else:
        yield from _decode(source.read())
