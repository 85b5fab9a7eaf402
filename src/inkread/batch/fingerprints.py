"""Tells whether a file, a model or the options have changed."""

import hashlib
import json
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from inkread.batch.conversion import Conversion
from inkread.core.errors import ModelError
from inkread.core.selection import Selection
from inkread.system import files
from inkread.version import VERSION

SETTLED = 2 * 10**9  # nanoseconds, the coarsest tick of a file system's clock


class Mark(NamedTuple):
    """While a file has this `stamp`, its content has this `digest` and need not be read."""

    digest: str
    stamp: str = ""


def mark(path: Path, known: Mark | None = None) -> Mark | None:
    """None for all but a plain file that can be read."""
    try:
        now, status = time.time_ns(), path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if known and known.stamp == stamp:
            return known
        with path.open("rb") as file:
            # A file that has just changed may change again within the same tick.
            settled = abs(now - max(status.st_mtime_ns, status.st_ctime_ns)) > SETTLED
            return Mark(files.digest(file), stamp if settled else "")
    except (OSError, ValueError):
        return None


def of_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[: files.DIGITS]


def of_reader(model: Path | None) -> str:
    """Of this inkread, its shipped model and the user's, wherever they lie."""
    from inkread.models import model_folder

    folders = filter(None, [model_folder.SHIPPED, model])
    return of_values(VERSION, *(_of_files(model_folder.files(folder)) for folder in folders))


def of_conversion(conversion: Conversion) -> str:
    """Of all that shapes a result.

    The password and `discard_signature` decide only whether there is one, so giving them for the
    files that failed leaves the others finished.
    """
    return of_values(
        of_reader(conversion.model),
        conversion.format,
        conversion.device,
        conversion.accurate,
        conversion.allow and sorted(set(conversion.allow)),
        conversion.lexicon,
        sorted((each.start, each.stop) for each in Selection.of(conversion.pages).ranges),
        conversion.force,
    )


def _of_files(paths: Iterable[Path]) -> list[str]:
    digests = []
    for path in sorted(paths):
        if not (found := mark(path)):
            raise ModelError(f"{path}: cannot be read")
        digests.append(found.digest)
    return digests
