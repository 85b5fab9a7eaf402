"""Pages are drawn, and their lines are given, with the mistakes that the detector makes."""

import time
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from drawing import font, placed
from PIL import ImageDraw

from inkread.core.geometry import END_MARGIN, Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import EmbeddedText, Transcript
from inkread.layout.boxes import lines_of
from inkread.layout.evidence import gather
from inkread.layout.words import build_line, embedded_line

SIZE, PITCH, FAR = 18, 30, 100_000
PROSE = [
    "The ferry first ran in the spring of that year,",
    "when the harbour had been dredged and the old",
    "pier rebuilt. Fares were set by the council, and",
    "rose only once in the ten years that followed.",
    "A second boat was added for the summer trade,",
    "and a third was ordered but never delivered.",
]


def at(x, row, text):
    return x, 60 + PITCH * row, SIZE, text


@cache
def width_of(text):
    return font(SIZE).getlength(text)


def end_of(text):
    return text[0] + width_of(text[3])


def line(*texts, joint=" ", embedded=False, bend=0):
    """One line over these drawn texts of a row. `bend` gives its band a corner."""
    text, edges = joint.join(each[3] for each in texts), []
    for x, _, _, own in texts:
        edges += [(edges[-1][1], x)] * len(joint) if edges else []
        xs = [x + width_of(own[:k]) for k in range(len(own) + 1)]
        edges += pairwise(xs)
    left, right, y = edges[0][0], edges[-1][1], texts[0][1] + 1
    points = [(left, y), *[((left + right) / 2, y + bend)] * bool(bend), (right, y)]
    band = Band.around(np.array(points), np.full(len(points), SIZE), 1)
    starts, ends = np.transpose(edges) - left
    if embedded:
        return embedded_line(EmbeddedText(band, text, starts, ends, False), FAR, FAR)
    margin = END_MARGIN * SIZE
    centres = ((starts + ends) / 2 + margin) / (band.length + 2 * margin)
    return build_line(band, Transcript(text, 1, np.ones(len(text)), centres), FAR, FAR)


def column_line(text, x, top, bottom):
    band = Band.around(np.array([(x, top), (x, bottom)], float), np.full(2, SIZE), 1)
    centres = (np.arange(len(text)) + 0.5) / len(text)
    return build_line(band, Transcript(text, 1, np.ones(len(text)), centres), FAR, FAR)


def gathered(image, lines, reader=None):
    page = Pyramid(np.asarray(image))
    return gather(page, lines, 0, reader and partial(reader._page_reader.read_bands, page))


def texts_of(evidence):
    return sorted(piece.text for piece in evidence.pieces)


def drawn(texts, size=(900, 420), **colours):
    image = placed(size, texts, **colours)
    return image, ImageDraw.Draw(image)


@pytest.mark.parametrize("options", [{}, {"embedded": True}, {"bend": 1}])
@pytest.mark.parametrize("colours", [{}, {"ink": "white", "paper": "navy"}])
def test_a_line_is_cut_at_a_narrow_gutter(options, colours):
    left = [at(30, row, text) for row, text in enumerate(PROSE)]
    widest = max(range(len(left)), key=lambda row: end_of(left[row]))
    right = [at(end_of(left[widest]) + 0.65 * SIZE, row, text) for row, text in enumerate(PROSE)]
    across = line(left[widest], right[widest], **options)
    lines = [line(each) for each in left + right if each[1] != left[widest][1]]
    evidence = gathered(drawn(left + right, **colours)[0], [*lines, across])
    assert texts_of(evidence) == sorted(PROSE * 2)
    assert lines_of(each for each in evidence.pieces if each.spans[0].line is across) == (across,)


def test_chinese_is_cut_at_a_gutter_but_not_at_its_punctuation():
    rows = [
        "渡轮于当年春天首航，港口",
        "已经疏浚，旧码头也已重建",
        "票价由议会决定，十年之间",
        "只涨过一次，夏季增开一班",
    ]
    left, right = ([at(x, k, text) for k, text in enumerate(rows)] for x in (30, 30 + 12.7 * SIZE))
    lines = [line(left[1], right[1], joint="")]
    lines += [line(side[row]) for side in (left, right) for row in (0, 2, 3)]
    assert texts_of(gathered(drawn(left + right)[0], lines)) == sorted(rows * 2)


