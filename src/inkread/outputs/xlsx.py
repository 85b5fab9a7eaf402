"""An Excel workbook of all text and tables. Each input starts a sheet."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, count
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import xlsxwriter

from inkread.core.characters import is_wide
from inkread.core.results import Block, Cell, Kind
from inkread.outputs import amounts, doubts, sheet_names, spreadsheet_rows
from inkread.outputs.indents import Indents
from inkread.outputs.result import Result, one_line

# Excel's limits. It counts the length of a text in UTF-16 units.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_NAME = 1_048_576, 16_384, 32_767, 31
LINE_HEIGHT, CHINESE_LINE_HEIGHT, HIGHEST_ROW = 15, 17, 409  # points
NARROWEST_COLUMN, WIDEST_COLUMN, TEXT_WIDTH, PADDING = 8, 60, 90, 2  # in the width of a digit

WIDEST_HEADER = 16  # a longer one wraps
MOST_FROZEN = 8  # rows
HEADER_COLOUR, DOUBT_COLOUR, DOUBTFUL_TEXT_COLOUR = "#DDE5F0", "#FFF200", "#C00000"
_REFERENCE = re.compile(r"[(（]\d{1,2}[)）]")

FormatMaker = Callable[..., Any]


class _PlacedCell(NamedTuple):
    """A cell at its place on a sheet. `kind` is its block's. `runs` is empty if it has no doubt."""

    rows: range
    columns: range
    text: str
    kind: Kind
    is_header: bool
    indent: int
    amount: amounts.Amount | None
    runs: Sequence[tuple[str, bool]]


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    workbook = xlsxwriter.Workbook(file, {"in_memory": True})
    style = cache(lambda **properties: workbook.add_format({"valign": "top", **properties}))
    taken = {"history"}  # Excel keeps this name for itself
    for result in results:
        for name, placed in _sheets(result):
            for entries in _by_sheet(placed):
                _fill(workbook.add_worksheet(_new_name(name, taken)), entries, style)
    try:
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _sheets(result: Result) -> Iterator[tuple[str, list[_PlacedCell]]]:
    """A captioned table names its sheet, and starts a new one if a table is there already.

    Inputs that share a workbook keep one sheet each, so that it is clear which is which.
    """
    name, has_table = PurePath(result.title).stem if result.name else "", False
    placer = _SheetCells(result)
    for part, caption in sheet_names.with_captions(spreadsheet_rows.parts(result.pages)):
        if caption and not result.titled:
            if has_table:
                yield name, placer.cells
                placer, has_table = _SheetCells(result), False
            name = one_line(" ".join(re.sub("[:：]", " ", caption).split()))
        placer.add(part)
        has_table |= part.kind == "table"
    yield name, placer.cells


def _new_name(wanted: str, taken: set[str]) -> str:
    """The name as Excel allows it, numbered if it is in `taken`, to which it is added."""
    stem = re.sub(r"[\[\]:*?/\\']|_(?=x[0-9A-Fa-f]{4}_)", "-", wanted).strip()
    suffixes = (f" ({number})" if number > 1 else "" for number in count(1))
    names = (
        _divided(stem or "Sheet", LONGEST_NAME - len(end))[0].rstrip() + end for end in suffixes
    )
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


