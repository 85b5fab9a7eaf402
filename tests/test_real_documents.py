"""Lone marks, blanks, ink over ink and unusual print, on pages that are read whole.

A few characters of a page may be misread. These tests are of what is found, and where it goes.
"""

import io
import random
import re

import drawing
import pytest
import specimens
from PIL import ImageDraw
from rapidfuzz.distance import Levenshtein

import inkread
from inkread.layout import wording

SEEDS = range(2)


def plain(texts):
    return re.sub("_+", "_", "".join(drawing.squeezed(texts)))


def read(reader, draw, seed, *options):
    image, rows = draw(random.Random(seed), *options)
    return reader.read(image).pages[0], rows


def errors(blocks, rows):
    return Levenshtein.distance(plain(block.text for block in blocks), plain(rows))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("marks", ["--+", "一二三", "107"])
def test_lone_marks_in_cells_are_read(reader, marks, seed):
    page, rows = read(reader, specimens.lab_report, seed, marks)
    assert [" ".join(row) for row in page.tables[0].rows] == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["dashed_receipt", "leading_strokes", "filled_form"])
def test_rules_are_no_text_but_a_leading_stroke_is(reader, kind, seed):
    page, rows = read(reader, getattr(specimens, kind), seed)
    assert plain([page.text]) == plain(rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_blanks_show_in_the_text(reader, seed):
    page, rows = read(reader, specimens.questions, seed)
    assert plain([page.text]) == plain(rows)


def test_a_result_with_blanks_converts_to_itself(reader):
    document = reader.read(specimens.questions(random.Random(0))[0])
    inkread.write(document, file := io.BytesIO(), "json")
    assert "____" in document.text
    assert inkread.from_json(file.getvalue().decode()).text == document.text


def test_the_rules_of_a_total_are_no_blanks(reader):
    sheet = specimens.Sheet(random.Random(0), 24, 9)
    for y, row in enumerate([("Loans", "4,310"), ("Deposits", "525"), ("Total", "4,835")]):
        sheet.write(1.5, 2.5 + 2 * y, row[0])
        end = sheet.write(11, 2.5 + 2 * y, row[1])
        sheet.rule(end + 0.5, 2.7 + 2 * y, end + 6, 2.7 + 2 * y)
    assert "_" not in reader.read(sheet.image).text


def test_the_rules_of_empty_cells_are_no_blanks(reader):
    labels = ["Name:", "Street:", "Town:", "Telephone:"]
    image = drawing.placed((520, 240), [(40, 50 + 44 * k, 24, t) for k, t in enumerate(labels)])
    for y in range(22, 200, 44):
        ImageDraw.Draw(image).line([30, y, 490, y], "black", 2)
    assert drawing.squeezed([reader.read(image).text]) == ["".join(labels)]


@pytest.mark.parametrize("seed", SEEDS)
def test_text_under_a_seal_is_read_and_the_seal_follows_it(reader, seed):
    page, rows = read(reader, specimens.sealed, seed)
    assert page.blocks[-1].kind == "figure"
    assert errors(page.blocks[:-1], rows) <= 1


def test_a_seal_alone_is_read(reader):
    image = drawing.placed((300, 300), [(66, 150, 42, "财务专用")], "red")
    ImageDraw.Draw(image).ellipse((30, 30, 270, 270), outline="red", width=8)
    assert reader.read(image).text.strip() == "财务专用"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_watermark_stays_out_of_the_body(reader, seed):
    page, rows = read(reader, specimens.watermarked, seed)
    assert errors([block for block in page.blocks if block.kind != "running_head"], rows) <= 4


@pytest.mark.parametrize("seed", SEEDS)
def test_show_through_gives_no_text(reader, seed):
    page, rows = read(reader, specimens.showing_through, seed)
    assert errors(page.blocks, rows) <= 1


def test_pale_print_of_the_page_itself_is_kept(reader):
    sheet = specimens.Sheet(random.Random(0), 26, 14)
    sheet.prose(specimens.ENGLISH)
    sheet.write(1.5, 11, "Printed on recycled paper", ink=(200, 200, 200))
    assert reader.read(sheet.image).pages[0].lines[-1].text == "Printed on recycled paper"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["with_pinyin", "dot_matrix", "seven_segments"])
def test_print_with_gaps_is_found_whole_and_in_order(reader, kind, seed):
    page, rows = read(reader, getattr(specimens, kind), seed)
    assert errors(page.blocks, rows) <= 2


def test_japanese_lines_join_without_a_space():
    assert (
        wording.unwrapped(["明日はコーヒー", "を飲みます。", "それから"])
        == "明日はコーヒーを飲みます。それから"
    )
