import random
from collections import Counter
from itertools import product

import articles
import drawing
import numpy as np
import pytest
import samples
from drawing import placed, squeezed
from PIL import Image, ImageDraw
from rapidfuzz.distance import Levenshtein

from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.layout.arranging.arrangement import arrange
from inkread.layout.evidence import gather
from inkread.layout.network.predictor import Prediction
from inkread.layout.wording import unwrapped
from inkread.layout.words import build_line
from inkread.models import model_folder
from inkread.models.relations import PieceKind, Relation
from inkread.runtime import Runtime


def font(size, chinese):
    return drawing.font(size)


def blocks(reader, image):
    (page,) = reader.read(image).pages
    return [(block.kind, "".join(block.text.split())) for block in page.blocks]


def grid(rows, xs, top=60, pitch=46, size=22):
    return [
        (x, top + pitch * k, size, text)
        for k, row in enumerate(rows)
        for x, text in zip(xs, row, strict=False)
        if text
    ]


def test_generated_articles_are_read_in_order(reader):
    pages = [articles.article(seed, font) for seed in range(16)]
    right = [articles.is_in_order(each, reader.read(each.image).pages[0]) for each in pages]
    assert sum(right) >= 15


@pytest.mark.parametrize("style", ["grid", "open", "across", "three", "none", "shaded"])
def test_generated_tables(reader, style):
    pages = [articles.table_page(seed, font, style) for seed in range(3)]
    right, found, printed = sum(
        articles.cell_counts(p, reader.read(p.image).pages[0]) for p in pages
    )
    assert 2 * right / (found + printed) >= 0.95


@pytest.mark.parametrize("chinese", [False, True])
@pytest.mark.parametrize("indented", [False, True])
def test_headings_and_paragraphs(reader, chinese, indented):
    setter = articles.Typesetter(1, font)
    setter.chinese, setter.indented, setter.size, setter.pitch = chinese, indented, 26, 40
    y = setter.title(100, 100, 700, 2)
    for _ in range(3):
        y = setter.paragraph(100, y, 700, 1900)
    article = setter.finish(1.5)
    (page,) = reader.read(article.image).pages
    wanted = [
        ("heading", 1, article.headings[0]),
        *(("paragraph", 0, p) for p in article.paragraphs),
    ]
    assert [(block.kind, block.level, block.text) for block in page.blocks] == wanted


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["今天天气", "很好"], "今天天气很好"),
        (["fine", "weather"], "fine weather"),
        (["他说：“好”", "“走”"], "他说：“好”“走”"),
        (["使用", "Python"], "使用Python"),
        (["an inter-", "national fair"], "an international fair"),
        (
            ["a well-", "known state-of-", "the-art COVID-", "19 test"],
            "a well-known state-of-the-art COVID-19 test",
        ),
        (["from here -", "and on"], "from here - and on"),
        (["directive 2018–", "23–51"], "directive 2018–23–51"),
    ],
)
def test_wrapped_lines_join(lines, text):
    assert unwrapped(lines) == text


@pytest.mark.parametrize("angle", [0, 90, 180])
def test_two_columns_of_short_level_lines(reader, angle):
    left = ["春天来到山间小村，", "溪水绕过青石台阶。", "农人忙着整理田地，", "孩子在门前读书。"]
    right = ["秋天到了收获时节，", "谷场堆满金色稻穗。", "货车驶向远方城市，", "老人坐在树下休息。"]
    image = placed((760, 260), grid(zip(left, right, strict=True), (40, 420), size=26))
    (page,) = reader.read(image.rotate(angle, expand=True)).pages
    assert "".join(page.text.split()) == "".join(left + right)


