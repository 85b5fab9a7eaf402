"""Writing files whole or not at all."""

import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from inkread.errors import OutputError

IN_MEMORY = 8 << 20


def spool() -> IO[bytes]:
    """Room for content of any size. It has no name, so not even a kill leaves it behind."""
    return SpooledTemporaryFile(IN_MEMORY)


@contextmanager
def writing(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # whoever read the output has had enough
    except OSError as error:
        raise OutputError(f"{name}: cannot be written: {error.strerror or error}") from error


def write_whole(path: Path, content: bytes | IO[bytes]) -> None:
    """Replace `path` in one step, creating its folders."""
    with writing(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            _copy(content, path)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            _copy(content, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def pour(content: bytes | IO[bytes], file: IO[bytes]) -> None:
    """All of `content`, from its start."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    source.seek(0)
    shutil.copyfileobj(source, file)


def _copy(content: bytes | IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        pour(content, file)


def identity(path: Path) -> tuple[int, int] | None:
    """The same for all the names of one file; None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
