"""Expands the font, text and background paths that a user gives into files."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from inkread.core.errors import InputError
from inkread.system.files import read_text


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name.lower().endswith(tuple(suffixes)) and not name.startswith(".")
    )


def expand(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """The files among `paths`, and those with one of `suffixes` in the folders."""
    files: list[Path] = []
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise InputError.of(error, path) from error
        found = files_under(path, suffixes) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no file that ends in {', '.join(suffixes)}")
        files += found
    return list(dict.fromkeys(files))


def read_texts(paths: Sequence[Path]) -> str:
    """The non-empty lines of all the files, NFC-normalized and with single spaces."""
    text = "\n".join(map(read_text, expand(paths, (".txt", ".md"))))
    if not text.strip():
        raise InputError(f"{', '.join(map(str, paths))}: holds no text")
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines())
    return "\n".join(filter(None, lines))
