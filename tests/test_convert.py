"""A stored result becomes any format, with the corrections that were made in it."""

import io
import json
import re
from pathlib import Path

import docx
import pypdfium2
import pytest
from results import figure, line, pages, table, text, written
from test_word import pictures, scan

import inkread

BLOCKS = [
    text("Report", kind="heading", level=1),
    text("Tbe city li-", "brary opens", "on Monday.", y=300, doubtful="T"),
    text("图书馆本固", "举办活动。", y=800),
    table([["Item", "Cost"], ["Tea", "1.5O"], ["Ink", ""]], y=900, doubtful="O"),
]
STORED = written(pages(BLOCKS), "json")
AS_READ = pages(BLOCKS)[0].text
COST = 9  # the index of its line


def converted(content, format="json", **options):
    data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
    inkread.convert(data, file := io.BytesIO(), format, **options)
    return file.getvalue()


def edited(*edits):
    content = json.loads(STORED)
    for edit in edits:
        edit(content["pages"][0])
    return content


def swap(path, old, new):
    def edit(part):
        for key in path:
            part = part[key]
        assert old in part["text"]
        part["text"] = part["text"].replace(old, new)

    return edit


def result(*edits):
    """The corrected page. All copies of its text must agree."""
    (page,) = inkread.from_json(converted(edited(*edits))).pages
    for each in page.lines:
        assert each.text.split() == ["".join(c.text for c in word.chars) for word in each.words]
    for part in *page.blocks, *(cell for each in page.tables for cell in each.cells):
        own = "".join(each.text for each in part.lines)
        assert re.sub(r"[\s-]", "", own) == re.sub(r"[\s-]", "", part.text)
    return page


@pytest.mark.parametrize(
    ("paths", "old", "new"),
    [
        ([("lines", 1), ("lines", 1, "words", 0), ("blocks", 1)], "Tbe", "The"),
        ([("lines", 2), ("blocks", 1)], "opens", "will open its doors"),
        ([("lines", 3), ("blocks", 1)], "on Monday", "today"),
        ([("lines", 4), ("lines", 4, "words", 0), ("blocks", 2)], "固", "周"),
        ([("lines", COST), ("tables", 0, "cells", 3), ("blocks", 3)], "1.5O", "11.50"),
    ],
)
def test_a_correction_counts_wherever_it_is_made(paths, old, new):
    for some in *([path] for path in paths), paths:
        page = result(*(swap(path, old, new) for path in some))
        assert page.text == AS_READ.replace(old, new), some
        assert [each.confidence for each in page.lines if new in each.text] == [1]


def test_corrections_in_a_block_and_in_its_lines_add_up():
    page = result(swap(("lines", 1), "Tbe", "The"), swap(("blocks", 1), "Monday", "Friday"))
    assert page.blocks[1].text == "The city library opens on Friday."
    assert page.blocks[1].lines[0].text == "The city li-"


def test_an_empty_cell_can_be_filled():
    page = result(swap(("tables", 0, "cells", 5), "", "7.00"))
    assert (page.tables[0].rows[2], page.text[-8:]) == (["Ink", "7.00"], "Ink 7.00")
    assert page.lines[-1].polygon[0] == (300, 960)


def add(index):
    new = {"text": "Added", "polygon": line("Added", 100, 500).polygon}
    return lambda page: page["lines"].insert(index, new)


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (lambda page: page["lines"].pop(0), "Report\n", ""),
        (lambda page: page["lines"].pop(3), " on Monday.", ""),
        (lambda page: page["lines"].pop(8), "Tea ", ""),
        (lambda page: page["lines"].pop(), "\nInk", ""),
        (lambda page: page["lines"].append(page["lines"].pop(0)), "", ""),
        (lambda page: page["blocks"].pop(0), "Report\n", ""),
        (lambda page: page["blocks"].pop(), "\nItem Cost\nTea 1.5O\nInk", ""),
        (lambda page: page["tables"][0]["cells"].pop(2), "Tea ", ""),
        (swap(("lines", 0), "Report", ""), "Report\n", ""),
        (swap(("blocks", 0), "Report", ""), "Report\n", ""),
        (add(4), "Monday.", "Monday.\nAdded"),
        (add(99), "Ink", "Ink\nAdded"),
    ],
)
def test_lines_and_blocks_may_be_added_deleted_or_moved(edit, old, new):
    assert result(edit).text == AS_READ.replace(old, new)


