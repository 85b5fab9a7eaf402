"""Tables, with merged cells and a header that Word repeats on each page."""

from collections.abc import Callable, Iterator

from inkread.core.results import Cell, Table
from inkread.outputs.word.columns import TableColumns
from inkread.outputs.word.markup import Paragraph, tag, twips

MOST_COLUMNS = 63  # Word's limit
END = "</w:tbl>"
_SHADED = tag("shd", val="clear", fill="EEEEEE")
_MIDDLE = tag("vAlign", val="center")


def slabs(width: int) -> list[range]:
    """The columns of each table that one of this width is written as."""
    return [range(width)[start : start + MOST_COLUMNS] for start in range(0, width, MOST_COLUMNS)]


def start(columns: TableColumns, slab: range) -> str:
    widths = [twips(columns.widths[column]) for column in slab]
    look = tag("tblStyle", val="TableGrid") + tag("tblW", w=sum(widths), type="dxa")
    look += tag("tblLayout", type="fixed")
    grid = "".join(tag("gridCol", w=width) for width in widths)
    return f"<w:tbl>{tag('tblPr', look)}{tag('tblGrid', grid)}"


def rows(
    table: Table, columns: TableColumns, slab: range, content: Callable[[Cell], Paragraph]
) -> Iterator[str]:
    owners = {
        (row, column): cell
        for cell in table.cells
        for row in range(cell.row, cell.row + cell.row_span)
        for column in range(cell.column, cell.column + cell.column_span)
    }
    for row in range(table.height):
        is_header, cells, column = row < table.header_rows, [], slab.start
        while column < slab.stop:
            cell = owners.get((row, column)) or Cell(row, column, 1, 1, "", ())
            end = min(cell.column + cell.column_span, slab.stop)
            look = f'<w:tcW w:w="{twips(sum(columns.widths[column:end]))}" w:type="dxa"/>'
            if end - column > 1:
                look += tag("gridSpan", val=end - column)
            if cell.row_span > 1:
                look += tag("vMerge", val="restart" if row == cell.row else "continue")
            is_first = (row, column) == (cell.row, cell.column)
            paragraph = content(cell if is_first else Cell(row, column, 1, 1, "", ()))
            paragraph.alignment = columns.alignments[column]
            if cell.column_span > 1:
                paragraph.alignment = "center" if is_header or column else ""
            cells.append(
                f"<w:tc><w:tcPr>{look}{_SHADED * is_header}{_MIDDLE}</w:tcPr>{paragraph}</w:tc>"
            )
            column = end
        yield tag("tr", tag("trPr", tag("tblHeader")) * is_header + "".join(cells))
