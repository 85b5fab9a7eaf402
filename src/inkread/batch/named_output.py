"""The one output of a run whose `--output` is a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from inkread.batch.conversion import Convert, Converted, ReadTask
from inkread.outputs import overwriting, picture_folder, seals
from inkread.outputs.formats import Format
from inkread.system import files


@dataclass(frozen=True)
class NamedOutput:
    format: Format
    overwrite: bool

    def check(self, path: Path, tasks: list[ReadTask]) -> None:
        """Fails before reading, if saving would fail after it."""
        files.check_writable(path)
        if not self.overwrite:
            overwriting.check(path, self.format, seals.digests(task.source for task in tasks))

    def finish(self, convert: Convert, task: ReadTask) -> Converted:
        converted = convert(task)
        if task.target:
            self.save(task.target, converted.content, converted.pictures)
        return converted

    def save(self, path: Path, content: IO[bytes], pictures: IO[bytes] | None = None) -> None:
        if not self.overwrite:  # again: the file may have changed, or an input may have failed
            overwriting.check(path, self.format, seals.sources_in(content) or ())
        with picture_folder.saved(pictures, path, self.overwrite):
            files.write_whole(path, content)

    def save_parts(self, path: Path, parts: Iterable[IO[bytes]]) -> None:
        with files.writing("the temporary folder"), files.spool() as joined:
            for part in parts:
                files.copy_all(part, joined)
            self.save(path, joined)