@pytest.mark.parametrize(
    "rows",
    [
        [
            ("Name of the applicant:", "Margaret Wilson Taylor"),
            ("Place of employment:", "Northern Harbour Board"),
            ("Reason for the visit:", "Annual safety inspection"),
            ("Person to be contacted:", "Head of the front office"),
        ],
        [
            ("Roasted vegetable soup", "12.50"),
            ("Grilled salmon with rice", "28.00"),
            ("Sparkling mineral water", "4.20"),
            ("Total including service", "44.70"),
        ],
        [
            ("姓名：王小明", "性别：男"),
            ("民族：汉", "电话：13800138000"),
            ("住址：南京市中山路", "邮编：210008"),
        ],
        [
            ("1 Introduction to the subject", "1"),
            ("2 Methods and materials", "7"),
            ("3 Results of the trial", "15"),
            ("4 Discussion and outlook", "23"),
        ],
    ],
)
def test_labels_keep_their_values(reader, rows):
    text = reader.read(placed((820, 260), grid(rows, (40, 480)))).text
    assert squeezed(text.splitlines()) == squeezed(map("".join, rows))


def test_contents_lines_keep_their_page_numbers(reader):
    rows = [
        ("第一章 总则", "3"),
        ("第二章 组织机构", "8"),
        ("第三章 财务管理", "17"),
        ("附录", "126"),
    ]
    image = placed((820, 260), grid(rows, (40, 720)))
    for _, y, size, text in grid(rows, (40,)):
        for x in range(int(52 + drawing.font(size).getlength(text)), 705, 8):
            ImageDraw.Draw(image).ellipse((x, y + 6, x + 1, y + 7), "black")
    found = blocks(reader, image)
    assert [text.replace(".", "").replace("…", "") for _, text in found] == squeezed(
        map("".join, rows)
    )
    assert set(dict(found)) <= {"row", "paragraph"}


@pytest.mark.parametrize(
    "markers",
    [["•"] * 3, ["●"] * 3, ["-"] * 3, ["①", "②", "③"], ["1.", "2.", "3."], ["(a)", "(b)", "(c)"]],
)
@pytest.mark.parametrize("tab", [40, 62])
def test_items_keep_their_markers(reader, markers, tab):
    items = ["Bring your own cup", "请提前十分钟到场", "No pets in the hall"]
    rows = list(zip(markers, items, strict=True))
    image = placed(
        (560, 260), [(40, 24, 22, "Please note the following"), *grid(rows, (40, 40 + tab), 70)]
    )
    found = [(kind, text.replace("●", "•")) for kind, text in blocks(reader, image)[1:]]
    assert found == [("item", text.replace("●", "•")) for text in squeezed(map("".join, rows))]


@pytest.mark.parametrize("pitch", [32, 46])
def test_lone_characters_stay_in_their_cells(reader, pitch):
    rows = [
        ["姓名", "性别", "件数", "余额"],
        ["王小明", "男", "1", "20.00"],
        ["李芳", "女", "7", "-"],
        ["赵国强", "男", "3", "15.50"],
        ["陈静", "女", "4", "8.00"],
    ]
    (page,) = reader.read(placed((640, 300), grid(rows, (40, 200, 340, 480), pitch=pitch))).pages
    assert [table.rows for table in page.tables] == [rows]


@pytest.mark.parametrize("tilt", [0, 3])
def test_merged_and_wrapped_cells(reader, tilt):
    texts = [
        (60, 80, "地区"),
        (330, 55, "销售数量"),
        (210, 105, "上半年"),
        (440, 105, "下半年"),
        (60, 170, "华东"),
        (210, 155, "Figures not yet"),
        (210, 183, "confirmed"),
        (440, 170, "1,250"),
    ]
    image = placed((660, 250), [(x, y, 22, text) for x, y, text in texts])
    pen = ImageDraw.Draw(image)
    pen.rectangle((40, 30, 620, 210), outline="black", width=2)
    for line in (190, 80, 620, 80), (40, 130, 620, 130), (190, 30, 190, 210), (420, 80, 420, 210):
        pen.line(line, "black", 2)
    (table,) = (
        reader.read(image.rotate(tilt, Image.Resampling.BICUBIC, True, fillcolor="white"))
        .pages[0]
        .tables
    )
    assert table.rows == [
        ["地区", "销售数量", ""],
        ["", "上半年", "下半年"],
        ["华东", "Figures not yet confirmed", "1,250"],
    ]
    assert [(cell.row_span, cell.column_span) for cell in table.cells[:3]] == [
        (2, 1),
        (1, 2),
        (1, 1),
    ]


