"""Refuses to replace a PDF, picture or Word file whose content could be lost."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from inkread.core.errors import OutputError
from inkread.core.signatures import kind_of
from inkread.outputs import seals
from inkread.outputs.formats import FORMAT_OF, Format
from inkread.system import files


def check(
    path: Path, format: Format, sources: Iterable[str] | None = None, option: str = "--overwrite"
) -> None:
    """Raises unless the file is inkread's own unchanged output. The message suggests `option`.

    `sources` are the digests of the new output's inputs. If given, they must include all inputs of
    the old output. They are iterated only if needed.
    """
    with files.writing(path):
        if not path.is_file() or not path.stat().st_size:
            return
        with path.open("rb") as file:
            if not format.spec.sealed and not _is_protected(path, file):
                return
            old_sources = seals.sources_in(file)
    if old_sources is None:
        cause = "exists, and inkread did not write it or it was changed since"
    elif not format.spec.sealed:
        cause = f"is a PDF, picture or Word file, and would become {format}"
    elif sources is not None and not old_sources <= set(sources):
        cause = "was made from other input, and may be its only copy"
    else:
        return
    raise OutputError(f"{path}: {cause}", remedy=f"{option} replaces it")


def is_sealed(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return seals.sources_in(file) is not None
    return False


def _is_protected(path: Path, file: IO[bytes]) -> bool:
    """Checks the extension too, since recognized text may begin like such a file."""
    named = FORMAT_OF.get(path.suffix.lower())
    if named is Format.DOCX:
        return zipfile.is_zipfile(file)
    return (named is None or named.spec.sealed) and kind_of(file) is not None