def test_justified_prose_stays_whole():
    rows = []
    for row, text in enumerate(PROSE):
        words = text.split()
        space = (500 - sum(map(width_of, words))) / (len(words) - 1)
        rows.append([at(30, row, words[0])])
        for word in words[1:]:
            rows[-1].append(at(end_of(rows[-1][-1]) + space, row, word))
    image, _ = drawn([word for row in rows for word in row])
    assert texts_of(gathered(image, [line(*row) for row in rows])) == sorted(PROSE)


def test_numbers_are_cut_apart_but_not_from_their_own_parts():
    rows = ["3,068,550 3,103,540", "1 250 000", "0.40 (1.49)", "2005-06 2006-07"]
    texts = [at(30, row, text) for row, text in enumerate(rows)]
    wanted = ["3,068,550", "3,103,540", "1 250 000", "0.40 (1.49)", "2005-06", "2006-07"]
    assert texts_of(gathered(drawn(texts)[0], [*map(line, texts)])) == sorted(wanted)


@pytest.mark.parametrize("embedded", [False, True])
def test_a_line_is_cut_at_a_rule_that_its_characters_nearly_touch(embedded):
    rates = [at(100, row, f"{row + 3}5.10%") for row in range(4)]
    reasons = [at(end_of(rate) + 4, row, "主要是订单增加") for row, rate in enumerate(rates)]
    image, draw = drawn([] if embedded else rates + reasons)
    draw.line([(end_of(rates[0]) + 2, y) for y in (45, 45 + 4 * PITCH)], "black")
    lines = [line(*row, joint="", embedded=embedded) for row in zip(rates, reasons, strict=True)]
    assert texts_of(gathered(image, lines)) == sorted(each[3] for each in rates + reasons)


def test_a_number_stays_with_the_line_that_holds_all_of_it():
    amount = at(100, 0, "2811.97")
    tail, rate = at(end_of(at(100, 0, "281")), 0, "1.97"), at(end_of(amount) + 20, 0, "17%")
    evidence = gathered(drawn([amount, rate])[0], [line(amount), line(tail, rate)])
    assert texts_of(evidence) == ["17%", "2811.97"]


def test_a_stack_of_numbers_is_read_cell_by_cell(reader):
    numbers = [at(50 - 5 * (row > 3), row, str(row + 6)) for row in range(7)]
    others = [at(x, row, text) for row in range(7) for x, text in [(110, "bolt"), (220, "4.50")]]
    lines = [*map(line, others), column_line("678911", 55, 45, 45 + 7 * PITCH)]
    evidence = gathered(drawn(numbers + others)[0], lines, reader)
    assert texts_of(evidence) == sorted(each[3] for each in numbers + others)


def test_a_label_down_a_narrow_cell_stays_whole(reader):
    label = [at(46, row, character) for row, character in enumerate("购货单位")]
    others = [at(110, row, "纳税人识别号") for row in range(4)]
    image, draw = drawn(label + others)
    draw.rectangle([35, 40, 75, 170], outline="black")
    lines = [*map(line, others), column_line("购货单位", 55, 45, 45 + 4 * PITCH)]
    assert "购货单位" in texts_of(gathered(image, lines, reader))


@pytest.mark.parametrize(
    ("dash", "period", "grey"), [(1, 1, 246), (1, 3, 60), (2, 4, 190), (7, 11, 0), (40, 46, 0)]
)
def test_faint_dotted_and_dashed_rules_are_found_whole(dash, period, grey):
    texts = [at(60, 2 * row, text) for row, text in enumerate(PROSE[:4])]
    image, draw = drawn(texts)
    for start in range(0, 460, period):
        draw.line([(40 + start, 90), (39 + start + dash, 90)], (grey,) * 3)
        draw.line([(600, 20 + start), (600, 19 + start + dash)], (grey,) * 3)
    noise = np.random.default_rng(0).normal(0, 2, (420, 900, 1))
    noisy = (np.asarray(image) * 0.97 + noise).clip(0, 255).astype(np.uint8)
    (across,), (down,) = gathered(noisy, [*map(line, texts)]).rules
    assert across[:3] == pytest.approx((40, 500, 90), abs=SIZE)
    assert (down.start, down.place) == pytest.approx((20, 600), abs=SIZE)
    assert down.end > 400


def test_a_rule_that_text_touches_is_one_rule():
    texts = [at(x, row, "碱性磷酸酶") for row in range(4) for x in (100, 400)]
    image, draw = drawn(texts)
    draw.line([(40, 98), (600, 98)], "black")
    (rule,) = gathered(image, [*map(line, texts)]).rules.across
    assert rule[:2] == pytest.approx((40, 600), abs=SIZE / 2)


