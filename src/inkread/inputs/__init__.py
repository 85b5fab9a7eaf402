"""Decodes a path, bytes, a file, an image or an array into pages of RGB pixels."""

import io
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.core.signatures import HEAD, kind_of
from inkread.inputs import images, limits, pixels
from inkread.inputs.decoded_page import DecodedPage, DecodeOptions
from inkread.system import files

File = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
Source = File | Image.Image | Array


def path_of(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def is_one_image(given: object) -> bool:
    """Whether `given` is a single image. Some are iterable, and could be taken for a list."""
    if isinstance(given, np.ndarray):
        return given.ndim == 2 or (given.ndim == 3 and given.shape[2] <= 4)
    return isinstance(given, str | os.PathLike | bytes | Image.Image | io.IOBase)


def decode(source: Source, options: DecodeOptions) -> Generator[DecodedPage]:
    """Decode one page at a time."""
    with naming_source(source):
        if isinstance(source, np.ndarray | Image.Image):
            options.pages.among(1)
            if isinstance(source, np.ndarray):
                yield DecodedPage(pixels.from_array(source))
            else:
                yield images.as_shown(source)
            return
        with opened(source) as file:
            if kind_of(file) == "PDF":
                from inkread.inputs import pdf

                yield from pdf.decode(file, options)
            else:
                yield from images.decode(file, options.pages)


def first_page(source: Source) -> Rgb:
    with closing(decode(source, DecodeOptions())) as pages:
        return next(pages).pixels


@contextmanager
def naming_source(source: Source) -> Iterator[None]:
    """Turns failures into an InputError that names the source, if it is a path."""
    try:
        yield
    except (InputError, OSError, MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
            raise
        path = path_of(source)
        if isinstance(error, InputError):
            if path is None:
                raise
            failure = error
        elif isinstance(error, OSError):
            failure = InputError(error.strerror or str(error))
        else:
            failure = InputError("too large for the memory that is free", "out_of_memory")
        raise (failure if path is None else failure.about(path)) from error


@contextmanager
def opened(source: File) -> Iterator[IO[bytes]]:
    """The source as a file that can be rewound, of a size within the limit."""
    if isinstance(source, bytes | bytearray | memoryview):
        limits.check_bytes(len(source))
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        if "\0" in os.fspath(source):
            raise InputError("not a valid file name")
        with Path(source).open("rb") as file, opened(file) as checked:
            yield checked
    elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(
            f"cannot read a {type(source).__name__}: "
            "give a path, bytes, a binary file, a PIL image or a NumPy array"
        )
    elif is_rewound(source):
        limits.check_bytes(source.seek(0, os.SEEK_END))
        source.seek(0)
        try:
            yield source
        finally:
            if not source.closed:
                source.seek(0)  # a searchable PDF is made from the same file again
    else:
        with copied(source) as copy, opened(copy) as checked:
            yield checked


def is_rewound(file: IO[bytes]) -> bool:
    """Whether the file is seekable and at its start, so that it needs no copy."""
    raw = getattr(file, "raw", file)
    if isinstance(raw, io.FileIO) and not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        return False  # on Windows, a pipe claims to be seekable
    return isinstance(file, io.IOBase) and file.seekable() and file.tell() == 0


@contextmanager
def copied(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Copies the rest of a stream to a file. Stops early if its size or type will be refused."""
    with files.spool() as copy:
        with files.writing("the temporary folder"):
            while copy.tell() <= limits.MOST_BYTES and (part := stream.read(1 << 20)):
                copy.write(part)
                if copy.tell() == len(part) >= HEAD and not kind_of(io.BytesIO(part)):
                    break
            copy.seek(0)
        yield copy
