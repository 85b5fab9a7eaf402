"""Parquet files of crops, with images as bytes or as Hugging Face's {bytes, path}."""

import os
import tempfile
import threading
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from inkread import inputs
from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.datasets.columns import image_and_text
from inkread.datasets.image_stores import ImageFinder, ImageStore
from inkread.datasets.labels import LabelledCrop, normalized
from inkread.datasets.rows import Rows, parsed

BATCH = 256


@dataclass(frozen=True)
class ParquetImages(ImageStore):
    column: str
    group_ends: tuple[int, ...]  # 0, and the number of the last row of each row group
    modified: int  # mtime, so that a rewritten file is unpacked again

    def place(self, row: int) -> str:
        return f"{self.labels}: row {row}"

    def pixels(self, row: int, image: str) -> Rgb:
        if image:
            return inputs.first_page(image)
        with inputs.naming_source(b""):
            return inputs.first_page(_unpacked(os.getpid()).image(self, row))


class _Unpacked:
    """Copies each row group's images once to a temporary file: Parquet lacks random access."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        self._offsets: dict[tuple[ParquetImages, int], Array] = {}
        self._lock = threading.Lock()

    def image(self, store: ParquetImages, row: int) -> bytes:
        group = bisect_left(store.group_ends, row) - 1
        with self._lock:
            if (store, group) not in self._offsets:
                self._offsets[store, group] = self._unpack(store, group)
            place = row - 1 - store.group_ends[group]
            start, end = self._offsets[store, group][place : place + 2].tolist()
            self._file.seek(start)
            return self._file.read(end - start)

    def _unpack(self, store: ParquetImages, group: int) -> Array:
        sizes = [self._file.seek(0, os.SEEK_END)]
        with _opened(store.labels) as table:
            for (image,) in _values(table, [store.column], [group]):
                sizes.append(self._file.write(_bytes_of(image)))
        return np.cumsum(sizes)


@cache
def _unpacked(process: int) -> _Unpacked:
    """One for each process, since forked ones would share the position in the file."""
    return _Unpacked()


def read(file: Path) -> Rows:
    finder = ImageFinder([file.parent])
    with _opened(file) as table:
        names = table.schema_arrow.names
        if not (found := image_and_text(names)):
            raise InputError(
                f'{file}: needs the columns "image" and "text", not {", ".join(names)}'
            )
        image_column = "image" if "image" in names else names[found[0][0]]
        text_column = names[found[1]]
        sizes = (table.metadata.row_group(k).num_rows for k in range(table.num_row_groups))
        ends = tuple(accumulate(sizes, initial=0))
        store = ParquetImages(file, image_column, ends, file.stat().st_mtime_ns)

        def crop(number: int, row: tuple[Any, Any]) -> LabelledCrop:
            image, text = row
            if not isinstance(text, str):
                raise ValueError(f'"{text_column}" must be text')
            if _bytes_of(image):
                return LabelledCrop(store, number, "", normalized(text))
            path = image.get("path") if isinstance(image, dict) else image
            if not isinstance(path, str):
                raise ValueError(f'"{image_column}" must be an encoded image or its path')
            return LabelledCrop(store, number, finder.find(path), normalized(text))

        yield from parsed(store, enumerate(_values(table, [image_column, text_column]), 1), crop)


def _bytes_of(image: object) -> bytes:
    content = image.get("bytes") if isinstance(image, dict) else image
    return content if isinstance(content, bytes) else b""


def _values(table: Any, columns: list[str], groups: list[int] | None = None) -> Iterator[Any]:
    for batch in table.iter_batches(BATCH, groups, columns, use_threads=False):
        yield from zip(*(batch[name].to_pylist() for name in columns), strict=True)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(f"{file}: reading Parquet needs pyarrow: pip install pyarrow") from error
    with file.open("rb") as opened:
        try:
            # Reading ahead takes threads, which a forked process does not have.
            yield pyarrow.parquet.ParquetFile(opened, pre_buffer=False, buffer_size=1 << 20)
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise InputError(f"{file}: not a Parquet file, or damaged") from error