def test_a_ruled_table_in_perspective(reader):
    rows = [["Item", "Count", "Amount"], ["Paper", "12", "282.00"], ["Glue", "30", "54.00"]]
    image = placed((760, 220), grid(rows, (100, 300, 500)))
    for left, top in product((80, 280, 480), (37, 83, 129)):
        ImageDraw.Draw(image).rectangle((left, top, left + 200, top + 46), outline="black", width=2)
    corners = -25, 0, 15, 220, 745, 220, 785, 0
    image = image.transform(image.size, Image.QUAD, corners, Image.BICUBIC, fillcolor="white")
    assert [table.rows for table in reader.read(image).pages[0].tables] == [rows]


def test_items_of_an_invoice_are_rows_without_rules_between_them(reader):
    rows = [["Item", "Count", "Amount"], ["Paper", "12", "282.00"], ["Stapler", "30", "54.00"]]
    image = placed((640, 260), grid(rows, (60, 260, 460)))
    pen = ImageDraw.Draw(image)
    for left in 40, 240, 440:
        pen.rectangle((left, 36, left + 180 + 20 * (left < 440), 230), outline="black")
    pen.line((40, 84, 620, 84), "black")
    assert [table.rows for table in reader.read(image).pages[0].tables] == [rows]


def test_a_frame_and_a_rule_between_columns_make_no_table(reader):
    setter = articles.Typesetter(4, font)
    y = setter.title(100, 100, 1240, 2)
    for x in 100, 760:
        bottom = y
        while bottom < 900:
            bottom = setter.paragraph(x, bottom, 580, 1000)
    setter.pen.rectangle((70, 70, 1370, 1060), outline=0, width=2)
    setter.pen.line((70, y - 8, 1370, y - 8), 0, 2)
    setter.pen.line((720, y - 8, 720, 1060), 0, 2)
    article = setter.finish(0)
    (page,) = reader.read(article.image).pages
    assert (articles.is_in_order(article, page), page.tables) == (True, ())


def test_vertical_passage_under_a_level_title(reader):
    """The order holds at every spacing. Whether a hanzi is misread depends on spacing and CPU."""
    pages = [samples.under_a_title(drawing.POEM, pitch) for pitch in range(60, 72)]
    errors = [
        Levenshtein.distance(reader.read(image).text, "\n".join(lines)) for image, lines in pages
    ]
    assert max(errors) <= 1
    assert sum(errors) <= 3


def test_an_entry_written_above_its_line_follows_its_label(reader):
    rows = [("Account name:", "Harbour Trading"), ("Branch office:", "North Road")]
    texts = [
        (x, 70 + 80 * k - up, 22, row[x > 40])
        for k, row in enumerate(rows)
        for x, up in ((40, 0), (230, 17))
    ]
    assert reader.read(placed((520, 210), texts)).text.splitlines() == [*map(" ".join, rows)]


def random_page(seed):
    """Lines of any kind anywhere, roughly on a grid, among rules."""
    rng = random.Random(seed)
    image = Image.new("RGB", (rng.choice([3, 300, 900]), rng.choice([3, 700])), "white")
    for _ in range(rng.choice([0, 12])):
        x, y = rng.randrange(9) * 110, rng.randrange(20) * 36 - 18
        line = rng.choice([(x, 18, x, y), (0, y, x, y), (x, 0, x, 700), (0, y, 900, y)])
        ImageDraw.Draw(image).line(line, "black")
    texts = [
        "•",
        "1.",
        "7",
        "姓 名",
        "Total:",
        "a wrapped line, with words",
        "这是一行文字，还没完",
        "9 9 9",
    ]
    lines = []
    for _ in range(rng.choice([1, 3, 8, 60])):
        text, size = rng.choice(texts), rng.choice([20, 20, 20, 2, 45])
        start = np.array([rng.randrange(8) * 110 + 8, rng.randrange(19) * 36])
        way = rng.choice([(1, 0)] * 8 + [(0, 1), (-1, 0), (0, -1), (0.8, 0.6)])
        along = np.linspace(0, len(text) * size * rng.choice([0.5, 1.5]), rng.choice([2, 2, 2, 4]))
        band = Band.around(start + np.outer(along, way), np.full(len(along), size), 1)
        centres = (np.arange(len(text)) + 0.5) / len(text)
        lines.append(
            build_line(band, Transcript(text, 1, np.ones(len(text)), centres), *image.size)
        )
    return np.array(image), lines, rng.choice([0, 0, 0, 90, 180])


