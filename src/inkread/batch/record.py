"""The record of finished work in an output folder.

Each line states that an input, read with certain settings, gives an output with a certain digest.
That is true whether or not the output was then written, and whatever another run writes. So the
record needs no file lock: inkread wrote a file if any line has its digest.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkread.batch.fingerprints import Fingerprint
from inkread.core.errors import OutputError
from inkread.system import files

NAME = ".inkread-done"


class RecordEntry(NamedTuple):
    """`settings` is a digest. `locations` are digests of the input's paths; 0.4 wrote none.

    `pictures` are the names in the folder beside the output.
    """

    settings: str
    input: Fingerprint
    output: Fingerprint
    locations: tuple[str, ...] = ()
    pictures: tuple[str, ...] = ()


class Record:
    """Entries by the name of their output. Threads and processes may add to it at once."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        self._lines: dict[bytes, bytes] = {}  # parsed on demand, which takes a third of the memory
        self._file, self._length = files.identity(self.path), 0  # what has been loaded
        self._dirty = False
        self._lock = threading.Lock()
        self.refresh()

    def get(self, name: str) -> list[RecordEntry]:
        """The latest comes first."""
        entries = []
        for line in reversed(self._lines.get(_encoded(name), b"").splitlines()):
            with suppress(ValueError, TypeError):
                settings, input, output, *lists = json.loads(line)
                entries.append(
                    RecordEntry(
                        settings, Fingerprint(*input), Fingerprint(*output), *map(tuple, lists)
                    )
                )
        return entries

    def refresh(self) -> None:
        """Load the lines that this run or another has added since."""
        if not files.is_regular(self.path):
            return
        with self._lock, suppress(OSError), self.path.open("rb") as file:
            if (current := files.identity(file.fileno())) == self._file:
                file.seek(self._length)
            for line in file:
                key, tab, entry = line.rstrip().partition(b"\t")
                if tab:
                    earlier = self._lines.get(key)
                    self._lines[key] = earlier + b"\n" + entry if earlier else entry
            self._file, self._length = current, file.tell()

    def add(self, name: str, entry: RecordEntry) -> None:
        with files.writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(_line(_encoded(name), _encoded(entry)))

    def set_only(self, name: str, entry: RecordEntry) -> None:
        """Keep only this entry, which describes the existing output. `compact` saves the change."""
        key, line = _encoded(name), _encoded(entry)
        self._dirty |= self._lines.get(key) != line
        self._lines[key] = line

    def compact(self) -> None:
        """Rewrite the file without the entries that `set_only` dropped. Call it before `add`."""
        if self._dirty:
            self.refresh()
            with suppress(OutputError), files.replacing(self.path) as file:
                for key, lines in self._lines.items():
                    file.writelines(_line(key, entry) for entry in lines.splitlines())
            self._lines, self._length, self._dirty = {}, 0, False
            self.refresh()


def _encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _line(key: bytes, entry: bytes) -> bytes:
    return b"\n%s\t%s" % (key, entry)  # the newline comes first, to end a truncated line
