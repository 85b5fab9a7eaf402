"""Tables as an Excel workbook, a sheet each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import PurePath
from typing import IO, Any

import xlsxwriter

from inkread.characters import is_wide
from inkread.outputs import sheets
from inkread.outputs.result import Result
from inkread.results import Table

# Only what Excel can show exactly as it was printed. More digits than this are an ID, not a sum.
_NUMBER = re.compile(
    r"-?(?:0|[1-9]\d{0,8}|(?P<grouped>[1-9]\d{0,2}(?:,\d{3}){1,3}))(?P<decimals>\.\d{1,3})?",
    re.ASCII,
)
LONGEST_NAME, WIDEST_COLUMN, LONGEST_TEXT = 31, 60, 32_767


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})

    @cache
    def style(number_format: str) -> Any:
        return workbook.add_format(
            {"num_format": number_format, "text_wrap": True, "valign": "top"}
        )

    for result in results:
        for name, table in sheets.of(result):
            if result.titled:
                stem = re.sub(r"[\[\]:*?/\\']", "_", PurePath(result.title).stem)
                name = f"{len(workbook.worksheets()) + 1} {stem}"[:LONGEST_NAME]
            _fill(workbook.add_worksheet(name), table, style)
    try:
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _fill(sheet: Any, table: Table, style: Callable[[str], Any]) -> None:
    widths: Counter[int] = Counter()
    for cell in table.cells:
        place, text = (cell.row, cell.column), cell.text
        if cell.row_span * cell.column_span > 1:
            last = cell.row + cell.row_span - 1, cell.column + cell.column_span - 1
            sheet.merge_range(*place, *last, "", style("@"))
        if (number := _NUMBER.fullmatch(text)) and not re.fullmatch(r"-[0.]+", text):
            decimals = re.sub(r"\d", "0", number["decimals"] or "")
            shown = ("#,##0" if number["grouped"] else "0") + decimals
            sheet.write_number(*place, float(text.replace(",", "")), style(shown))
        elif text.startswith("<r>"):  # the library would take it for its own markup
            sheet.write_rich_string(*place, "<", "r", text[2:LONGEST_TEXT], style("@"))
        elif text:
            sheet.write_string(*place, text, style("@"))
        longest = max(len(line) + sum(map(is_wide, line)) for line in text.split("\n"))
        for column in range(cell.column, cell.column + cell.column_span):
            widths[column] = max(widths[column], longest // cell.column_span)
    for column, width in widths.items():
        sheet.set_column(column, column, min(width + 3, WIDEST_COLUMN))
