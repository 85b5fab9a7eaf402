"""The pictures of a Markdown file, in a folder beside it.

A picture's name ends with a digest of its content. So a new picture never takes the name of another
one, and the name shows whether inkread wrote the file and it is unchanged.
"""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from inkread.core.errors import OutputError
from inkread.outputs.formats import Format
from inkread.system import files

SUFFIX = ".pictures"
DIGITS = 12
_NAME = re.compile(rf"page-\d+-([0-9a-f]{{{DIGITS}}})\.(?:png|jpg)")


def beside(path: Path) -> Path:
    return path.with_name(path.name + SUFFIX)


def name_for(path: Path | None, format: Format) -> str | None:
    """None if the format has no folder. Nor does a pipe or a device, such as standard output."""
    if path is None or not format.spec.has_folder:
        return None
    is_special = os.path.exists(path) and not files.is_regular(path)  # noqa: PTH110 (it never raises)
    is_stream = re.match(r"/dev/(?!shm/)|/proc/", path.absolute().as_posix())
    return None if is_special or is_stream else beside(path).name


def is_picture_of_output(path: Path) -> bool:
    """By its name alone, so also if it was edited."""
    return path.parent.name.endswith(SUFFIX) and bool(_NAME.fullmatch(path.name))


class PictureArchive:
    """Collects pictures in one file, in which they can pass between processes."""

    def __init__(self, folder_name: str) -> None:
        self.folder_name = folder_name
        self._file = files.spool()
        self._zip = zipfile.ZipFile(self._file, "w")

    def add(self, page: int, content: bytes, extension: str) -> str:
        """Returns its path from the Markdown file."""
        name = f"page-{page}-{files.digest(io.BytesIO(content))[:DIGITS]}{extension}"
        if name not in self._zip.NameToInfo:
            self._zip.writestr(zipfile.ZipInfo(name), content)
        return f"{self.folder_name}/{name}"

    def finish(self) -> IO[bytes] | None:
        """The archive, rewound, or None if it is empty."""
        self._zip.close()
        if not self._zip.filelist:
            self._file.close()
            return None
        self._file.seek(0)
        return self._file


def archive(folder_name: str | None) -> PictureArchive | None:
    return PictureArchive(folder_name) if folder_name else None


def names_in(packed: IO[bytes] | None) -> tuple[str, ...]:
    return tuple(zipfile.ZipFile(packed).namelist()) if packed else ()


@contextmanager
def saved(
    packed: IO[bytes] | None, path: Path, overwrite: bool, option: str = "--overwrite"
) -> Iterator[None]:
    """Saves the pictures for the file at `path`, which the block writes. Undone if either fails.

    With `overwrite`, edited pictures are replaced, and unchanged ones of earlier runs are removed.
    """
    folder, names = beside(path), names_in(packed)
    needed = [folder / name for name in names if not _is_unchanged(folder / name)]
    for picture in needed:
        files.check_writable(picture)
        if picture.exists() and not overwrite:
            cause = f"{picture}: was edited since inkread wrote it"
            raise OutputError(cause, remedy=f"{option} replaces it")
    new = [picture for picture in needed if not picture.exists()]
    try:
        if packed:
            files.remove_partials(folder)
            pictures = zipfile.ZipFile(packed)
            for picture in needed:
                files.write_whole(picture, pictures.read(picture.name))
        yield
    except BaseException:
        _remove(new, folder)
        raise
    if overwrite:
        with suppress(OSError):
            unused = set(folder.iterdir()) - {folder / name for name in names}
            _remove([picture for picture in unused if _is_unchanged(picture)], folder)


def _is_unchanged(picture: Path) -> bool:
    if (named := _NAME.fullmatch(picture.name)) and files.is_regular(picture):
        with suppress(OSError), picture.open("rb") as file:
            return files.digest(file).startswith(named[1])
    return False


def _remove(pictures: list[Path], folder: Path) -> None:
    with suppress(OSError):  # the folder goes only if it is empty then
        for picture in pictures:
            picture.unlink(missing_ok=True)
        if pictures:
            folder.rmdir()
