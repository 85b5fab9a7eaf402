"""CSV and XLSX hold everything that is on the page, each value in its column."""

import csv
import io
from itertools import pairwise

import openpyxl
import pdfs
import pytest
import results
from drawing import placed
from PIL import Image, ImageDraw
from test_writers import block, document, line, table, written

from inkread import Block, Cell, Document, Page, Table
from inkread.outputs import xlsx
from inkread.outputs.result import Result

HEADER = ["Date", "Item", "Debit", "Credit"]
RENT, SALARY = ["3 May", "Rent", "1,200.00", ""], ["4 May", "Salary", "", "3,000.00"]
WATER, REFUND = ["6 May", "Water", "31.00", ""], ["9 May", "Refund", "", "400.00"]
BONUS, EMPTY = ["10 May", "Bonus", "", "900.00"], [""] * 4
LEDGER = [HEADER, RENT, SALARY, WATER]


def csv_rows(document):
    return list(csv.reader(io.StringIO(written(document, "csv").decode("utf-8-sig"))))


def workbook(*results):
    xlsx.write(results, file := io.BytesIO())
    return openpyxl.load_workbook(file)


def values(sheet):
    return [["" if value is None else value for value in row] for row in sheet.values]


def scan(rows, rule=2, double=0):
    """`double` is the distance of a second frame, and of a second rule under the first row."""
    xs = [60 + 170 * k for k in range(len(rows[0]) + 1)]
    ys = [60 + 46 * k for k in range(len(rows) + 1)]
    texts = [
        (x + 16, y + 24, 22, text)
        for y, row in zip(ys, rows, strict=False)
        for x, text in zip(xs, row, strict=False)
    ]
    image = placed((xs[-1] + 60, ys[-1] + 60), texts)
    pen = ImageDraw.Draw(image)
    for x in xs:
        pen.line((x, ys[0] - double, x, ys[-1] + double), "black", rule)
    for y in [*ys, ys[1] + double / 2]:
        pen.line((xs[0] - double, y, xs[-1] + double, y), "black", rule)
    frame = xs[0] - double, ys[0] - double, xs[-1] + double, ys[-1] + double
    pen.rectangle(frame, outline="black", width=rule)
    return image


def typed(*pages, ruled=True):
    pdf = pdfs.blank(*[(595, 842)] * len(pages))
    for page, rows in zip(pdf.pages, pages, strict=True):
        edges = range(50, 51 + 120 * len(rows[0]), 120)
        for index, row in enumerate(rows):
            y = 760 - 22 * index
            for (left, right), text in zip(pairwise(edges), row, strict=True):
                pdfs.type_on(pdf, page, [text], left + 5, y + 7, 10)
                if ruled:
                    pdfs.draw(pdf, page, f"0.5 w {left} {y} {right - left} 22 re S")
    return pdfs.saved(pdf)


TABLES = {
    "an empty row": [HEADER, RENT, EMPTY, SALARY],
    "empty first and last rows": [EMPTY, HEADER, RENT, SALARY, EMPTY, EMPTY],
    "many empty rows": [HEADER, RENT, *[EMPTY] * 18],
    "an empty column": [SALARY, REFUND, BONUS],
    "empty outer columns": [["", *row[:2], ""] for row in LEDGER],
    "one row": [REFUND],
}


@pytest.mark.parametrize("rows", TABLES.values(), ids=TABLES)
def test_empty_rows_and_columns_are_kept(reader, rows):
    tilted = scan(rows).rotate(1.5, Image.Resampling.BICUBIC, True, fillcolor="white")
    for source in scan(rows), tilted, typed(rows):
        assert csv_rows(reader.read(source)) == rows


@pytest.mark.parametrize("style", [{"rule": 9}, {"double": 7}, {"double": 14}])
def test_thick_and_double_rules_make_no_rows_or_columns(reader, style):
    assert csv_rows(reader.read(scan(LEDGER, **style))) == LEDGER


