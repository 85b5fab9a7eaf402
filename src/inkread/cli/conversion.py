"""Turns one input into its result. This is what runs in a worker process."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from inkread import files
from inkread.cli import process
from inkread.errors import InkreadError, InputError, OutputError
from inkread.formats import Format
from inkread.outputs.result import Result
from inkread.outputs.saving import render
from inkread.results import Page

if TYPE_CHECKING:
    from inkread.reader import Reader

Outcome = IO[bytes] | InkreadError | None


class Task(NamedTuple):
    """`source` is a path or standard input. Without a `target`, the result is handed back."""

    source: str | IO[bytes]
    target: Path | None


@dataclass(frozen=True)
class Conversion:
    format: Format
    model: Path | None
    accurate: bool
    threads: int
    pages: str | None
    password: str | None = field(repr=False)
    force: bool
    discard_signature: bool

    def __call__(self, task: Task, on_page: Callable[[int], None] | None = None) -> Outcome:
        """The input's failure is returned, not raised."""
        path = task.source if isinstance(task.source, str) else None
        pages = self._pages(task.source, on_page)
        result = Result(path, pages, task.source, self.password, self.discard_signature)
        try:
            content = render([result], self.format, task.target)
        except InputError as error:
            return error if path else InputError(f"standard input: {error}")
        except OutputError as error:
            return OutputError(f"{path or 'standard input'}: {error}")
        if task.target is None:
            return content
        with content:
            try:
                files.write_whole(task.target, content)
            except OutputError as error:
                return error
        return None

    def in_worker(self, task: Task) -> Outcome:
        """With a result that can be sent to another process."""
        outcome = self(task)
        if outcome is None or isinstance(outcome, InkreadError):
            return outcome
        with outcome:
            return io.BytesIO(outcome.read())

    def _pages(
        self, source: str | IO[bytes], on_page: Callable[[int], None] | None
    ) -> Iterator[Page]:
        reader = _reader(self.model, self.accurate, self.threads)
        for page in reader.pages(
            source, pages=self.pages, password=self.password, force=self.force
        ):
            yield page
            if on_page:
                on_page(page.number)


@cache
def _reader(model: Path | None, accurate: bool, threads: int) -> "Reader":
    from inkread.reader import Reader

    process.hush_libtiff()
    return Reader(model=model, accurate=accurate, threads=threads)