@pytest.fixture(scope="module")
def shipped():
    return model_folder.load(None, "layout").open_reader(Runtime())


def arranged(image, lines, angle, predict):
    page = Pyramid(image)
    return arrange(page, gather(page, lines, angle), angle, predict)


def test_every_character_is_kept_once_whatever_the_network_says(monkeypatch, shipped):
    def guess(sketch):
        count, sharpness = len(sketch.texts), rng.choice([0, 0.3, 3])
        odds = (
            rng.dirichlet(np.ones(len(PieceKind))) + rng.choice([0, 2]) * np.eye(9)[PieceKind.TABLE]
        )
        kinds = np.eye(len(PieceKind))[rng.choice(len(PieceKind), count, p=odds / odds.sum())]
        halves = rng.random((len(Relation), count, count)) ** sharpness / 2
        return Prediction(kinds, rng.random((count, 3)), halves + halves.transpose(0, 2, 1))

    rng = np.random.default_rng(0)
    monkeypatch.setattr("inkread.layout.arranging.windows.MOST_PIECES", 24)
    monkeypatch.setattr("inkread.layout.evidence.seams.trimmed", lambda pieces, frame: pieces)
    for seed in range(400):
        image, lines, angle = random_page(seed)
        found = arranged(image, lines, angle, guess if seed % 2 else shipped)
        wanted = Counter(char.text for line in lines for char in line.chars)
        assert Counter("".join("".join(block.text for block in found).split())) == wanted, seed
        assert Counter(c.text for b in found for line in b.lines for c in line.chars) == wanted, (
            seed
        )


def test_a_network_that_gives_no_numbers_loses_no_line():
    class Diverged(Runtime):
        def open(self, *_, **__):
            return lambda pieces, pairs, _: [pieces[:, :12] * np.nan, pairs[:5] * np.nan]

    predict = model_folder.load(None, "layout").open_reader(Diverged())
    for seed in range(10):
        image, lines, angle = random_page(seed)
        found = "".join(block.text for block in arranged(image, lines, angle, predict))
        assert set(found.replace("\n", " ")) | {" "} == {" ", *"".join(line.text for line in lines)}


def test_what_two_lines_both_read_is_kept_once(shipped):
    def line(text, left):
        band = Band.around(np.array([[left, 50], [left + 20 * len(text), 50]]), np.full(2, 22), 1)
        centres = (np.arange(len(text)) + 0.72) / (len(text) + 0.44)
        return build_line(band, Transcript(text, 1, np.ones(len(text)), centres), 300, 100)

    page = np.full((100, 300, 3), 255, np.uint8)
    (block,) = arranged(page, [line("河北省秦", 20), line("省秦皇岛市", 60)], 0, shipped)
    assert block.text == "河北 省秦皇岛市"


def test_long_names_of_one_length_are_a_column_of_their_table(reader):
    names = [
        f"{city}市第一人民医院急诊科" for city in ("南京", "苏州", "无锡", "常州", "扬州", "徐州")
    ]
    rows = [[name, f"{40 + k}", f"{k + 2}18.50"] for k, name in enumerate(names)]
    (page,) = reader.read(placed((760, 340), grid(rows, (40, 420, 600), pitch=40))).pages
    assert [table.rows for table in page.tables] == [rows]


@pytest.mark.parametrize("angle", [90, 270])
def test_a_passage_on_its_side_within_an_upright_page(reader, angle):
    side = ["First of the notes", "Second of the notes", "Third of the notes"]
    image = drawing.page([*drawing.NOTICE, *drawing.NOTICE, *[""] * 9])
    image.paste(drawing.page(side).rotate(angle, expand=True), (60, 500))
    assert reader.read(image).text.splitlines() == [*drawing.NOTICE * 2, *side]
