"""The input of an output writer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from inkread.core.errors import OutputError
from inkread.core.results import Page
from inkread.core.signatures import kind_of

if TYPE_CHECKING:
    from inkread.inputs import Source
    from inkread.outputs.picture_folder import PictureArchive


@dataclass
class WriteReport:
    """`doubts` counts the highlighted words and cells.

    `missing_pictures` counts the figures that became placeholders for lack of the source.
    """

    doubts: int = 0
    missing_pictures: int = 0


@dataclass(frozen=True)
class Result:
    """The pages of one input. They may be read lazily, so iterate over them only once.

    `titled` asks for the name to be shown, because other inputs share the output. If
    `source_is_guessed`, it is only a path from the result, so a format that can do without it
    ignores its errors. Markdown puts its figures into `pictures`, or writes placeholders.
    """

    name: str | None
    pages: Iterable[Page]
    source: "Source | None" = None
    password: str | None = field(default=None, repr=False)
    discard_signature: bool = False
    titled: bool = False
    highlight: bool = True
    source_is_guessed: bool = False
    pictures: "PictureArchive | None" = None
    report: WriteReport = field(default_factory=WriteReport)

    @property
    def original(self) -> "Source":
        if self.source is None:
            raise OutputError("this format shows the pages themselves, so it needs their source")
        return self.source

    @property
    def is_from_pdf(self) -> bool:
        import numpy as np
        from PIL import Image

        from inkread import inputs

        if isinstance(source := self.original, np.ndarray | Image.Image):
            return False
        with inputs.naming_source(source), inputs.opened(source) as file:
            return kind_of(file) == "PDF"

    @property
    def title(self) -> str:
        return one_line(self.name or "standard input")


def one_line(text: str) -> str:
    """Escapes what is not printable: file names can hold newlines, escapes and invalid bytes."""
    return "".join(c if c.isprintable() or c in "\u3000\xa0" else ascii(c)[1:-1] for c in text)
