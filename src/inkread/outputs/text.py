"""Plain text: the same as `Document.text`."""

from collections.abc import Iterable
from typing import IO

from inkread.outputs.result import Result


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    texts = (text for result in results for page in result.pages if (text := page.text))
    for index, text in enumerate(texts):
        file.write(b"\n" * (index > 0) + text.encode() + b"\n")
