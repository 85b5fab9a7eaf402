"""An Excel workbook with a sheet for each input, which holds all its text and tables."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import accumulate, count
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import xlsxwriter

from inkread.core.characters import is_wide
from inkread.core.results import Kind
from inkread.outputs import spreadsheet_rows
from inkread.outputs.result import Result

# Only numbers that Excel can show exactly as printed. A longer one is treated as an ID.
_NUMBER = re.compile(
    r"(?!-[0.]+$)-?(?:0|[1-9]\d{0,8}|(?P<grouped>[1-9]\d{0,2}(?:,\d{3}){1,3}))"
    r"(?P<decimals>\.\d{1,3})?",
    re.ASCII,
)
# Excel's limits. It counts the length of a text in UTF-16 units.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_NAME = 1_048_576, 16_384, 32_767, 31
LINE_HEIGHT, HIGHEST_ROW = 18, 409  # points; a line of Chinese is higher than one of English
NARROWEST_COLUMN, WIDEST_COLUMN, TEXT_WIDTH, PADDING = 8, 60, 90, 2  # in the width of a digit

FormatMaker = Callable[..., Any]


class _PlacedCell(NamedTuple):
    """A cell at its place on a sheet. `kind` is its block's."""

    rows: range
    columns: range
    text: str
    kind: Kind


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    style = cache(lambda **properties: workbook.add_format({"valign": "top", **properties}))
    taken = {"history"}  # Excel keeps this name for itself
    for result in results:
        for entries in _by_sheet(_entries(spreadsheet_rows.parts(result.pages))):
            _fill(workbook.add_worksheet(_new_name(result, taken)), entries, style)
    try:
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _new_name(result: Result, taken: set[str]) -> str:
    """The input's name as Excel allows it, numbered if it is in `taken`, to which it is added."""
    stem = re.sub(r"[\[\]:*?/\\']|_(?=x[0-9A-Fa-f]{4}_)", "-", PurePath(result.title).stem)
    stem = stem.strip() if result.name else ""
    suffixes = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (_divided(stem or "Sheet", LONGEST_NAME - len(end))[0] + end for end in suffixes)
    name = next(name for name in names if name.upper().casefold() not in taken)
    taken.add(name.upper().casefold())
    return name


def _divided(text: str, longest: int) -> list[str]:
    """Pieces of at most `longest` UTF-16 units."""
    if 2 * len(text) <= longest:
        return [text]
    starts, length = [0], 0
    for index, character in enumerate(text):
        units = 1 + (character > "\uffff")
        if (length := length + units) > longest:
            starts.append(index)
            length = units
    return [text[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def _entries(parts: Iterable[spreadsheet_rows.Part]) -> Iterator[_PlacedCell]:
    """Places the cells. A text that is too long for one continues in rows added below it."""
    top = 0
    for kind, table, apart in parts:
        texts = [_divided(cell.text, LONGEST_TEXT) for cell in table.cells]
        heights = [1] * max(cell.row + cell.row_span for cell in table.cells)
        for cell, pieces in zip(table.cells, texts, strict=True):
            heights[cell.row] = max(heights[cell.row], len(pieces))
        tops = list(accumulate(heights, initial=top + apart))
        for cell, (*leading, last) in zip(table.cells, texts, strict=True):
            columns = range(cell.column, cell.column + cell.column_span)
            rows = range(tops[cell.row], tops[cell.row + cell.row_span])
            for index, piece in enumerate(leading):
                yield _PlacedCell(rows[index : index + 1], columns, piece, kind)
            yield _PlacedCell(rows[len(leading) :], columns, last, kind)
        top = tops[-1]


def _by_sheet(entries: Iterable[_PlacedCell]) -> list[list[_PlacedCell]]:
    """Splits the cells among sheets, where they exceed a sheet's rows or columns."""
    tiles = defaultdict(list)
    for rows, columns, text, kind in entries:
        (down, top), (across, left) = divmod(rows[0], MOST_ROWS), divmod(columns[0], MOST_COLUMNS)
        rows = range(top, min(top + len(rows), MOST_ROWS))
        columns = range(left, min(left + len(columns), MOST_COLUMNS))
        tiles[down, across].append(_PlacedCell(rows, columns, text, kind))
    return [tiles[place] for place in sorted(tiles)]


def _fill(sheet: Any, entries: list[_PlacedCell], style: FormatMaker) -> None:
    """Tables get borders. Long text outside them is wrapped across the columns."""
    widths = _column_widths(entries)
    across = next((k for k, end in enumerate(accumulate(widths), 1) if end >= TEXT_WIDTH), None)
    heights: Counter[int] = Counter()  # in lines; Excel does not fit a row to a merged cell
    for rows, columns, text, kind in entries:
        properties: dict[str, object] = {"text_wrap": True, "border": int(kind == "table")}
        if kind not in ("table", "row"):
            wraps = _line_count(text, sum(widths[:across])) > 1
            properties = {"text_wrap": wraps, "bold": kind == "heading", "align": "left"}
            columns = range(across or len(widths)) if wraps else columns
        if properties["text_wrap"]:
            lines = _line_count(text, sum(widths[columns.start : columns.stop]))
            for row in rows:
                heights[row] = max(heights[row], math.ceil(lines / len(rows)))
        if len(rows) * len(columns) > 1:
            sheet.merge_range(rows[0], columns[0], rows[-1], columns[-1], "", style(**properties))
        _write_cell(sheet, rows[0], columns[0], text, partial(style, **properties))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    for row, lines in heights.items():
        if lines > 1:
            sheet.set_row(row, min(lines * LINE_HEIGHT, HIGHEST_ROW))


def _write_cell(sheet: Any, row: int, column: int, text: str, style: FormatMaker) -> None:
    if number := _NUMBER.fullmatch(text):
        decimals = re.sub(r"\d", "0", number["decimals"] or "")
        shown = ("#,##0" if number["grouped"] else "0") + decimals
        sheet.write_number(row, column, float(text.replace(",", "")), style(num_format=shown))
    elif text.startswith("<r>"):  # the library would take it for its own markup
        sheet.write_rich_string(row, column, "<", "r", text[2:], style(num_format="@"))
    elif text:
        sheet.write_string(row, column, text, style(num_format="@"))
    else:
        sheet.write_blank(row, column, None, style())


def _column_widths(entries: list[_PlacedCell]) -> list[int]:
    """Fits the columns to the tables and rows, then widens them all if paragraphs need it."""
    needed: Counter[int] = Counter()
    longest = 0
    for _, columns, text, kind in entries:
        if kind in ("table", "row"):
            for column in columns:
                needed[column] = max(needed[column], _width(text) // len(columns))
        else:
            longest = max(longest, _width(text))
    widths = [min(needed[k] + PADDING, WIDEST_COLUMN) for k in range(max(needed, default=0) + 1)]
    widths = [max(width, NARROWEST_COLUMN) for width in widths]
    lacking = max(min(longest, TEXT_WIDTH) - sum(widths), 0)
    return [width + math.ceil(lacking / len(widths)) for width in widths]


def _line_count(text: str, width: int) -> int:
    return sum(math.ceil(_width(line) / width) or 1 for line in text.split("\n"))


def _width(text: str) -> int:
    """The width of its longest line, plus a tenth for wide letters and wrapping."""
    return max(len(line) + sum(map(is_wide, line)) for line in text.split("\n")) * 11 // 10
