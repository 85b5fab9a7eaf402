"""The input of an output writer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from inkread.core.errors import OutputError
from inkread.core.results import Page

if TYPE_CHECKING:
    from inkread.inputs import Source


@dataclass(frozen=True)
class Result:
    """The pages of one input. They may be read lazily, so iterate over them only once.

    `titled` asks for the name to be shown, because other inputs share the output.
    """

    name: str | None
    pages: Iterable[Page]
    source: "Source | None" = None
    password: str | None = field(default=None, repr=False)
    discard_signature: bool = False
    titled: bool = False

    @property
    def original(self) -> "Source":
        if self.source is None:
            raise OutputError("this format shows the pages themselves, so it needs their source")
        return self.source

    @property
    def title(self) -> str:
        return one_line(self.name or "standard input")


def one_line(text: str) -> str:
    """Escapes what is not printable: file names can hold newlines, escapes and invalid bytes."""
    return "".join(c if c.isprintable() or c in "\u3000\xa0" else ascii(c)[1:-1] for c in text)
