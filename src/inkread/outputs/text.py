"""Plain text: the same as `Document.text`."""

from collections.abc import Iterable
from typing import IO

from inkread.outputs.result import Result, one_line


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    for place, result in enumerate(results):
        if result.titled:
            file.write(title(result.name, is_first=not place))
        for index, text in enumerate(text for page in result.pages if (text := page.text)):
            file.write(b"\n" * (index > 0) + text.encode() + b"\n")


def title(name: str | None, is_first: bool) -> bytes:
    """What stands before each of several inputs, since plain text does not name its source."""
    return b"\n" * (not is_first) + f"==> {one_line(name or '-')} <==\n".encode()
