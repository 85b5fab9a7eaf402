"""Writing that is not read leaves a mark, and nothing else does."""

import hashlib
import shutil

import cv2
import drawing
import numpy as np
import onnx
import pytest
from drawing import NOTICE, bounds
from marks import falls_short
from PIL import Image, ImageDraw

import inkread
from inkread.core.characters import UNREAD
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript, UnreadRun
from inkread.models import model_folder
from inkread.recognition import probe, unread
from inkread.recognition.borrowed_probe import BorrowedProbe
from inkread.recognition.crops import cut
from inkread.runtime import Runtime

PARTLY_READ = {
    "東京의天文台": "東京�天文台",
    "호텔予約센터": "�予約�",
    "中国의스트리트댄스大会": "中国�大会",
    "Seoul 서울특별시 중구 04524": "Seoul � 04524",
    "Invoice не оплачен until 2027": "Invoice � until 2027",
    "Внимание keep dry": "� keep dry",
    "Total 120 ευχαριστουμε": "Total 120 �",
}
NOT_READ = ["안녕하세요 만나서 반갑습니다", "Пожалуйста закройте дверь", "정말감사합니다"]
ORNAMENTED = [
    "Introduction . . . . . . . . . . . . 12",
    "第一章 总则……………………3",
    "Name ______________ Date ________",
    "姓名：　　　性别：　　年龄：",
    "☐ 同意 ☑ 不同意 □ 弃权",
    "● First ◆ Second ▶ Third ★",
    "☎ 021-4478 ♨ 温泉 ♻ 回收 ⚠ 注意",
    "Total ------------ 12.50",
    "α = 0.05, Δt = 3 μs",
    "卜先生一力承担八千工夕",
]


def written(document):
    return [line.text for line in document.pages[0].lines]