def test_rules_under_neighbouring_headers_stay_apart():
    texts = [at(x, row, "Cases") for row in range(4) for x in (100, 300)]
    image, draw = drawn(texts)
    for left in (40, 240):
        draw.line([(left, 76), (left + 200 - 0.9 * SIZE, 76)], "black")
    assert len(gathered(image, [*map(line, texts)]).rules.across) == 2


def test_leaders_and_barcodes_are_no_rules(reader):
    entries = [at(x, row, text) for row in range(6) for x, text in [(40, "Chapter"), (400, "12")]]
    image, draw = drawn(entries + [at(115, row, "." * 54) for row in range(6)])
    for x in np.random.default_rng(0).choice(range(500, 760, 5), 36, replace=False):
        draw.rectangle([x, 260, x + 1, 330], "black")
    evidence = gathered(image, [*map(line, entries)], reader)
    assert evidence.rules == ([], [])
    assert len(evidence.pieces) == len(entries)


@pytest.mark.parametrize(
    ("mark", "read"), [("—", "-"), ("-", "-"), ("no", "no"), ("$", "$"), ("7", "7")]
)
def test_a_column_that_the_detector_missed_is_recovered(reader, mark, read):
    given = [at(290, 0, "Change")]
    given += [at(x, row, text) for row in range(11) for x, text in [(40, "North"), (190, "2,862")]]
    marks = [at(315, row, mark) for row in range(1, 11)]
    evidence = gathered(drawn(given + marks)[0], [*map(line, given)], reader)
    assert texts_of(evidence) == sorted([each[3] for each in given] + [read] * len(marks))


def test_a_lone_white_digit_on_a_dark_band_is_recovered(reader):
    body = [at(x, row, "2,862") for row in range(1, 6) for x in (40, 190, 340)]
    head = [at(40, 0, "Region"), at(205, 0, "4"), at(340, 0, "Total")]
    image, _ = drawn(body)
    band = placed((440, 75), head, "white", "darkred").crop((20, 45, 440, 75))
    image.paste(band, (20, 45))
    assert "4" in texts_of(gathered(image, [*map(line, body + head[::2])], reader))


def test_specks_beside_prose_are_no_text(reader):
    texts = [at(30, row, text) for row, text in enumerate(PROSE)]
    image, draw = drawn(texts)
    for x, y, width, height in np.random.default_rng(1).integers(
        (500, 30, 1, 1), (880, 400, 8, 8), (20, 4)
    ):
        draw.ellipse([x, y, x + width, y + height], "black")
    assert texts_of(gathered(image, [*map(line, texts)], reader)) == sorted(PROSE)


@pytest.mark.parametrize("angle", [90, 270])
def test_cells_of_a_sideways_table_all_run_one_way(reader, angle):
    rows = [
        ["Model", "Flow", "Weight", "Supplier"],
        ["PX-160", "96", "609", "Northgate"],
        ["PX-180", "18", "680", "Eastfield"],
        ["RV-90", "66", "196", "Northgate"],
    ]
    cells = [at(20 + 90 * k, row, text) for row in range(4) for k, text in enumerate(rows[row])]
    image, _ = drawn([at(30, row, text) for row, text in enumerate(PROSE)], (500, 680))
    image.paste(placed((400, 200), cells).rotate(angle, expand=True), (150, 260))
    lines = [each for each in reader.read(image).pages[0].lines if each.text not in PROSE]
    assert sorted(each.text for each in lines) == sorted(each[3] for each in cells)
    assert {each.polygon[0][1] < each.polygon[1][1] for each in lines} == {angle == 270}


def test_time_is_in_proportion_to_the_cells():
    def seconds(rows, columns):
        cell = placed((90, PITCH), [(10, 15, SIZE, "1,204")])
        ImageDraw.Draw(cell).line([(0, PITCH), (0, 0), (90, 0)], "black")
        image = np.tile(np.asarray(cell), (rows, columns, 1))
        places = [(10 + 90 * x, 15 + PITCH * y) for x in range(columns) for y in range(rows)]
        lines = [line((*place, SIZE, "1,204")) for place in places]
        start = time.thread_time()
        assert len(gathered(image, lines).pieces) == len(lines)
        return time.thread_time() - start

    assert seconds(80, 25) < 2.5 * 10 * seconds(20, 10)