class _SheetCells:
    """Places parts below each other. A text that is too long for a cell goes on in added rows."""

    def __init__(self, result: Result) -> None:
        self.cells: list[_PlacedCell] = []
        self._result, self._top = result, 0
        self._ids: set[int] = set()  # columns of the latest table

    def add(self, part: spreadsheet_rows.Part) -> None:
        kind, table, apart, passage = part
        indents = Indents(passage)
        if not passage.resumed:
            self._ids = amounts.id_columns(table) if kind == "table" else set()
        texts = [_divided(cell.text, LONGEST_TEXT) for cell in table.cells]
        heights = [1] * table.height
        for cell, pieces in zip(table.cells, texts, strict=True):
            heights[cell.row] = max(heights[cell.row], len(pieces))
        tops = list(accumulate(heights, initial=self._top and self._top + apart))
        for cell, pieces in zip(table.cells, texts, strict=True):
            columns = range(cell.column, cell.column + cell.column_span)
            rows = range(tops[cell.row], tops[cell.row + cell.row_span])
            is_header = cell.row < table.header_rows
            amount, runs = self._amount(cell, is_header), self._doubts(cell, kind)
            facts = kind, is_header, indents.of(cell), amount, runs
            for index, piece in enumerate(pieces, 1):
                own = rows[index - 1 : index if index < len(pieces) else None]
                self.cells.append(_PlacedCell(own, columns, piece, *facts))
        self._top = tops[-1]

    def _amount(self, cell: Cell, is_header: bool) -> amounts.Amount | None:
        """A small number in brackets numbers a column or a row there, and is no loss."""
        amount = amounts.parse(cell.text)
        if amount is None or (amount.is_plain and cell.column in self._ids):
            return None
        return (
            None if (is_header or not cell.column) and _REFERENCE.fullmatch(cell.text) else amount
        )

    def _doubts(self, cell: Cell, kind: Kind) -> Sequence[tuple[str, bool]]:
        if not self._result.highlight:
            return ()
        runs = doubts.runs(cell if kind == "table" else Block(kind, cell.text, cell.lines))
        count = sum(doubtful for _, doubtful in runs)
        self._result.report.doubts += min(count, 1) if kind == "table" else count
        return runs if count else ()


def _by_sheet(entries: Iterable[_PlacedCell]) -> list[list[_PlacedCell]]:
    """Splits the cells among sheets, where they exceed a sheet's rows or columns."""
    tiles = defaultdict(list)
    for entry in entries:
        rows, columns = entry.rows, entry.columns
        (down, top), (across, left) = divmod(rows[0], MOST_ROWS), divmod(columns[0], MOST_COLUMNS)
        if rows.stop > MOST_ROWS or columns.stop > MOST_COLUMNS:
            rows = range(top, min(top + len(rows), MOST_ROWS))
            columns = range(left, min(left + len(columns), MOST_COLUMNS))
            entry = entry._replace(rows=rows, columns=columns)
        tiles[down, across].append(entry)
    return [tiles[place] for place in sorted(tiles)]


def _fill(sheet: Any, entries: list[_PlacedCell], style: FormatMaker) -> None:
    """Tables get borders. Long text outside them is wrapped across the columns."""
    widths = _column_widths(entries)
    across = next((k for k, end in enumerate(accumulate(widths), 1) if end >= TEXT_WIDTH), None)
    heights: Counter[int] = Counter()  # in points; Excel does not fit a row to a merged cell
    for entry in entries:
        rows, columns, text, kind = entry[:4]
        properties: dict[str, object] = {"text_wrap": True, "border": int(kind == "table")}
        properties["valign"] = "vcenter"
        if kind not in ("table", "row"):
            wraps = _line_count(text, sum(widths[:across])) > 1
            bold = kind in ("heading", "caption")
            properties = {"text_wrap": wraps, "bold": bold, "align": "left"}
            columns = range(across or len(widths)) if wraps else columns
        elif entry.indent:
            properties |= {"align": "left", "indent": entry.indent}
        elif columns[0] and amounts.is_nil(text):
            properties["align"] = "right"
        if entry.is_header:
            properties |= {"bold": True, "bg_color": HEADER_COLOUR, "align": "center"}
        if entry.runs and (kind in ("table", "row") or len(entry.runs) == 1):
            properties["bg_color"] = DOUBT_COLOUR
        if properties["text_wrap"]:
            lines = _line_count(text, sum(widths[columns.start : columns.stop]))
            pitch = CHINESE_LINE_HEIGHT if lines > 1 and any(map(is_wide, text)) else LINE_HEIGHT
            for row in rows:
                heights[row] = max(heights[row], math.ceil(lines * pitch / len(rows)))
        if len(rows) * len(columns) > 1:
            sheet.merge_range(rows[0], columns[0], rows[-1], columns[-1], "", style(**properties))
        _write_cell(sheet, entry, partial(style, **properties))
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)
    for row, height in heights.items():
        if height > LINE_HEIGHT:
            sheet.set_row(row, min(height + 2, HIGHEST_ROW))
    _set_up(sheet, entries, sum(widths))


