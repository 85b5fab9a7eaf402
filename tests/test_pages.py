"""Whole pages through the shipped weights."""

import math
import random
from concurrent.futures import ThreadPoolExecutor

import drawing
import numpy as np
import pytest
import samples
from drawing import NOTICE, POEM, bounds, squeezed
from PIL import Image

import inkread
from inkread.recognition import rescoring


def texts(reader, image):
    return reader.read(image).text.splitlines()


def test_reads_chinese_and_english(notice):
    document = inkread.read(notice)
    (page,) = document.pages
    assert document.text.splitlines() == NOTICE
    assert (page.width, page.height, page.angle) == (*notice.size, 0)
    assert all(0.5 < line.confidence <= 1 for line in page.lines)


def test_accurate_reader(notice):
    assert texts(inkread.Reader(accurate=True), notice) == NOTICE


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (40, 40), (800, 600)])
@pytest.mark.parametrize("colour", ["white", "black", "grey"])
def test_blank_page_has_no_lines(reader, size, colour):
    document = reader.read(Image.new("RGB", size, colour))
    assert (document.text, document.pages[0].lines) == ("", ())


@pytest.mark.parametrize("shape", [(30, 200), (64, 64), (480, 640)])
def test_noise_is_not_text(reader, shape):
    assert reader.read(np.random.default_rng(0).integers(0, 256, shape, np.uint8)).text == ""


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_turned_page_reads_like_the_upright_one(reader, notice, angle):
    turned = notice.rotate(-angle, expand=True)
    (page,) = reader.read(turned).pages
    assert page.text.splitlines() == NOTICE
    assert (page.width, page.height, page.angle) == (*turned.size, angle)
    corners = [point for line in page.lines for char in line.words for point in char.polygon]
    assert bounds(corners) == pytest.approx(drawing.ink_box(turned), abs=8)
    (x0, y0), (x1, y1) = page.lines[0].polygon[:2]
    assert round(math.degrees(math.atan2(y1 - y0, x1 - x0)) / 90) % 4 == angle // 90


@pytest.mark.parametrize("degrees", [-25, -8, 4, 15, 35])
def test_tilted_page(reader, notice, degrees):
    tilted = notice.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert squeezed(texts(reader, tilted)) == squeezed(NOTICE)


def test_one_line_upside_down(reader, notice):
    image, strip = notice.copy(), (0, 118, notice.width, 162)
    image.paste(image.crop(strip).rotate(180), strip)
    (page,) = reader.read(image).pages
    assert (page.text.splitlines(), page.angle) == (NOTICE, 0)
    assert page.lines[2].words[0].polygon[0][0] > page.lines[2].words[-1].polygon[0][0]


def test_curved_line(reader):
    text = "欢迎光临春江花园大酒店"
    (line,) = reader.read(samples.arc(text)).pages[0].lines
    assert squeezed([line.text]) == [text]
    assert len(line.polygon) > 4


def test_columns_are_read_from_the_right_on_an_upright_page(reader):
    characters = drawing.in_columns(POEM, 220, 60, pitch=70)
    (page,) = reader.read(drawing.placed((320, 340), characters)).pages
    assert (page.text.splitlines(), page.angle) == (POEM, 0)


def test_label_and_value_share_a_row(reader):
    rows = [("Subtotal", "118.00"), ("Service charge", "11.80"), ("Total due", "129.80")]
    cells = [(x, 50 + 40 * y, 22, row[x > 40]) for y, row in enumerate(rows) for x in (40, 560)]
    tilted = drawing.placed((700, 200), cells).rotate(
        3, Image.Resampling.BICUBIC, True, fillcolor="white"
    )
    assert texts(reader, tilted) == [" ".join(row) for row in rows]


@pytest.mark.parametrize("size", [10, 14, 60, 150])
def test_print_of_any_size(reader, size):
    assert squeezed(texts(reader, drawing.page(NOTICE, size))) == squeezed(NOTICE)


@pytest.mark.parametrize("size", [400, 700])
def test_huge_letters(reader, size):
    assert texts(reader, drawing.page(["停车", "STOP"], size)) == ["停车", "STOP"]


def test_small_print_beside_a_headline_on_a_large_page(reader):
    small = [(2300, 1700 + 26 * row, 15, line) for row, line in enumerate(NOTICE)]
    image = drawing.placed((3200, 2000), [(200, 400, 260, "年度报告"), *small])
    assert squeezed(texts(reader, image)) == squeezed(["年度报告", *NOTICE])


def test_long_screenshot_gives_every_line_once(reader):
    lines = [f"{1000 + 7 * row} {NOTICE[row % 4]}" for row in range(260)]
    assert squeezed(texts(reader, drawing.page(lines, 24))) == squeezed(lines)


