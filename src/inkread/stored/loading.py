"""Loads the documents in a file of results, however an editor has laid it out."""

import json
import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from inkread.core.errors import InputError
from inkread.core.json_fields import field
from inkread.core.results import Page
from inkread.outputs import json_lines
from inkread.stored import checks, corrections


class StoredDocument(NamedTuple):
    """`name` is that of the file it is in. Its pages are `packed`, to save memory."""

    name: str
    source: str | None
    packed: list[Any]

    def pages(self, corrected: bool = True) -> Iterator[Page]:
        """Without `corrected`, the JSON is trusted to be as inkread wrote it."""
        for place, packed in enumerate(self.packed, 1):
            with _naming(f"{self.name}: page {place}"):
                content = marshal.loads(packed) if isinstance(packed, bytes) else packed
                if corrected:
                    page = checks.checked(corrections.applied(content, place))
                else:
                    page = json_lines.read_page(content, place)
            yield page


def documents(text: str, name: str) -> list[StoredDocument]:
    """They may follow each other, or be in a list."""
    decoder, found, end = json.JSONDecoder(object_hook=_packed), [], 0
    with _naming(name):
        while (start := text.find("{", end)) >= 0 or text[end:].strip():
            gap = text[end : start if start >= 0 else None]
            content, end = decoder.raw_decode(text, end + len(gap) - len(gap.lstrip()))
            for each in content if isinstance(content, list) else [content]:
                json_lines.check_version(field(each, "version", int))
                source = field(each, "source", str, "") or None
                found.append(StoredDocument(name, source, field(each, "pages", list)))
        if not found:
            raise InputError("holds no result")
    return found


def _packed(content: dict[str, Any]) -> object:
    return marshal.dumps(content) if "blocks" in content else content


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        with json_lines.parsing():
            yield
    except InputError as error:
        raise error.about(name) from error