def _set_up(sheet: Any, entries: list[_PlacedCell], width: int) -> None:
    """Keeps the header of a sheet's only table in view, and fits the columns to a printed page."""
    header = {row for entry in entries if entry.is_header for row in entry.rows}
    if header and max(header) - min(header) + 1 == len(header) and max(header) < MOST_FROZEN:
        sheet.freeze_panes(max(header) + 1, 0)
        sheet.repeat_rows(min(header), max(header))
    sheet.fit_to_pages(1, 0)
    if width > 1.4 * TEXT_WIDTH:
        sheet.set_landscape()


def _write_cell(sheet: Any, entry: _PlacedCell, style: FormatMaker) -> None:
    """Excel cannot shade a part of a cell, so a doubtful word in a longer text is coloured."""
    place, text = (entry.rows[0], entry.columns[0]), entry.text
    if entry.amount:
        sheet.write_number(*place, entry.amount.value, style(num_format=entry.amount.format))
    elif entry.runs[1:] and len(text) == sum(len(run) for run, _ in entry.runs):
        looks = style(), style(font_color=DOUBTFUL_TEXT_COLOUR, bold=True, underline=1)
        runs = (each for run, doubtful in entry.runs for each in (looks[doubtful], run))
        sheet.write_rich_string(*place, *runs, style(num_format="@"))
    elif text.startswith("<r>"):  # the library would take it for its own markup
        sheet.write_rich_string(*place, "<", "r", text[2:], style(num_format="@"))
    elif text:
        sheet.write_string(*place, text, style(num_format="@"))
    else:
        sheet.write_blank(*place, None, style())


def _column_widths(entries: list[_PlacedCell]) -> list[int]:
    """Fits the columns to the tables, or else the rows. Paragraphs may widen them all."""
    needed: Counter[int] = Counter()
    longest = 0
    tabled = {entry.columns[-1] for entry in entries if entry.kind == "table"}
    for entry in entries:
        width, columns = _width(entry.text) + 2 * entry.indent, entry.columns
        if entry.kind not in ("table", "row"):
            longest = max(longest, width)
            continue
        if entry.is_header or len(columns) > 1 or (entry.kind == "row" and columns[0] in tabled):
            word = max(map(len, re.findall(r"[!-~]+", entry.text)), default=0) + 1
            width = min(width // len(columns), max(WIDEST_HEADER, word))
        for column in columns:
            needed[column] = max(needed[column], width)
    widths = [min(needed[k] + PADDING, WIDEST_COLUMN) for k in range(max(needed, default=0) + 1)]
    widths = [max(width, NARROWEST_COLUMN) for width in widths]
    lacking = max(min(longest, TEXT_WIDTH) - sum(widths), 0)
    return [width + math.ceil(lacking / len(widths)) for width in widths]


def _line_count(text: str, width: int) -> int:
    """A long line of English has so many narrow letters and spaces that it needs less."""
    lengths = (_width(x) * (0.9 if len(x) > 60 and x.isascii() else 1) for x in text.split("\n"))
    return sum(math.ceil(length / width) or 1 for length in lengths)


def _width(text: str) -> int:
    """That of its longest line, in digits."""
    return max(
        math.ceil(len(line) + 0.2 * sum(map(str.isupper, line)) + 1.1 * sum(map(is_wide, line)))
        for line in text.split("\n")
    )
