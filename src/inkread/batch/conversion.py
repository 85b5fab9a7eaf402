"""Reads one input, and renders its pages in an output format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from inkread.core.errors import InputError, OutputError
from inkread.core.results import Page
from inkread.core.selection import Pages
from inkread.outputs import picture_folder
from inkread.outputs.formats import Format
from inkread.outputs.result import Result
from inkread.outputs.saving import render
from inkread.system import process

if TYPE_CHECKING:
    from inkread.reader import Reader

TIMEOUT = 600  # seconds for one page, after which its decoder counts as hung


class ReadTask(NamedTuple):
    """`path` is None for standard input. Without a `target`, the input shares its output.

    `copy` is read instead of a path that cannot be reopened: a pipe, or a file on another machine.
    `pictures` names the folder beside the output, if it has one.
    """

    path: str | None
    copy: IO[bytes] | None
    target: Path | None
    pictures: str | None = None

    @property
    def source(self) -> str | IO[bytes]:
        return self.copy or self.path or ""

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else self.path


class Converted(NamedTuple):
    """`hidden` lists the pages on which `content` still holds invisible text.

    `doubts` counts what is highlighted in it. `pictures` is the archive for its folder.
    """

    content: IO[bytes]
    pages: int
    hidden: tuple[int, ...] = ()
    doubts: int = 0
    pictures: IO[bytes] | None = None


# Raises an InputError or OutputError that names the input.
Convert = Callable[[ReadTask], Converted]
OnPage = Callable[[int], None]


@dataclass(frozen=True)
class Conversion:
    """The settings that all inputs of a run are read and rendered with."""

    format: Format
    model: Path | None
    device: str
    accurate: bool
    allow: str | None
    lexicon: tuple[str, ...] | None = field(repr=False)
    threads: int
    pages: Pages
    password: str | None = field(repr=False)
    force: bool
    discard_signature: bool
    timeout: int
    highlight: bool = True
    fast: bool = False

    def convert(self, task: ReadTask, on_page: OnPage) -> Converted:
        """Read and render, in this process."""
        return self.render_pages(task, self.read(task), on_page)

    def read(self, task: ReadTask) -> Iterator[Page]:
        """The pages are not linked yet, so any run of them can be read alone."""
        reader = _reader(
            model=self.model,
            threads=self.threads,
            device=self.device,
            fast=self.fast,
            accurate=self.accurate,
            allow=self.allow,
            lexicon=self.lexicon,
        )
        yield from reader.separate_pages(
            task.source, pages=self.pages, password=self.password, force=self.force
        )

    def render_pages(self, task: ReadTask, pages: Iterable[Page], on_page: OnPage) -> Converted:
        from inkread.joining.linking import linked  # loads NumPy

        count, hidden = 0, []

        def counted() -> Iterator[Page]:
            nonlocal count
            for page in linked(pages):
                if page.hidden_text and self.format is Format.PDF:
                    hidden.append(page.number)
                yield page
                count += 1
                on_page(page.number)

        pictures = picture_folder.archive(task.pictures)
        result = self.result(task, counted(), pictures=pictures)
        try:
            content = render([result], self.format, task.target)
        except InputError as error:
            if task.copy:
                raise error.about(task.name) from error
            raise
        except OutputError as error:
            raise error.about(task.name) from error
        packed = pictures.finish() if pictures else None
        return Converted(content, count, tuple(hidden), result.report.doubts, packed)

    def result(self, task: ReadTask, pages: Iterable[Page], **more: Any) -> Result:
        settings = self.password, self.discard_signature
        return Result(task.path, pages, task.source, *settings, highlight=self.highlight, **more)


@cache
def _reader(**settings: Any) -> "Reader":
    from inkread.reader import Reader

    process.silence_libtiff()
    return Reader(**settings)
