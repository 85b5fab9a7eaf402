"""Lays an input out as the rows of a spreadsheet: all of its blocks, in reading order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inkread.core.results import Block, Cell, Kind, Page, Table
from inkread.outputs.continued import Columns


class Part(NamedTuple):
    """A block as cells. If it is `apart`, an empty row divides it from the part above."""

    kind: Kind
    table: Table
    apart: bool


def parts(pages: Iterable[Page]) -> Iterator[Part]:
    """A table stands between empty rows, together with the parts that continue it."""
    columns: Columns | None = None  # of the latest table, while it may still continue
    above: Kind | None = None
    for page in pages:
        carried, columns = columns, None  # running heads and feet may lie between its parts
        for block in page.blocks:
            if not (block.text or block.table):
                continue
            kind, table = block.kind, _as_table(block)
            earlier = columns if above == "table" and columns else carried
            if earlier and (widened := earlier.widened(table, page)):
                yield Part("table", widened, above != "table")
                columns, carried, above = earlier, None, "table"
                continue
            goes_on = False
            if block.table:
                columns = Columns(table, page)
                goes_on = above == kind and carried is not None and carried.count == columns.count
                carried = None
            yield Part(kind, table, above is not None and "table" in (above, kind) and not goes_on)
            above = kind


def _as_table(block: Block) -> Table:
    if block.table:
        return block.table
    if block.kind == "row":
        cells = (Cell(0, k, 1, 1, line.text, (line,)) for k, line in enumerate(block.lines))
        return Table(tuple(cells))
    return Table((Cell(0, 0, 1, 1, block.text, block.lines),))