def scrawl():
    """A line of print, bent until it is as illegible as a signature."""
    image = np.asarray(drawing.page(["鑫馨麟 藏疆 爨灝 釁鬱籲"], 36))
    rows, columns = image.shape[:2]
    shifts = np.random.default_rng(0).normal(0, 3, (rows // 7, columns // 7, 2))
    places = np.indices((columns, rows)).T + cv2.resize(shifts, (columns, rows))
    bent = cv2.remap(
        image, places.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=[255] * 3
    )
    return Image.fromarray(bent)


@pytest.mark.parametrize("colours", [{}, {"ink": "white", "paper": "navy"}])
@pytest.mark.parametrize("size", [16, 28, 60])
def test_each_run_gets_one_mark_in_its_place(reader, size, colours):
    document = reader.read(drawing.page(list(PARTLY_READ), size, **colours))
    assert written(document) == list(PARTLY_READ.values())
    assert all(line.confidence < 0.5 for line in document.pages[0].lines)


def test_recognize_marks_runs_and_whole_lines(reader):
    crops = [drawing.tight(text, margin=4) for text in [*PARTLY_READ, *NOT_READ]]
    readings = reader.recognize(crops)
    assert [each.text for each in readings] == [*PARTLY_READ.values(), *[UNREAD] * len(NOT_READ)]
    assert all(each.confidence < 0.5 for each in readings)


@falls_short("a hanzi right beside hangul can be taken into its run")
def test_hanzi_between_runs_are_kept(reader):
    image = drawing.page(["이것은料理와子女에게出하였습니다。", "会場은저쪽편의建物"], 40)
    assert written(reader.read(image)) == ["�料理�子女�出�。", "会場�建物"]


def test_a_mark_covers_its_run_and_has_no_confidence(reader):
    text, size = "中国의스트리트大会", 40
    (line,) = reader.read(drawing.page([text], size)).pages[0].lines
    assert [char.confidence > 0 for char in line.chars] == [True, True, False, True, True]
    edges = [2 * size + drawing.font(size).getlength(text[:k]) for k in (0, 1, 2, 7, 8, 9)]
    for char, *wanted in zip(line.chars, edges, edges[1:], strict=False):
        assert bounds(char.polygon)[::2] == pytest.approx(wanted, abs=0.35 * size)


@pytest.mark.parametrize(
    ("row", "wanted"),
    [
        (0, "東京�天文台�見学"),
        (1, "明日�会社�行�"),
    ],
)
def test_columns_get_marks(reader, row, wanted):
    columns = ["東京의天文台를見学", "明日은会社에行합니다"]
    (page,) = reader.read(drawing.placed((260, 440), drawing.in_columns(columns, 150, 60))).pages
    assert (page.text.splitlines()[row], page.angle) == (wanted, 0)


@pytest.mark.parametrize("row", range(4))
def test_japanese_is_read_and_gets_no_mark(reader, row):
    lines = ["この料理は子供に出さないでください。", "東京の天文台"]
    lines += "ホテル予約センター", "ありがとうございます"
    assert written(reader.read(drawing.page(lines, 28)))[row] == lines[row]


@pytest.mark.parametrize("others", [[], NOTICE[:2]])
def test_lines_in_another_script_are_kept_as_marks(reader, others):
    image = drawing.page([*others, *NOT_READ])
    (page,) = reader.read(image).pages
    assert ([line.text for line in page.lines], page.angle) == ([*others, *UNREAD * 3], 0)
    assert [line.confidence for line in page.lines[-3:]] == [0] * 3
    corners = [point for line in page.lines for char in line.chars for point in char.polygon]
    assert bounds(corners) == pytest.approx(drawing.ink_box(image), abs=10)


@pytest.mark.parametrize("text", NOT_READ)
def test_a_tightly_cut_line_in_another_script(reader, text):
    assert reader.read(drawing.tight(text)).text == UNREAD


def test_an_illegible_line_is_kept_as_a_mark(reader):
    assert written(reader.read(scrawl())) == [UNREAD]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page_gets_the_same_marks(reader, angle):
    (page,) = reader.read(drawing.page(list(PARTLY_READ)).rotate(-angle, expand=True)).pages
    assert ([line.text for line in page.lines], page.angle) == (list(PARTLY_READ.values()), angle)


@pytest.mark.parametrize("size", [14, 26, 50])
def test_leaders_gaps_and_symbols_get_no_mark(reader, size):
    assert UNREAD not in reader.read(drawing.page(ORNAMENTED, size)).text
    crops = [drawing.tight(text, size, 3) for text in ORNAMENTED]
    assert UNREAD not in "".join(each.text for each in reader.recognize(crops))


def test_barcodes_and_shapes_get_no_mark(reader):
    image, random = drawing.page([*NOTICE[:2], "", "", "", ""]), np.random.default_rng(0)
    pen = ImageDraw.Draw(image)
    for x in 50 + random.integers(4, 9, 40).cumsum():
        pen.rectangle((x, 140, x + random.integers(3), 180), "black")
    for x in range(50, 330, 40):
        pen.regular_polygon((x, 230, 14), int(random.integers(3, 8)), outline="black", width=2)
    assert UNREAD not in reader.read(image).text


def test_allow_drops_marks_but_keeps_the_low_confidence(reader):
    image = drawing.page(["Room 12 не входить 34", "Room 56", NOT_READ[0]])
    lines = reader.with_options(allow="0123456789").read(image).pages[0].lines
    assert [(line.text, line.confidence > 0.5) for line in lines] == [
        ("12 34", False),
        ("56", True),
        (UNREAD, False),
    ]
    kept = reader.with_options(allow="0123456789" + UNREAD).read(image)
    assert written(kept) == ["12 � 34", "56", UNREAD]


def test_another_model_gets_marks_too(tmp_path):
    custom = inkread.Reader(model=shutil.copytree(model_folder.SHIPPED, tmp_path / "m"), threads=1)
    image = drawing.page(["東京의天文台", *NOTICE[:3], NOT_READ[0]])
    assert written(custom.read(image)) == ["東京�天文台", *NOTICE[:3], UNREAD]


@pytest.mark.parametrize(
    ("text", "others"),
    [("감사합니다", "감사합니다"), ("ありがとう", "中文"), ("ありがとう", "中の")],
)
def test_a_script_is_marked_unless_another_model_reads_it(text, others):
    """The shipped model reads kana, but another may have few or none."""
    band = Band(np.array([[[52, 39], [182, 39]], [[52, 67], [182, 67]]], float))
    crop = cut(Pyramid(np.asarray(drawing.page([text]))), band)
    read = Transcript(text, 0.1, np.full(5, 0.6), np.linspace(0.13, 0.87, 5))
    nothing = Transcript("", 1, np.zeros(0), np.zeros(0))
    probed = BorrowedProbe(Runtime(), text)([(crop, read)])
    probed += BorrowedProbe(Runtime(), others)([(crop, nothing)])
    assert [unread.marked(each).text for each in probed] == [text, UNREAD]


@pytest.mark.parametrize(
    ("text", "runs", "wanted"),
    [  # a run is given as the places of the characters at its ends
        ("ab cd", [(1.4, 2.6)], "ab � cd"),
        ("ab P cd", [(2.5, 3.5)], "ab � cd"),
        ("ab , cd", [(1.2, 1.4), (1.6, 1.8)], "ab �, cd"),
        ("中卜一国", [(0.5, 2.5)], "中�国"),
        ("中 国", [(-0.9, -0.4), (0.4, 0.8), (1.2, 1.6)], "�中�国"),
        ("MOCKBA", [(-0.5, 5.5)], "�"),
    ],
)
def test_marks_replace_look_alikes_and_join_across_spaces(text, runs, wanted):
    step = 1 / (len(text) + 1)
    spans = tuple(UnreadRun((start + 1) * step, (end + 1) * step, 0.99) for start, end in runs)
    centres = (np.arange(len(text)) + 1) * step
    result = unread.marked(Transcript(text, 1, np.ones(len(text)), centres, unread=spans))
    assert (result.text, len(result.unread)) == (wanted, wanted.count(UNREAD))
    assert result.confidence < 0.5


@pytest.mark.parametrize(
    ("text", "probability", "wanted"),
    [("AUDIO", 0.99, "AUDIO"), ("MOCKB", 0.99999, "�"), ("少天卜", 0.99999, "�天�")],
)
def test_a_run_needs_a_higher_probability_to_replace_what_was_read(text, probability, wanted):
    centres = (np.arange(len(text)) + 0.5) / len(text)
    confidences = np.array([0.5 if character == "少" else 0.99 for character in text])
    read = Transcript(text, 1, confidences, centres, unread=(UnreadRun(0, 1, probability),))
    assert unread.marked(unread.verified(read, frame=0.05)).text == wanted


@pytest.mark.parametrize(
    ("text", "confidence", "wanted"),
    [("ab e cd", 0.3, "ab � cd"), ("ab e cd", 0.99, "ab � e cd"), ("ab edge", 0.3, "ab � edge")],
)
def test_a_lone_doubtful_letter_beside_a_run_joins_it(text, confidence, wanted):
    centres, confidences = np.array([0.05, 0.1, 0.15, 0.62, 0.7, 0.8, 0.9]), np.ones(7)
    confidences[3] = confidence
    read = Transcript(text, 1, confidences, centres, unread=(UnreadRun(0.2, 0.6, 0.9999),))
    assert unread.marked(read).text == wanted


@pytest.mark.parametrize("prefix", ["", "skimmer_"])
def test_the_probes_were_fitted_to_the_shipped_weights(prefix):
    """After a change of the recognizer, run recipes/unread."""
    files = (model_folder.SHIPPED / f"{prefix}{name}.onnx" for name in ("visual", "context"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    assert onnx.load(probe.file_of(prefix)).doc_string == digest
