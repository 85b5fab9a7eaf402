"""Lays an input out as the rows of a spreadsheet: all of its text, in reading order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inkread.core.results import Kind, Page, Table
from inkread.joining.passages import Passage, joined
from inkread.joining.tables import as_table


class Part(NamedTuple):
    """A passage as cells. If it is `apart`, an empty row divides it from the part above."""

    kind: Kind
    table: Table
    apart: bool
    passage: Passage


def parts(pages: Iterable[Page]) -> Iterator[Part]:
    """A table stands between empty rows, together with a caption above it."""
    above: Kind | None = None
    for passage in joined(pages):
        block = passage.block
        if block.text or block.table:
            apart = above is not None and "table" in (above, block.kind) and above != "caption"
            yield Part(block.kind, as_table(block), apart and not passage.resumed, passage)
            above = block.kind
