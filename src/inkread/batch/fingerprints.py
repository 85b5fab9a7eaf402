"""Digests that show whether a file, a model or the options have changed."""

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

CLOCK_TICK = 2 * 10**9  # nanoseconds, the coarsest tick of a file system's clock


class Fingerprint(NamedTuple):
    """`stamp` holds the size, times and inode. While it matches, the file is not hashed again."""

    digest: str
    stamp: str = ""


def of_file(path: Path, known: Fingerprint | None = None) -> Fingerprint | None:
    """None unless it is a regular file that can be read."""
    try:
        now, status = time.time_ns(), path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if known and known.stamp == stamp:
            return known
        with path.open("rb") as file:
            # A file that has just changed may change again within the same tick.
            settled = abs(now - max(status.st_mtime_ns, status.st_ctime_ns)) > CLOCK_TICK
            return Fingerprint(files.digest(file), stamp if settled else "")
    except (OSError, ValueError):
        return None


def of_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[: files.DIGITS]


def of_reader(model: Path | None) -> str:
    """Covers inkread's version and the content of the shipped and the user's model, not paths."""
    from inkread.models import model_folder

    folders = filter(None, [model_folder.SHIPPED, model])
    return of_values(VERSION, *(_of_files(model_folder.files(folder)) for folder in folders))


def of_conversion(conversion: Conversion) -> str:
    """Covers every setting that changes a result.

    The password and `discard_signature` are left out. They only decide whether there is a result,
    so adding them for the files that failed does not make the others be read again.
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
        *["plain"] * (conversion.format.spec.highlights and not conversion.highlight),
        *["fast"] * conversion.fast,
    )


def _of_files(paths: Iterable[Path]) -> list[str]:
    digests = []
    for path in sorted(paths):
        if not (found := of_file(path)):
            raise ModelError(f"{path}: cannot be read")
        digests.append(found.digest)
    return digests