@pytest.mark.parametrize("rows", [[EMPTY] * 4, [["Home", "News", "Shop", "Help"]]])
def test_an_empty_grid_or_a_menu_is_no_table(reader, notice, rows):
    image = Image.new("RGB", (800, 640), "white")
    image.paste(notice)
    image.paste(scan(rows), (0, 320))
    assert reader.read(image).pages[0].tables == ()


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("rest", [[[SALARY, REFUND, BONUS]] * 2, [[REFUND]], [[WATER]]])
def test_credits_stay_under_credit_on_later_pages(reader, rest, ruled):
    rows = [*LEDGER, *(row for page in rest for row in page)]
    assert csv_rows(reader.read(typed(LEDGER, *rest, ruled=ruled))) == rows


def test_another_table_on_the_next_page_keeps_its_own_columns(reader):
    other = [["Name", "Town"], ["Ann", "York"], ["Bob", "Bath"]]
    assert csv_rows(reader.read(typed(LEDGER, other))) == [*LEDGER, [], *other]


def test_text_and_tables_stand_in_reading_order():
    total = Block("row", "Total due", (line("Total"), line("due")))
    first = block("Shop", "heading", 1), block("=Note"), table([["a", "b"], ["", ""]]), total
    pages = Page(100, 50, 0, first), Page(100, 50, 0, (table([["c"]]), table([["d"]])), 2)
    rows = [
        ["Shop"],
        ["'=Note"],
        [],
        ["a", "b"],
        ["", ""],
        [],
        ["Total", "due"],
        [],
        ["c"],
        [],
        ["d"],
    ]
    assert csv_rows(Document(None, pages)) == rows
    (sheet,) = workbook(Result(None, pages))
    assert values(sheet) == [[text.lstrip("'") for text in (*row, "", "")[:2]] for row in rows]
    assert (sheet["A2"].data_type, sheet["A1"].font.bold) == ("s", True)
    assert sheet["B5"].border.left.style == "thin"


def test_a_paragraph_is_shown_whole_without_widening_the_table_much():
    (sheet,) = workbook(Result(None, document(block("word " * 70), table([HEADER])).pages))
    assert [str(each) for each in sheet.merged_cells.ranges] == ["A1:D1"]
    assert sheet.row_dimensions[1].height >= 4 * 15
    assert sheet.column_dimensions["A"].width < 30


@pytest.mark.parametrize("text", ["ab" * 40_000, "𠀀a" * 12_000, "<r>" * 12_000], ids=len)
def test_a_long_cell_goes_on_below(text):
    (sheet,) = workbook(Result(None, document(table([["x", text], ["y", "z"]]), block(text)).pages))
    rows = values(sheet)
    end = rows.index(["y", "z"])
    assert "".join(row[1] for row in rows[:end]) == text == "".join(r[0] for r in rows[end + 1 :])
    assert max(len(each.encode("utf-16-le")) for row in rows for each in row) <= 2 * 32_767


def test_cells_past_the_limits_of_a_sheet_go_on_in_further_sheets():
    rows, columns = 1_048_576, 16_384
    far = Cell(0, columns - 1, 1, 3, "edge", ()), Cell(1, columns, 1, 1, "right", ())
    wide = table([["first"]], *far, Cell(rows - 1, 0, 1, 1, "last", ()))
    book = workbook(Result("a.pdf", document(wide, block("after")).pages))
    assert book.sheetnames == ["a", "a (2)", "a (3)"]
    found = book["a"]["XFD1"], book["a"][f"A{rows}"], book["a (2)"]["A2"], book["a (3)"]["A2"]
    assert [cell.value for cell in found] == ["edge", "last", "right", "after"]


def test_any_input_gets_a_sheet_name_of_its_own():
    names = ["a.png", "b/A.pdf", "a (2).png", "History.png", "'[x]:*?'.png", " .png", None, "\n"]
    names += ["n" * 40 + ".png"] * 2 + ["𠀀" * 20 + ".png"]
    pages = document(block("text")).pages * 2
    book = workbook(*(Result(name, pages, titled=True) for name in names))
    assert book.sheetnames == [
        *("a", "A (2)", "a (2) (2)", "History (2)", "--x-----", "Sheet", "Sheet (2)", "-n"),
        *("n" * 31, "n" * 27 + " (2)", "𠀀" * 15),
    ]
    assert all(values(sheet)[-2:] == [["text"]] * 2 for sheet in book)


