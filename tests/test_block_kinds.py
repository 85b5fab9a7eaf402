"""What the layout says of a block: its kind, its level and its outline."""

import random

import numpy as np
import pdfs
import pytest
from drawing import NOTICE, bounds, font, placed
from PIL import ImageDraw

from inkread.layout.arranging import windows
from inkread.layout.arranging.clustering import clusters, runs
from inkread.layout.network.predictor import LayoutPredictor

PROSE = [
    "The harbour board met on Monday to review the works that were",
    "carried out during the winter. The new quay is finished, and the",
    "dredging of the outer channel will begin as soon as the weather",
    "allows. Traffic rose in every month but February.",
]


def prose(top):
    return [(90, top + 30 * row, 21, line) for row, line in enumerate(PROSE)]


@pytest.fixture(scope="module")
def report(reader):
    rows = [["Berth", "Ships", "Tonnes"], ["North", "112", "48,200"], ["South", "87", "31,950"]]
    texts = [
        (90, 40, 16, "Harbour Board Annual Report"),
        (90, 130, 40, "Works and Traffic"),
        (90, 215, 27, "1. The winter"),
        *prose(265),
        (200, 690, 18, "Figure 1: Ships that called in each month"),
        (90, 760, 24, "1.1 Cargo by berth"),
        *prose(805),
        *(
            (x, 965 + 36 * k, 20, text)
            for k, row in enumerate(rows)
            for x, text in zip((110, 380, 580), row, strict=True)
        ),
        (90, 1165, 15, "1 Tonnes are gross, and leave out the ferries and the fishing fleet."),
        (410, 1260, 17, "14"),
    ]
    image = placed((850, 1310), texts)
    pen = ImageDraw.Draw(image)
    pen.line([(170, 410), (170, 650), (680, 650)], "black", 2)
    pen.line([(180 + 45 * k, 620 - 16 * k - 50 * (k % 2)) for k in range(11)], "navy", 3)
    for y, end in (945, 740), (983, 740), (1058, 740), (1145, 300):
        pen.line((90, y, end, y), "black", 2)
    return reader.read(image).pages[0]


def test_each_part_of_a_report_has_its_kind(report):
    assert [(block.kind, block.level) for block in report.blocks] == [
        ("running_head", 0),
        ("heading", 1),
        ("heading", 2),
        ("paragraph", 0),
        ("figure", 0),
        ("caption", 0),
        ("heading", 3),
        ("paragraph", 0),
        ("table", 0),
        ("footnote", 0),
        ("running_head", 0),
    ]
    assert report.tables[0].header_rows == 1


def test_a_figure_without_text_has_its_outline(report):
    (figure,) = (block for block in report.blocks if block.kind == "figure")
    assert (figure.text, figure.lines) == ("", ())
    assert np.ravel(bounds(figure.polygon)) == pytest.approx([170, 410, 680, 650], abs=25)


def test_a_small_note_does_not_turn_a_notice_into_headings(reader, notice):
    noted = notice.copy()
    ImageDraw.Draw(noted).text((400, 267), "Scanned", "black", font(16), anchor="lm")
    blocks = reader.read(noted).pages[0].blocks
    assert [(block.kind, block.text) for block in blocks[:-1]] == [("paragraph", t) for t in NOTICE]


def test_a_title_may_be_most_of_its_page(reader):
    title = ["Works and Traffic of the", "Harbour in the Winter"]
    texts = [(60, 120 + 56 * k, 44, line) for k, line in enumerate(title)]
    first, _ = reader.read(placed((700, 420), [*texts, (60, 300, 20, "Anna Berg")])).pages[0].blocks
    assert (first.kind, first.text) == ("heading", " ".join(title))


