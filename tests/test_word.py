"""Word files, opened with python-docx as a user's program would."""

import io
import random
import re
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pdfs
import pikepdf
import pytest
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from drawing import encoded
from PIL import Image
from results import HEIGHT, WIDTH, figure, head, pages, row, table, text, written
from test_joining import HEADER, RENT, REST, START
from test_writers import HOSTILE

import inkread
from inkread import Page
from inkread.joining.passages import MOST_PARTS


def opened(pages, **options):
    return docx.Document(io.BytesIO(written(pages, "docx", **options)))


def scan():
    """Its figure is red on the left and blue on the right."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    image.paste("red", (100, 400, 300, 700))
    image.paste("blue", (300, 400, 500, 700))
    return image


def pictures(document):
    keys = document.element.xpath("//a:blip/@r:embed")
    return [Image.open(io.BytesIO(document.part.related_parts[key].blob)) for key in keys]


def markers(document):
    """The marker that Word shows before each paragraph of a list, and its level."""
    numbering, counts, found = document.part.numbering_part.element, {}, []
    for paragraph in document.element.xpath("//w:numPr"):
        key, level = paragraph.numId.val, paragraph.ilvl.val
        (own,) = numbering.xpath(f"w:num[@w:numId={key}]")
        start = int(own.xpath(".//w:startOverride/@w:val")[0])
        counts[key] = counts.get(key, start - 1) + 1
        path = f"w:abstractNum[@w:abstractNumId={own.abstractNumId.val}]/w:lvl[@w:ilvl={level}]"
        series, pattern = numbering.xpath(f"{path}/*[self::w:numFmt or self::w:lvlText]/@w:val")
        found.append((level, series, pattern.replace(f"%{level + 1}", str(counts[key]))))
    return found


def test_blocks_get_real_styles():
    code = replace(text("if x:", "pass", kind="code"), text="if x:\n    pass")
    blocks = [
        text("年度报告", kind="heading", level=1, size=40, x=420),
        text("Stores", kind="heading", level=2, size=28),
        text(*START, *REST, full=3, indent=40),
        text("Table 1: H₂O and 10³", kind="caption"),
        code,
        row(["Name:", "Ann"]),
        text("Index........7"),
        text("1 A note.", kind="footnote"),
    ]
    document = opened(pages(blocks))
    title, section, body, *_ = found = document.paragraphs
    assert [each.style.name for each in found] == [
        *("Heading 1", "Heading 2", "Normal", "Caption", "Code", "Normal", "Normal"),
        "footnote text",
    ]
    wanted = [block.text for block in blocks]
    assert [each.text for each in found] == [*wanted[:5], "Name:\tAnn", "Index\t7", wanted[7]]
    assert title.style.font.size > section.style.font.size > body.style.font.size
    assert (title.style.font.bold, title.alignment) == (True, WD_ALIGN_PARAGRAPH.CENTER)
    assert body.paragraph_format.first_line_indent > 0
    assert document.styles.element.xpath("w:docDefaults//@w:eastAsia") == ["SimSun", "zh-CN"]


def test_lists_show_the_printed_markers():
    items = "1. a", "(i) b", "(ii) c", "2. d", "• e", "7. f", "一、丙", "② g", "□ h", "1.5 kg"
    nested = {"(i) b", "(ii) c", "• e"}
    document = opened(pages([text(t, kind="item", level=1 + (t in nested)) for t in items]))
    assert [each.text for each in document.paragraphs] == [*"abcdef丙g", "□ h", "1.5 kg"]
    assert markers(document) == [
        *((0, "decimal", "1."), (1, "lowerRoman", "(1)"), (1, "lowerRoman", "(2)")),
        *((0, "decimal", "2."), (1, "bullet", "•"), (0, "decimal", "7.")),
        *((0, "chineseCounting", "1、"), (0, "decimalEnclosedCircle", "2")),
    ]


def test_tables_have_merged_cells_and_a_header():
    rows = [["Item", "Amount", None], [None, "Net", "Tax"], ["Tea", "1.00", ""]]
    merged = table(rows, header_rows=2, merged={(0, 0): (2, 1), (0, 1): (1, 2)})
    first, second = opened(pages([merged, table([["a"]], y=600)])).tables
    assert [[cell.text for cell in each.cells] for each in first.rows] == [
        ["Item", "Amount", "Amount"],
        ["Item", "Net", "Tax"],
        ["Tea", "1.00", ""],
    ]
    assert [bool(each._tr.xpath("w:trPr/w:tblHeader")) for each in first.rows] == [1, 1, 0]
    assert (first.style.name, second.cell(0, 0).text) == ("Table Grid", "a")


def test_a_table_past_words_limit_is_divided():
    wide = table([[str(k) for k in range(70)]])
    texts = [[cell.text for cell in each.rows[0].cells] for each in opened(pages([wide])).tables]
    assert texts == [wide.table.rows[0][:63], wide.table.rows[0][63:]]


def test_running_heads_become_headers_and_footers():
    document = opened(
        pages(*([head("Minutes"), text(f"Text {k}."), head(str(k), 1350, 490)] for k in (1, 2)))
    )
    assert [each.text for each in document.paragraphs] == ["Text 1.", "Text 2."]
    assert [
        (each.header.paragraphs[0].text, each.footer.paragraphs[0].text)
        for each in document.sections
    ] == [("Minutes", "1"), ("Minutes", "2")]


def test_full_pages_flow_on_without_a_break():
    full = [head("Minutes"), text("Top."), text("Bottom.", y=1250)]
    assert len(opened(pages(full, full, full)).sections) == 1


def test_a_long_table_is_one_and_its_running_heads_are_kept():
    count = 2 * MOST_PARTS + 1
    ledger = table([HEADER, RENT], header_rows=1)
    each = ([head(f"Shop {chr(65 + k)}"), ledger, head(f"p. {k}", 1350)] for k in range(count))
    document = opened(pages(*each))
    (section,), (whole,) = document.sections, document.tables
    assert (len(whole.rows), section.footer.paragraphs[0].text) == (count + 1, "p. 0 – p. 16")
    shown = [each.text for each in (*section.header.paragraphs, *document.paragraphs)]
    assert shown == [f"Shop {chr(65 + k)}" for k in range(count)]


@pytest.mark.parametrize(
    ("width", "height", "angle", "dpi", "inches"),
    [
        (1700, 2200, 0, 200, (8.5, 11)),
        (1700, 2200, 90, 200, (11, 8.5)),
        (500, 300, 0, None, (8.27, 11.69)),
        (1000, 90_000, 0, 300, (8.27, 11.69)),
    ],
)
def test_the_page_has_its_size(width, height, angle, dpi, inches):
    (section,) = opened([Page(width, height, angle, (text("Hello"),), dpi=dpi)]).sections
    assert (section.page_width.inches, section.page_height.inches) == pytest.approx(inches, 0.01)


def test_a_figure_is_a_picture_with_its_text():
    blocks = [text("Above."), figure((100, 400, 500, 700), 'Sales "<&>"'), text("Below.", y=800)]
    document = opened(pages(blocks), source=scan())
    assert [each.text for each in document.paragraphs] == ["Above.", "", "Below."]
    assert document.element.xpath("//wp:docPr/@descr") == ['Sales "<&>"']
    ((shape,), (picture,)) = document.inline_shapes, pictures(document)
    assert shape.width / document.sections[0].page_width == pytest.approx(0.4, abs=0.01)
    assert [picture.getpixel((x, 100)) for x in (50, 350)] == [(255, 0, 0), (0, 0, 255)]
    assert opened(pages(blocks)).paragraphs[1].text.endswith('700]\nSales "<&>"')


def test_pictures_come_upright_from_the_right_page_at_any_resolution():
    turned = Page(HEIGHT, WIDTH, 90, (figure((700, 100, 1000, 500)),), 2)
    sheets = scan().rotate(180), scan().rotate(-90, expand=True).reduce(2)
    tiff = encoded(sheets[0], "TIFF", save_all=True, append_images=sheets[1:])
    locked = pdfs.saved(pdfs.scan(*sheets), encryption=pikepdf.Encryption(user="a", owner="b"))
    for source in io.BytesIO(tiff), locked:
        (picture,) = pictures(opened([turned], source=source, password="a"))
        greys = [picture.convert("L").getpixel((x, 50)) for x in (20, picture.width - 20)]
        assert (greys, picture.size) == ([76, 29], (204, 154))  # red and blue


def test_a_page_that_is_only_a_picture_stays_and_a_blank_one_does_not():
    noise = np.random.default_rng(0).integers(240, 256, (HEIGHT, WIDTH, 3), np.uint8)
    assert [len(pictures(opened(pages([]), source=each))) for each in (scan(), noise)] == [1, 0]


def test_another_source_is_refused_unless_it_was_only_guessed(tmp_path):
    Image.new("RGB", (300, 100)).save(other := tmp_path / "other.png")
    with pytest.raises(inkread.InputError, match=r"other\.png: page 1 has 300x100"):
        written(pages([figure()]), "docx", source=other)
    for name in other, tmp_path / "gone.png":
        document = opened(inkread.Document(str(name), tuple(pages([figure()]))))
        assert document.paragraphs[0].text.startswith("[Figure on page 1")


def test_doubt_is_highlighted():
    blocks = [text("a quick 狐狸 fox", doubtful="q狸"), table([["12", "37"]], doubtful="7", y=600)]
    for highlight, wanted in (True, ["quick", "狸", "37"]), (False, []):
        document = opened(pages(blocks), highlight=highlight)
        paragraphs = document.paragraphs[0], *document.tables[0].cell(0, 1).paragraphs
        runs = [run for each in paragraphs for run in each.runs]
        assert [r.text for r in runs if r.font.highlight_color == WD_COLOR_INDEX.YELLOW] == wanted


def test_text_stays_text():
    rng = random.Random(0)
    texts = [*HOSTILE, '{ INCLUDETEXT "a" }', "</w:t></w:r>", "http://a.b", "{0} {key}"]
    texts += ["".join(rng.choices("a<>&\"'/%{}", k=6)) for _ in range(30)]
    blocks = [each for t in texts for each in (text(t), table([[t]]), figure((1, 1, 9, 9), t))]
    data = written(pages([head(texts[0]), *blocks, text("a\x00\x0bb")]), "docx", source=scan())
    document = docx.Document(io.BytesIO(data))
    assert [each.text for each in document.paragraphs if each.text] == [*texts, "a��b"]
    assert [each.cell(0, 0).text for each in document.tables] == texts
    assert document.element.xpath("//wp:docPr/@descr") == texts
    package = zipfile.ZipFile(io.BytesIO(data))
    everything = b"".join(map(package.read, package.namelist()))
    assert not re.search(rb"<w:(fld|instr|hyperlink|txbx)|TargetMode", everything)


def test_an_edited_file_is_not_replaced(tmp_path):
    path, some = tmp_path / "a.docx", pages([text("Hello")])
    inkread.write(some, path)
    inkread.write(some, path)
    (document := docx.Document(path)).add_paragraph("My work")
    document.save(path)
    for format in "docx", "text":
        with pytest.raises(inkread.OutputError, match="overwrite=True"):
            inkread.write(some, path, format)
    inkread.write(some, path, overwrite=True)
    assert len(docx.Document(path).paragraphs) == 1
