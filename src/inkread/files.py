"""Reading text files, and writing any file whole or not at all."""

import io
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO

from inkread.errors import InputError, OutputError

IN_MEMORY = 8 << 20
LITTER = {".DS_Store", "Thumbs.db"}  # what Finder and Explorer leave in a folder that they show
_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")


def read_text(file: Path) -> str:
    try:
        text = file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError.of(error, file) from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:  # UTF-16 without a byte order mark is valid UTF-8
        raise InputError(f"{file}: not UTF-8 text; save it as UTF-8")
    return text


def contents(folder: Path) -> set[Path]:
    """What would be lost with it."""
    return {each for each in folder.iterdir() if each.name not in LITTER}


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
    for last_try in False, False, True:
        try:
            with replacing(path) as file:
                pour(content, file)
            return
        except OutputError as error:  # `remove_partials` in another process may have come between
            if last_try or not isinstance(error.__cause__, FileNotFoundError):
                raise


def remove_partials(folder: Path) -> None:
    """Remove what `replacing` leaves behind when it is killed."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _PARTIAL.fullmatch(entry.name):
                with suppress(OSError):
                    Path(entry).unlink()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` in one step once it is complete. Creates its folders."""
    with writing(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `path` once it is complete."""
    with writing(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".") as beside:
            (new := Path(beside, "new")).mkdir()
            yield new
            if target.exists():
                target.rename(Path(beside, "old"))
            new.rename(target)


def pour(content: bytes | IO[bytes], file: IO[bytes]) -> None:
    """All of `content`, from its start."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    source.seek(0)
    shutil.copyfileobj(source, file)


def identity(file: Path | int) -> tuple[int, int] | None:
    """The same for all the names and descriptors of one file; None if there is no such file."""
    try:
        status = os.fstat(file) if isinstance(file, int) else file.stat()
    except (OSError, ValueError):
        return None
    if status.st_ino:  # it is 0 for every file on some drives of Windows
        return status.st_dev, status.st_ino
    return None if isinstance(file, int) else (status.st_dev, hash(os.path.realpath(file)))
