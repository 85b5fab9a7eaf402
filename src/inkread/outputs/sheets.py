"""What goes into a spreadsheet."""

from collections.abc import Iterator
from typing import NamedTuple

from inkread.outputs.result import Result
from inkread.results import Block, Cell, Table


class Sheet(NamedTuple):
    name: str
    table: Table


def of(result: Result) -> Iterator[Sheet]:
    """The tables. If there are none, all the text instead: a block in a row, a line in a cell."""
    rows: list[list[str]] | None = []
    for page in result.pages:
        for number, table in enumerate(page.tables, 1):
            rows = None
            yield Sheet(f"Page {page.number} table {number}", table)
        if rows is not None:
            rows += map(_texts, page.blocks)
    if rows:
        cells = (
            Cell(row, column, 1, 1, text, ())
            for row, texts in enumerate(rows)
            for column, text in enumerate(texts)
        )
        yield Sheet("Text", Table(tuple(cells)))


def _texts(block: Block) -> list[str]:
    return [line.text for line in block.lines] if block.kind == "row" else [block.text]
