import csv
import dataclasses
import html
import io
import json
import os
import random
import re
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import openpyxl
import pytest
from drawing import NOTICE
from markdown_it import MarkdownIt
from PIL import Image

import inkread
from inkread import Block, Cell, Char, Document, Line, Page, Table, Word
from inkread.core.characters import UNREAD
from inkread.outputs.formats import Format

HOSTILE = [
    "<script>alert(1)</script>",
    "a & b &amp; ]]> \"c\" 'd'",
    "*not* _emphasis_ `code` ~~struck~~ a|b \\",
    "[link](http://a.b) ![x][y] <a@b.c> <http://a.b>",
    "# no heading #",
    "1. no list",
    "- no list",
    "> no quote",
    "---",
    "===",
    "```",
    "[note]: x",
    "<r>rich</r>",
]
NAME = 'a"<&>;\x01\n\udce9.png'
SCHEMA = json.loads(files("inkread").joinpath("result.schema.json").read_text("utf-8"))


def line(text):
    box = (1.0, 2.0), (90.5, 2.0), (90.5, 20.0), (1.0, 20.0)
    words = (Word(w, 0.9, box, tuple(Char(c, 0.9, box) for c in w)) for w in text.split())
    return Line(text, 0.9, box, tuple(words))


def block(text, kind="paragraph", level=0):
    return Block(kind, text, (line(text),), level)


def table(rows, *more):
    cells = [
        Cell(r, c, 1, 1, text, (line(text),) if text else ())
        for r, row in enumerate(rows)
        for c, text in enumerate(row)
    ]
    cells += more
    lines = tuple(each for cell in cells for each in cell.lines)
    return Block("table", "", lines, table=Table(tuple(cells)))


def document(*blocks):
    return Document(NAME, (Page(100, 50, 0, blocks, 3, 300.0),))


def written(document, format):
    file = io.BytesIO()
    inkread.write(document, file, format)
    return file.getvalue()


def markdown_texts(text):
    """Fails if anything is markup rather than text."""
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(text)
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} == {"text"}
    return ["".join(child.content for child in children) for children in inlines]


RICH = document(
    block("标题", "heading", 2),
    *map(block, HOSTILE),
    table([["a", ""]], Cell(1, 0, 1, 2, "two\nlines", (line("two"), line("lines")))),
)


def test_json_loads_back_and_fits_its_schema(reader, notice):
    for each in RICH, reader.read(notice), Document(None, ()):
        data = written(each, "json")
        jsonschema.validate(json.loads(data), SCHEMA)
        assert (inkread.from_json(data), data.count(b"\n")) == (each, 1)


def test_json_from_before_blocks_had_kinds_loads_whole():
    box = [[1, 2], [9, 2], [9, 8], [1, 8]]

    def placed(text, **parts):
        return {"text": text, "confidence": 0.5, "polygon": box, **parts}

    lines = [placed(text, words=[placed(text, chars=[placed(text)])]) for text in "ab"]
    page = {"width": 10, "height": 9, "angle": 90, "lines": lines, "blocks": [{"lines": [0, 1]}]}
    stored = {"version": 1, "source": "a.tif", "pages": [page, page]}
    jsonschema.validate(stored, SCHEMA)
    loaded = inkread.from_json(json.dumps(stored))
    assert (loaded.text, [each.number for each in loaded.pages]) == ("a b\n\na b", [1, 2])
    assert loaded.pages[0].lines[1].chars == (Char("b", 0.5, tuple(map(tuple, box))),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "JSON"), ("[]", "not inkread's"), ("{}\n{}", "several"), ('{"version":2}', "version 2")],
)
def test_other_json_is_refused(text, cause):
    with pytest.raises(inkread.InputError, match=cause):
        inkread.from_json(text)


def test_markdown():
    items = block("• one", "item"), block("●二", "item"), block("3.three", "item")
    merged = table([["名称", "金额"], ["纸", ""]], Cell(2, 0, 1, 2, "a\n\n</td>", ()))
    rest = block("Index......7"), table([["名称", "金额"], ["a\nb", ""]]), merged
    text = written(document(block("Title", "heading", 2), *items, *rest), "markdown")
    assert text.decode().split("\n\n") == [
        "## Title",
        "- one\n- 二\n3. three",
        "Index … 7",
        "| 名称 | 金额 |\n| --- | --- |\n| a<br>b |  |",
        "<table>\n<tr><td>名称</td><td>金额</td></tr>\n<tr><td>纸</td><td></td></tr>\n"
        '<tr><td colspan="2">a<br><br>&lt;/td&gt;</td></tr>\n</table>\n',
    ]