def test_items_nest_by_their_indent(reader):
    items = [(0, "1. Before you leave"), (1, "• Close all windows"), (1, "• Water the plants")]
    items += [(0, "2. At the station"), (1, "• Buy a return ticket")]
    texts = [(40 + 36 * depth, 40 + 36 * k, 22, text) for k, (depth, text) in enumerate(items)]
    blocks = reader.read(placed((480, 230), texts)).pages[0].blocks
    assert [(block.kind, block.level) for block in blocks] == [("item", d + 1) for d, _ in items]


def test_code_keeps_its_indentation_and_empty_lines(reader):
    code = "def mean(values):\n    total = sum(values)\n\n    if not values:\n        return 0.0\n"
    code += "    return total / len(values)"
    image = placed((520, 240), [])
    for row, line in enumerate(code.splitlines()):
        for column, character in enumerate(line):  # at the even steps of a typewriter
            place = 30 + 13 * column, 30 + 32 * row
            ImageDraw.Draw(image).text(place, character, "black", font(22), anchor="mm")
    (block,) = reader.read(image).pages[0].blocks
    indents = [
        [len(line) - len(line.lstrip()) for line in each.split("\n")] for each in (block.text, code)
    ]
    assert (block.kind, indents[0]) == ("code", indents[1])


def typed_page(size, texts):
    pdf = pdfs.blank(size)
    for x, y, text in texts:
        pdfs.type_on(pdf, pdf.pages[0], [text], x=x, y=size[1] - y, size=8)
    return pdfs.saved(pdf)


@pytest.fixture
def seen(monkeypatch):
    """How many pieces each call of the network sees."""
    counts, run = [], LayoutPredictor.__call__
    monkeypatch.setattr(
        LayoutPredictor,
        "__call__",
        lambda own, sketch: counts.append(len(sketch.texts)) or run(own, sketch),
    )
    return counts


def test_a_large_spreadsheet_is_laid_out_in_parts_and_comes_out_whole(reader, seen):
    rng = random.Random(0)
    rows = [[f"Item{row}", *(f"{rng.random() * 900:.2f}" for _ in range(14))] for row in range(80)]
    texts = [
        (20 + 46 * k, 30 + 12 * r, text) for r, row in enumerate(rows) for k, text in enumerate(row)
    ]
    (page,) = reader.read(typed_page((730, 1020), texts)).pages
    assert [table.rows for table in page.tables] == [rows]
    assert (sum(seen), max(seen) <= windows.MOST_PIECES) == (1200, True)


def test_a_poster_is_laid_out_in_parts_and_keeps_its_order(reader, seen):
    lines = [f"{PROSE[k % 3][: 52 - len(str(k))].rstrip()} {k}" for k in range(600)]
    texts = [(20 + 230 * (k // 120), 30 + 10 * (k % 120), line) for k, line in enumerate(lines)]
    (page,) = reader.read(typed_page((1180, 1260), texts)).pages
    assert [line.text for line in page.lines] == lines
    assert max(seen) <= windows.MOST_PIECES


def test_a_sign_in_a_photograph_is_not_given_to_the_network(reader, seen):
    lines = ["NORTH QUAY", "Ferry tickets", "Open daily"]
    photo = (
        np.random.default_rng(0).integers(0, 255, (50, 70, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    photo[110:290, 130:430] = placed(
        (300, 180), [(25, 40 + 50 * k, 36, t) for k, t in enumerate(lines)]
    )
    assert (reader.read(photo).text.splitlines(), seen) == (lines, [])


@pytest.mark.parametrize("seed", range(20))
def test_noisy_relations_give_the_true_clusters(seed):
    rng = np.random.default_rng(seed)
    owners = np.sort(rng.integers(0, 9, rng.integers(1, 70)))
    noise = rng.random((len(owners),) * 2) * rng.choice([0, 0.01, 0.24])
    alike = np.abs((owners == owners[:, None]) - noise - noise.T)
    wanted = [np.flatnonzero(owners == each).tolist() for each in np.unique(owners)]
    assert [each.tolist() for each in clusters(alike)] == wanted
    assert [each.tolist() for each in runs(alike)] == wanted
