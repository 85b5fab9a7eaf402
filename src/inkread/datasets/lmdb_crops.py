"""LMDB with the keys `num-samples`, `image-000000001` and `label-000000001`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.datasets.image_stores import ImageStore
from inkread.datasets.labels import LabelledCrop, normalized
from inkread.datasets.rows import Rows, parsed
from inkread.system.files import identity

IMAGE, LABEL = b"image-%09d", b"label-%09d"

# LMDB lets a process open a file only once. Without locks, a forked one can use its parent's.
_environments: dict[tuple[int, int] | None, Any] = {}


class LmdbImages(ImageStore):
    def place(self, row: int) -> str:
        return f"{self.labels}: sample {row}"

    def pixels(self, row: int, image: str) -> Rgb:
        with _reading(self.labels) as records:
            content = bytes(records.get(IMAGE % row, b""))
        return inputs.first_page(content)


def read(file: Path) -> Rows:
    store = LmdbImages(file)
    with _reading(file) as records:
        count = bytes(records.get(b"num-samples", b"")).strip()
        if not count.isdigit() or int(count) > records.stat()["entries"]:
            raise InputError(f'{file}: "num-samples" is missing, or not the number of samples')

        def crop(number: int, label: memoryview | None) -> LabelledCrop:
            if label is None or records.get(IMAGE % number) is None:
                key = (LABEL if label is None else IMAGE) % number
                raise ValueError(f"the key {key.decode()} is missing")
            try:
                return LabelledCrop(store, number, "", normalized(str(label, "utf-8")))
            except UnicodeError as error:
                raise ValueError("the label is not UTF-8 text") from error

        first = int(records.get(LABEL % 0) is None)  # some scripts count from 0
        labels = ((k, records.get(LABEL % k)) for k in range(first, first + int(count)))
        yield from parsed(store, labels, crop)


@contextmanager
def _reading(file: Path) -> Iterator[Any]:
    try:
        import lmdb
    except ImportError as error:
        raise InputError(f"{file}: reading LMDB needs lmdb: pip install lmdb") from error
    try:
        if (key := identity(file)) not in _environments:
            _environments[key] = _check_size(
                lmdb.open(str(file), subdir=False, readonly=True, lock=False, readahead=False), file
            )
        with _environments[key].begin(buffers=True) as records:
            yield records
    except lmdb.Error as error:
        raise InputError(f"{file}: not an LMDB file, or damaged") from error


def _check_size(environment: Any, file: Path) -> Any:
    """The file is mapped into memory, so reading past its end would kill the process."""
    if file.stat().st_size < (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]:
        environment.close()
        raise InputError(f"{file}: the file is cut short")
    return environment