def test_a_correction_reaches_the_searchable_pdf_and_clears_the_doubt():
    fixed = edited(swap(("tables", 0, "cells", 3), "1.5O", "1.50"))
    (page,) = pypdfium2.PdfDocument(converted(fixed, "pdf", source=scan()))
    assert "1.50" in page.get_textpage().get_text_range()
    counts = [
        inkread.convert(each, io.BytesIO(), "xlsx").doubts for each in (STORED, converted(fixed))
    ]
    assert counts == [2, 1]


def put(path, value):
    def edit(part):
        for key in path[:-1]:
            part = part[key]
        part[path[-1]] = value

    return edit


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no result"),
        (b"\xff\xfe{\x00", "not UTF-8"),
        (STORED[:-9], "JSON"),
        (STORED + b"x", "JSON"),
        (b"[1]", "JSON object"),
        (b'{"version": 2}', "update inkread"),
        (b'{"version": 1, "pages": []}', "no pages"),
        (b'{"version": 1, "pages": [{}]}', "page 1"),
        (edited(put(("width",), 0)), "0x1400 pixels"),
        (edited(put(("dpi",), "high")), "page 1"),
        (edited(put(("blocks", 0, "kind"), "title")), "no kind of block"),
        (edited(put(("blocks", 3, "table"), 4)), "page 1"),
        (edited(put(("lines", 0, "text"), "a\0")), "U.0000"),
        (edited(put(("lines", 0, "polygon", 0), [float("nan"), 0])), "polygon"),
        (edited(put(("tables", 0, "cells", 0, "row"), 10**9)), "cannot have"),
        (edited(put(("tables", 0, "cells", 0, "column_span"), 2)), "overlaps"),
        (edited(lambda p: p["lines"].pop(0), swap(("blocks", 1), "Tbe", "The")), "line's own"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_gets_one_line(content, cause):
    with pytest.raises(inkread.InputError, match=cause) as error:
        converted(content, "docx")
    assert "\n" not in str(error.value)


def test_several_results_make_one_document():
    content = json.loads(STORED)
    both = [content | {"source": name} for name in ("a.png", "b.png")]
    for stored in both, "\n".join(json.dumps(each, indent=2) for each in both).encode():
        assert re.findall("^# (.*)", converted(stored, "markdown").decode(), re.M) == [
            *("a.png", "Report", "b.png", "Report")
        ]
    with pytest.raises(inkread.InputError, match="only one"):
        converted(both, "docx", source=scan())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scan().save("scan.png")
    document = inkread.Document("scan.png", tuple(pages([*BLOCKS, figure()])))
    inkread.write(document, "out/result.json")
    return tmp_path


def test_only_a_result_in_a_file_can_name_its_source(folder):
    stored = Path("out/result.json")
    assert inkread.convert(stored, io.BytesIO(), "docx").missing_pictures == 0
    assert inkread.convert(stored.read_bytes(), io.BytesIO(), "docx").missing_pictures == 1
    with pytest.raises(inkread.OutputError, match=r"scan\.png.*source"):
        converted(stored.read_bytes(), "pdf")


def test_the_inputs_are_spared_and_a_wrong_source_is_refused(folder):
    for output in "out/result.json", "scan.png":
        with pytest.raises(inkread.OutputError, match="is the input"):
            inkread.convert("out/result.json", output, overwrite=True)
    scan().crop((0, 0, 500, 100)).save("other.png")
    for output, source in ("a.pdf", "other.png"), ("a.docx", "other.png"), ("a.txt", "gone.png"):
        with pytest.raises(inkread.InputError, match=source):
            inkread.convert("out/result.json", output, source=source)
        assert not Path(output).exists()


def test_the_command(cli_here, folder):
    Path("scan.png").rename("moved.png")
    done = cli_here("convert", "out/result.json", "-o", "a.docx")
    doubts, placeholders = done.err.splitlines()
    assert (done.returncode, "2 words or cells" in doubts, "--source" in placeholders) == (0, 1, 1)
    done = cli_here(
        "convert", "out/result.json", "-o", "a.docx", "--source=moved.png", "--no-highlight"
    )
    assert (done.err, len(pictures(docx.Document("a.docx")))) == ("", 1)
    assert cli_here("convert", "-", stdin=STORED).out == AS_READ + "\n"
    done = cli_here("convert", "moved.png", "-o", "a.md")
    assert (done.returncode, done.err.count("\n"), "inkread read" in done.err) == (1, 1, True)