def test_markdown_keeps_debit_and_credit_apart_under_a_merged_cell():
    rows = [RENT, SALARY]
    text = written(document(table(rows, Cell(2, 0, 1, 4, "End", ()))), "markdown").decode()
    assert "<tr><td>4 May</td><td>Salary</td><td></td><td>3,000.00</td></tr>" in text


AMOUNTS = {
    "1,234.50": (1234.5, "#,##0.00"),
    "(300)": (-300, '0;"("0")"'),
    "12%": (0.12, "0%"),
    "-45.10%": (-0.451, "0.00%"),
    "¥88": (88, '"¥"0'),
    "−5": (-5, '0;"−"0'),
    "$(1,200)": (-1200, '"$"#,##0;"$("#,##0")"'),
    "+3.5": (3.5, '"+"0.0;-0.0'),
    "12345678901.20": (12345678901.2, "0.00"),
    "3.726496": (3.726496, "0.000000"),
}
NO_AMOUNTS = "007", "(010)", "13800138000", "(5", "1,23", "-0.0", "1,234,567,890,123,456", "1-2"


def test_amounts_are_numbers_shown_as_printed():
    rows = [["x", text] for text in (*AMOUNTS, *NO_AMOUNTS)]
    (sheet,) = workbook(Result(None, document(table(rows)).pages))
    found = [(cell.value, cell.number_format) for cell in sheet["B"]]
    assert found == [*AMOUNTS.values(), *((text, "@") for text in NO_AMOUNTS)]


def test_a_header_is_marked_and_ids_stay_text():
    rows = [["Invoice No.", "邮编", "No. of items", "(4)"], ["1042", "100080", "12", "(4)"]]
    (sheet,) = workbook(Result(None, results.pages([results.table(rows, header_rows=1)])))
    assert values(sheet) == [rows[0], ["1042", "100080", 12, -4]]
    assert [sheet[place].font.bold for place in ("A1", "A2")] == [True, False]
    assert sheet.freeze_panes == "A2"


def test_labels_keep_their_indent():
    labels = {"Assets held at the year's end": 100, "Cash": 120, "In hand": 140, "Total": 100}
    cells = (
        Cell(row, 0, 1, 1, text, (results.line(text, x, 200 + 30 * row),))
        for row, (text, x) in enumerate(labels.items())
    )
    (sheet,) = workbook(Result(None, results.pages([Block.of(Table(tuple(cells)))])))
    assert [cell.alignment.indent for cell in sheet["A"]] == [0, 1, 2, 0]


def test_a_table_with_a_caption_has_a_sheet_named_from_it():
    def caption(text):
        return block(text, "caption")

    first = block("Intro"), caption("Table 1: Costs"), table([["a"]]), block("Text")
    second = block("资产负债表", "heading", 1), block("单位：元"), table([["b"]])
    third = caption("Figure 1"), table([["c"]]), block("More"), table([["d"]]), caption("表 3")
    pages = document(*first, *second, *third).pages
    book = workbook(Result("a.pdf", pages))
    assert book.sheetnames == ["Table 1 Costs", "资产负债表", "表 3"]
    assert [sheet["A1"].value for sheet in book] == ["Intro", "资产负债表", "d"]
    assert workbook(Result("a.pdf", pages, titled=True)).sheetnames == ["a"]


@pytest.mark.parametrize("highlight", [True, False])
def test_doubtful_cells_and_words_are_marked(highlight):
    blocks = results.table([["12", "37"]], doubtful="7"), results.text("a qat", doubtful="q")
    xlsx.write(
        [result := Result(None, results.pages(blocks), highlight=highlight)], file := io.BytesIO()
    )
    (sheet,) = openpyxl.load_workbook(file, rich_text=True)
    assert [(cell.value, bool(cell.fill.fill_type)) for cell in sheet[1]] == [
        (12, 0),
        (37, highlight),
    ]
    assert (str(sheet["A3"].value), isinstance(sheet["A3"].value, str)) == ("a qat", not highlight)
    assert result.report.doubts == 2 * highlight
