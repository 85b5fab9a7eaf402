"""Reading text files, and writing any file whole or not at all."""

import errno
import hashlib
import io
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory, TemporaryFile
from typing import IO

from inkread.core.errors import InputError, OutputError

IN_MEMORY = 8 << 20
CHUNK = 1 << 16  # bytes that are read at a time
DIGITS = 32  # hexadecimal digits of a digest
DESKTOP_FILES = {".DS_Store", "Thumbs.db"}  # created by Finder and Explorer
_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")


def read_text(file: Path) -> str:
    try:
        return re.sub(r"\r\n?", "\n", decoded(file.read_bytes(), file))
    except OSError as error:
        raise InputError.of(error, file) from error


def decoded(content: bytes, name: object) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:  # UTF-16 without a byte order mark is valid UTF-8
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8")
    return text


def contents(folder: Path) -> set[Path]:
    """The folder's entries, except those that a file manager created."""
    return {each for each in folder.iterdir() if each.name not in DESKTOP_FILES}


def is_regular(path: Path) -> bool:
    """Whether it is a regular file, or a link to one. Never raises."""
    return os.path.isfile(path)  # noqa: PTH113


def spool() -> IO[bytes]:
    """An unnamed temporary file, in memory while small. Not even a kill leaves it behind."""
    return SpooledTemporaryFile(IN_MEMORY)


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turns an OSError in the block into an OutputError about `name`."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader of the output has closed it
    except OSError as error:
        raise OutputError(f"{name}: cannot be written: {error.strerror or error}") from error


def check_writable(path: Path) -> None:
    """Raise what `replacing` would, before the work is done. Creates nothing."""
    with writing(path), suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if not stat.S_ISREG(mode):
            return
    check_creatable(path)


def check_creatable(path: Path) -> None:
    """Raise unless a file or folder of this name can be made, with the folders above it."""
    with writing(path):
        target = Path(os.path.realpath(path))
        folder = next((each for each in target.parents if each.exists()), target)
        for name in target.relative_to(folder).parts:
            with suppress(FileNotFoundError):
                (folder / name).stat()  # fails in another way if the name is too long
        TemporaryFile(dir=folder).close()


def write_whole(path: Path, content: bytes | IO[bytes]) -> None:
    for last_try in False, False, True:
        try:
            with replacing(path) as file:
                copy_all(content, file)
            return
        except OutputError as error:  # another process may have called `remove_partials`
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
    """A file that replaces `path` in one step once it is complete. Creates its folders.

    It has the permissions of the file that it replaces, from before its first byte.
    """
    with writing(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        mode = 0o600 if (exists := target.exists()) else 0o666
        try:
            with open(partial, "xb", opener=lambda name, how: os.open(name, how, mode)) as file:
                if exists:
                    _copy_permissions(target, partial)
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
                _copy_permissions(target, new)
                target.rename(Path(beside, "old"))
            new.rename(target)


def _copy_permissions(old: Path, new: Path) -> None:
    """Copies the owner, group, mode and access list, as far as this user and file system allow."""
    if sys.platform != "win32":
        with suppress(OSError):
            status = old.stat()
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)


def copy_all(content: bytes | IO[bytes], file: IO[bytes]) -> None:
    """Write all of `content`, from its start."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    source.seek(0)
    while part := source.read(CHUNK):
        # As the disk fills up, an unbuffered file may accept only part of a write.
        while isinstance(taken := file.write(part), int) and 0 < taken < len(part):
            part = part[taken:]


def digest(file: IO[bytes], length: int = sys.maxsize) -> str:
    """A shortened SHA-256 of the first `length` bytes. Leaves the file at their end."""
    hashed = hashlib.sha256()
    file.seek(0)
    while part := file.read(min(CHUNK, length)):
        hashed.update(part)
        length -= len(part)
    return hashed.hexdigest()[:DIGITS]


def identity(file: Path | int) -> tuple[int, int] | None:
    """The same for all the names and descriptors of one file; None if there is no such file."""
    try:
        status = os.fstat(file) if isinstance(file, int) else file.stat()
    except (OSError, ValueError):
        return None
    if status.st_ino:  # it is 0 for every file on some drives of Windows
        return status.st_dev, status.st_ino
    return None if isinstance(file, int) else (status.st_dev, hash(os.path.realpath(file)))
