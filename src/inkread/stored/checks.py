"""Refuses the values that an edit can leave in a page, and that no writer can use."""

import re
from dataclasses import replace
from itertools import product

from inkread.core.errors import InputError
from inkread.core.results import Block, Cell, Line, Page, Table, Word
from inkread.inputs.limits import MOST_PIXELS

MOST_PLACES = 1_000_000  # in the grid of one table
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def checked(page: Page) -> Page:
    """Cells that were deleted come back empty."""
    if min(page.width, page.height) < 1 or page.width * page.height > MOST_PIXELS:
        raise InputError(f"no page has {page.width}x{page.height} pixels")
    if page.angle not in (0, 90, 180, 270) or page.number < 1:
        raise InputError('"angle" must be 0, 90, 180 or 270, and "number" at least 1')
    if page.dpi is not None and not 1e-3 < page.dpi < 1e6:
        raise InputError(f"{page.dpi} is no resolution")
    words = [word for line in page.lines for word in line.words]
    reach = 4 * max(page.width, page.height)
    outlines = [o for block in page.blocks for o in block.outlines] + [w.polygon for w in words]
    if not all(abs(x) + abs(y) < reach for outline in outlines for x, y in outline):
        raise InputError("a polygon lies far outside the page")
    cells = (cell for table in page.tables for cell in table.cells)
    parts: list[Block | Cell | Line | Word] = [*page.blocks, *cells, *page.lines, *words]
    for text in (part.text for part in parts):
        if found := _CONTROL.search(text):
            raise InputError(
                f"the text {text[:40]!r} holds U+{ord(found[0]):04X}, which is no text"
            )
    blocks = (replace(b, table=_filled(b.table)) if b.table else b for b in page.blocks)
    return replace(page, blocks=tuple(blocks))


def _filled(table: Table) -> Table:
    if not table.cells or table.width * table.height > MOST_PLACES:
        raise InputError(f"a table cannot have {table.height} rows and {table.width} columns")
    free = set(product(range(table.height), range(table.width)))
    for cell in table.cells:
        rows = range(cell.row, cell.row + cell.row_span)
        valid = min(cell.row, cell.column, cell.row_span - 1, cell.column_span - 1) >= 0
        places = product(rows, range(cell.column, cell.column + cell.column_span)) if valid else ()
        if not valid or not free.issuperset(own := set(places)):
            raise InputError(
                f"the cell at row {cell.row}, column {cell.column} overlaps another, "
                "or lies outside its table"
            )
        free -= own
    cells = [*table.cells, *(Cell(*place, 1, 1, "", ()) for place in free)]
    cells.sort(key=lambda cell: (cell.row, cell.column))
    return Table(tuple(cells), min(max(table.header_rows, 0), table.height))