def test_lists_nest_in_markdown():
    levels = {"1. a": 1, "3) b": 2, "(i) c": 3, "• d": 2, "2. e": 1}
    text = written(document(*(block(t, "item", n) for t, n in levels.items())), "markdown").decode()
    depths = [token.level // 2 for token in MarkdownIt().parse(text) if token.type == "inline"]
    assert (depths, markdown_texts(text)) == ([*levels.values()], ["a", "b", "(i) c", "d", "e"])


@pytest.mark.parametrize("text", [*HOSTILE, "a --> b --!> <!--", "````\n  x\n\n~~~", "]\\](x)"])
def test_text_cannot_end_a_comment_a_fence_or_an_image(text):
    parts = block(text, "running_head"), block(text, "code"), block(text, "figure")
    comment, fence, _, inline, _ = MarkdownIt().parse(
        written(document(*parts), "markdown").decode()
    )
    flat = " ".join(text.splitlines())
    assert html.unescape(re.fullmatch("<!-- ([^<>]*) -->\n", comment.content)[1]) == flat
    assert fence.content == text + "\n"
    (image,) = inline.children
    assert "".join(child.content for child in image.children) == flat
    assert re.fullmatch(r"!\[[^\]]*\]\(#page=3&box=1,2,91,20\)", inline.content)


@pytest.mark.parametrize("format", Format)
def test_blocks_without_lines_are_written(format):
    figure = Block("figure", "", (), polygon=line("").polygon)
    for blocks in [figure], [figure, table([["", ""]]), block("a", "formula")]:
        page, file = Page(100, 50, 0, tuple(blocks)), io.BytesIO()
        inkread.write([page], file, format, source=Image.new("RGB", (100, 50)))
        assert file.getvalue() or format == "text"


def test_text_stays_text_in_markdown():
    rng = random.Random(0)
    noise = ["".join(rng.choices("ab1 .*_`~[]()<>&;#-+=|\\!:$", k=8)).strip() for _ in range(1500)]
    for text in filter(None, HOSTILE + noise):
        parts = block(text), block(text, "heading", 1), block(f"• {text}", "item"), table([[text]])
        assert markdown_texts(written(document(*parts), "markdown").decode()) == [text] * 4


def test_csv_opens_in_excel_without_formulas():
    rows = [["名称", 'a,"b"'], ["=SUM(A1)", "-12.50"], ["@x", "+86 10 5550"], ["-1+1", "-"]]
    data = written(document(table(rows), table([["second"]])), "csv")
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        rows[0],
        ["'=SUM(A1)", "-12.50"],
        ["'@x", "'+86 10 5550"],
        ["'-1+1", "-"],
        [],
        ["second"],
    ]


@pytest.mark.parametrize("format", ["text", "json", "markdown", "csv", "xlsx", "hocr", "alto"])
def test_unread_runs_and_raised_or_lowered_text_pass_through(format):
    texts = [UNREAD, f"a{UNREAD}b", "10³", "-2⁵", "H₂O"]
    cells = dataclasses.replace(table([texts]), text=" ".join(texts))
    data = written(document(*map(block, texts), cells), format)
    if format == "xlsx":
        (sheet,) = openpyxl.load_workbook(io.BytesIO(data))
        data = " ".join(value for row in sheet.values for value in row if value).encode()
    assert all(data.count(text.encode()) >= 2 for text in texts)


def test_xlsx_keeps_what_was_printed():
    texts = [
        "=1+1",
        "{=A1}",
        "007",
        "110101199003077777",
        "13800138000",
        "1E5",
        "3/4",
        "１２",
        *HOSTILE,
    ]
    merged = Cell(len(texts) + 3, 0, 2, 1, "合计", ())
    rows = [[text] for text in (*texts, "12", "-3.50", "1,250.00")]
    (sheet,) = openpyxl.load_workbook(io.BytesIO(written(document(table(rows, merged)), "xlsx")))
    cells = [cell for (cell,) in sheet.rows]
    assert [(cell.value, cell.data_type) for cell in cells[: len(texts)]] == [
        (t, "s") for t in texts
    ]
    numbers = [(cell.value, cell.number_format) for cell in cells[len(texts) : -2]]
    assert numbers == [(12, "0"), (-3.5, "0.00"), (1250, "#,##0.00")]
    assert (len(sheet.merged_cells.ranges), cells[-2].value) == (1, "合计")


def test_hocr():
    root = ElementTree.fromstring(written(RICH, "hocr"))
    (page,) = root.findall(".//*[@class='ocr_page']")
    assert page.get("title").split("; ")[1:] == ["bbox 0 0 100 50", "ppageno 2", "scan_res 300 300"]
    lines = page.findall(".//*[@class='ocr_line']")
    assert [" ".join(word.text for word in each) for each in lines] == [
        each.text for each in RICH.pages[0].lines
    ]
    assert lines[0][0].get("title") == "bbox 1 2 91 20; x_wconf 90"
    ids = [each.get("id") for each in root.findall(".//*[@id]")]
    assert len(ids) == len(set(ids))


def test_hocr_has_no_windows_paths(monkeypatch):
    written(RICH, "hocr")  # imports the writer, for which the separator must be the real one
    with monkeypatch.context() as windows:
        windows.setattr(os, "sep", "\\")
        data = written(Document("scans\\a.png", RICH.pages), "hocr")
    assert b"image &quot;scans/a.png&quot;" in data


def test_alto():
    root = ElementTree.fromstring(written(RICH, "alto"))
    assert root.tag == "{http://www.loc.gov/standards/alto/ns-v4#}alto"
    lines = [each.findall("{*}String") for each in root.findall(".//{*}TextLine")]
    texts = [" ".join(word.get("CONTENT") for word in words) for words in lines]
    assert texts == [each.text for each in RICH.pages[0].lines]
    assert [lines[0][0].get(key) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT")] == [
        "1",
        "2",
        "90",
        "18",
    ]
    assert len(root.findall(".//{*}ComposedBlock[@TYPE='table']/{*}TextBlock")) == 2


def test_write_takes_the_format_from_the_path_and_spares_the_input(reader, notice, tmp_path):
    notice.save(source := tmp_path / "a.png")
    read = reader.read(source)
    inkread.write(read, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text("utf-8").splitlines() == NOTICE
    for output, cause in (source, "overwritten"), (tmp_path / "a.wav", "give a format"):
        with pytest.raises(inkread.OutputError, match=cause):
            inkread.write(read, output)
    with pytest.raises(inkread.OutputError, match="source"):
        inkread.write(reader.read(notice), tmp_path / "a.pdf")