@pytest.mark.parametrize("margin", [0, 30])
@pytest.mark.parametrize("repeats", [3, 24])
def test_very_long_line(reader, repeats, margin):
    line = " ".join(NOTICE * repeats)
    assert squeezed(texts(reader, drawing.tight(line, 24, margin))) == squeezed([line])


@pytest.mark.parametrize("size", [16, 40, 200])
@pytest.mark.parametrize("text", ["Delivery", "Mark 2048", "发票号码", "春"])
def test_tightly_cut_line(reader, text, size):
    assert texts(reader, drawing.tight(text, size)) == [text]


def test_words_and_characters_sit_on_their_ink(reader):
    text, size = "订单 Number 40718 已发货", 40
    (line,) = reader.read(drawing.page([text], size)).pages[0].lines
    assert [word.text for word in line.words] == text.split()
    chars = iter([char for word in line.words for char in word.chars])
    for index, character in enumerate(text):
        if character != " ":
            char = next(chars)
            left, right = (
                2 * size + drawing.font(size).getlength(text[:n]) for n in (index, index + 1)
            )
            assert char.text == character
            assert bounds(char.polygon)[::2] == pytest.approx((left, right), abs=0.25 * size)
    for word in line.words:
        corners = [point for char in word.chars for point in char.polygon]
        assert bounds(word.polygon) == pytest.approx(bounds(corners), abs=0.5)


def test_detect_gives_the_lines_without_text(reader, notice):
    regions, lines = reader.detect(notice), reader.read(notice).pages[0].lines
    assert [region.polygon for region in regions] == [line.polygon for line in lines]
    assert all(0.5 <= region.confidence <= 1 for region in regions)


def test_recognize_gives_one_reading_per_crop(reader):
    crops = [drawing.tight(line, margin=4) for line in NOTICE]
    crops += [crops[2].rotate(180), Image.new("RGB", (90, 30), "white"), np.zeros((1, 1))]
    assert [each.text for each in reader.recognize(crops)] == [*NOTICE, NOTICE[2], "", ""]
    assert reader.recognize([]) == []


def test_a_reading_does_not_depend_on_its_batch(reader):
    noise = np.random.default_rng(1)
    crops = [np.asarray(drawing.tight(word, 14, 2)) for word in NOTICE[3].split() * 4]
    crops = [(crop + noise.normal(0, 60, crop.shape)).clip(0, 255) for crop in crops]
    alone = [reader.recognize([crop])[0] for crop in crops]
    assert [each.text for each in reader.recognize(crops)] == [each.text for each in alone]


def test_repeated_digits_are_counted_right(reader):
    rng = random.Random(0)
    numbers = ["".join(rng.choice("0179") * rng.randint(1, 4) for _ in range(3)) for _ in range(60)]
    crops = [drawing.tight(number, rng.randint(14, 30), 3) for number in numbers]
    assert [each.text for each in reader.recognize(crops)] == numbers


def test_the_second_opinion_rescues_bent_words(reader, monkeypatch):
    words = [
        "GARDEN",
        "MARKET",
        "COFFEE",
        "SCHOOL",
        "BAKERY",
        "STREET",
        "DINER",
        "HOTEL",
        "MUSEUM",
        "CINEMA",
    ]
    crops = []
    for word in words:
        flat = np.pad(
            np.asarray(drawing.tight(word, 40, 4).convert("L")), ((110, 0), (0, 0)), "edge"
        )
        lifts = 110 * np.sin(np.linspace(0, math.pi, flat.shape[1]))
        crops.append(
            np.stack([np.roll(x, -int(up)) for x, up in zip(flat.T, lifts, strict=True)], 1)
        )

    def exact():
        return sum(
            each.text == word for each, word in zip(reader.recognize(crops), words, strict=True)
        )

    helped = exact()
    monkeypatch.setattr(rescoring, "WIDEST_ASPECT", 0)
    assert helped >= max(8, exact() + 2)


def test_a_shared_reader_gives_each_thread_its_own_result(reader):
    images = [drawing.page(NOTICE[start:], 20 + 3 * start) for start in range(4)] * 3
    with ThreadPoolExecutor(4) as pool:
        documents = list(pool.map(inkread.Reader(threads=2).read, images))
    assert documents == [reader.read(image) for image in images]


@pytest.mark.parametrize("corner", [(0, 0), (650, 1050), (1300, 2140)])
def test_a_lone_line_is_found_without_searching_the_blank_paper(reader, searched, corner):
    line, sheet = drawing.tight("图书馆 Library", 36, 4), Image.new("RGB", (1700, 2200), "white")
    sheet.paste(line, corner)
    (found,) = reader.read(sheet).pages[0].lines
    assert found.text == "图书馆 Library"
    assert bounds(found.polygon) == pytest.approx(drawing.ink_box(sheet), abs=8)
    assert sum(tile.size for tile in searched) < 0.1 * np.asarray(sheet).size
