"""Turns one input into the bytes of its result. This is what runs in a worker process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from inkread.cli import process
from inkread.cli.plan import Format
from inkread.errors import InkreadError, InputError, OutputError
from inkread.outputs import json_lines
from inkread.results import Document

if TYPE_CHECKING:
    from inkread.reader import Reader


@dataclass(frozen=True)
class Conversion:
    format: Format
    picture_format: str
    model: Path | None
    accurate: bool
    threads: int

    def __call__(
        self, source: str | bytes, on_page: Callable[[int], None] | None = None
    ) -> bytes | InkreadError:
        """`source` is a path or standard input's bytes. Its failure is returned, not raised."""
        name = source if isinstance(source, str) else "standard input"
        try:
            return self._convert(source, on_page)
        except InputError as error:
            return error if isinstance(source, str) else InputError(f"{name}: {error}")
        except OutputError as error:
            return OutputError(f"{name}: {error}")

    def _convert(self, source: str | bytes, on_page: Callable[[int], None] | None) -> bytes:
        reader = _reader(self.model, self.accurate, self.threads)
        if self.format is Format.OVERLAY:
            from inkread import inputs
            from inkread.outputs import overlay

            drawn = ((image, reader.read(image).pages[0]) for image in inputs.pages(source))
            return overlay.write(drawn, self.picture_format)
        pages = []
        for page in reader.pages(source):
            pages.append(page)
            if on_page:
                on_page(len(pages))
        document = Document(source if isinstance(source, str) else None, tuple(pages))
        if self.format is Format.JSON:
            return json_lines.write(document)
        text = document.text
        return f"{text}\n".encode() if text else b""


@cache
def _reader(model: Path | None, accurate: bool, threads: int) -> "Reader":
    from inkread.reader import Reader

    process.hush_libtiff()
    return Reader(model=model, accurate=accurate, threads=threads)
