"""What is made of the network's doubts: language, a page's habits, marks and allowed characters."""

import itertools
import math
import random
import string
from collections import Counter

import drawing
import numpy as np
import pytest
import unspellable
from PIL import Image, ImageDraw, ImageFilter

import inkread
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import PlacedText, Transcript
from inkread.models import ngrams
from inkread.recognition import beam, ctc, punctuation
from inkread.recognition.allowed import AllowList
from inkread.recognition.classifier import TopClasses
from inkread.recognition.conventions import Conventions
from inkread.recognition.language import LanguagePrior

DIGITS = "0123456789"
SHARP = np.asarray(drawing.tight("Sharp print", 30, 4))
BLURRED = np.asarray(drawing.tight("Soft print", 30, 4).filter(ImageFilter.GaussianBlur(2)))


def chosen(*stretches, crop=BLURRED, page=(), probability=1):
    pieces = [{each: 1.0} if isinstance(each, str) else each for each in stretches]
    prior = LanguagePrior(crop, Conventions(page), Transcript.of("draft", probability))
    return next(iter(beam.averaged([beam.search(pieces, prior)])))


def transcript(text):
    return Transcript(text, 1.0, np.ones(len(text)), (np.arange(len(text)) + 0.5) / len(text))


@pytest.mark.parametrize("seed", range(20))
def test_stretches_give_each_text_the_probability_of_all_its_paths(seed, monkeypatch):
    monkeypatch.setattr(ctc, "MIN_RELATIVE_PROBABILITY", 0)
    monkeypatch.setattr(ctc, "CONFIDENT", 1 - 1e-9)
    chances = np.random.default_rng(seed)
    table = np.eye(3)[chances.integers(3, size=9)]
    for frame in chances.choice(9, 2, replace=False):
        table[frame] = 0.1 + 0.7 * chances.dirichlet(np.ones(3))
    peaks = TopClasses(table[:, 0], np.tile([1, 2], (9, 1)), table[:, 1:])
    texts = Counter()
    for pieces in itertools.product(*(each.items() for each in ctc.segments(peaks))):
        texts[sum((spelled for spelled, _ in pieces), ())] += math.prod(p for _, p in pieces)
    assert list(texts.values()) == pytest.approx(ctc.likelihoods(table, list(texts)))
    assert texts.total() == pytest.approx(1)


@pytest.mark.parametrize("context", [" the", " inter", " 0.", "有限"])
def test_ngram_probabilities_sum_to_one(context):
    model, state = ngrams.shipped(), ""
    for character in context:
        state, _ = model.step(state, character)
    common = set(ngrams.folded(string.printable[:95] + "公的，。责制度性合元度"))
    costs = (model.step(state, character)[1] for character in common)
    assert sum(math.exp(-cost) for cost in costs if cost is not None) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("stretches", "wanted"),
    [
        (["rest", {"e": 0.55, "a": 0.45}, "urant"], "restaurant"),
        (["有限公", {"同": 0.6, "司": 0.4}], "有限公司"),
        (["he", {"I": 0.85, "l": 0.15}, "p me"], "help me"),
        (["20", {"l": 0.6, "1": 0.4}, "9"], "2019"),
        (["见（图三", {")": 0.7, "）": 0.3}], "见（图三）"),
        (["a “word", {'"': 0.7, "”": 0.3}], "a “word”"),
    ],
)
def test_language_settles_doubt(stretches, wanted):
    assert chosen(*stretches) == wanted


def test_language_leaves_what_is_legible():
    assert chosen("Market", {"d": 0.85, "i": 0.15}, "ng") == "Marketdng"
    assert chosen("Market", {"d": 0.55, "i": 0.45}, "ng", crop=SHARP) == "Marketdng"
    assert chosen("Market", {"d": 0.55, "i": 0.45}, "ng") == "Marketing"
    assert chosen("Nyqayr", {"": 0.81, " ": 0.19}, "dau") == "Nyqayrdau"


def test_language_has_a_say_in_a_sharp_line_that_is_doubtful_all_over():
    handwriting = {"crop": SHARP, "probability": 0.2}
    assert chosen("Market", {"d": 0.55, "i": 0.45}, "ng", **handwriting) == "Marketing"


@pytest.mark.parametrize(
    ("round_ones", "end", "wanted"),
    [(0.7, "17号", "〔2023〕"), (0.95, "17号", "（2023）"), (0.7, "京01民初17号", "（2023）")],
)
def test_a_document_number_settles_doubtful_brackets(round_ones, end, wanted):
    left, right = ({own: round_ones, other: 1 - round_ones} for own, other in ("（〔", "）〕"))
    assert chosen("见", left, "2023", right, end) == f"见{wanted}{end}"


@pytest.mark.parametrize("rival", ["8", "", "33", "3,", "."])
def test_language_has_no_say_in_amounts(rival):
    assert chosen("1,2", {"3": 0.51, rival: 0.49}, "4.50") == "1,234.50"
    assert chosen("12", {"3": 0.49, rival: 0.51}, "45") == f"12{rival}45"
    assert chosen("3,", {"": 0.51, " ": 0.49}, "198.25") == "3,198.25"


@pytest.mark.parametrize("kind", unspellable.KINDS)
def test_legible_random_strings_are_not_changed_by_language(reader, monkeypatch, kind):
    random.seed(kind)
    texts = [unspellable.KINDS[kind]() for _ in range(80)]
    crops = [drawing.tight(text, random.randint(18, 36), 4) for text in texts]
    with_language = reader.recognize(crops)
    monkeypatch.setattr(LanguagePrior, "candidates", lambda _, readings: readings)
    monkeypatch.setattr(LanguagePrior, "extension_factor", lambda *_: 1)
    right = [k for k, plain in enumerate(reader.recognize(crops)) if plain.text == texts[k]]
    assert len(right) > 70
    assert [with_language[k].text for k in right] == [texts[k] for k in right]


def test_a_page_keeps_to_its_forms():
    apostrophe = ["l", {"’": 0.7, "'": 0.3}, "eau"]
    assert chosen(*apostrophe) == "l’eau"
    assert chosen(*apostrophe, page=["c'est d'abord", "l'ami qu'il a", "j'ai"]) == "l'eau"
    radical = [{"软": 0.7, "軟": 0.3}]
    assert chosen(*radical, crop=SHARP) == "软"
    assert chosen(*radical, crop=SHARP, page=["這個軟體會檢查網路連線與設定"]) == "軟"


def test_a_doubtful_x_in_a_sum_is_a_times_sign():
    band = Band(np.array([[[10, 10], [210, 10]], [[10, 30], [210, 30]]], float))
    line = PlacedText(band, Transcript.of("6.1 X 4=", 0.5))
    assert punctuation.normalized(Pyramid(SHARP), line).transcript.text == "6.1 × 4="


@pytest.mark.parametrize(("read", "wanted"), [("¥7∅", "¥70"), ("1.∅5", "1.05"), ("∅12", "∅12")])
def test_a_slashed_zero_in_a_number_is_a_digit(read, wanted):
    band = Band(np.array([[[10, 10], [210, 10]], [[10, 30], [210, 30]]], float))
    line = PlacedText(band, Transcript.of(read, 0.5))
    assert punctuation.normalized(Pyramid(SHARP), line).transcript.text == wanted


def test_a_traditional_name_stays_on_a_simplified_page():
    page = ["这个软件会检查网络连线与设定，并记录错误"] * 9
    assert chosen("陈", {"暉": 0.95, "晖": 0.05}, page=page) == "陈暉"


@pytest.mark.parametrize(
    ("segments", "wanted"),
    [
        (["伝統", {"芸": 0.55, "的": 0.45}, "能"], "伝統芸能"),
        (["ありがと", {"う": 0.55, "了": 0.45}], "ありがとう"),
        (["コ", {"一": 0.6, "ー": 0.4}, "ヒー"], "コーヒー"),
        (["努", {"カ": 0.6, "力": 0.4}, "する"], "努力する"),
    ],
)
def test_japanese_is_not_made_chinese(segments, wanted):
    assert chosen(*segments, page=["これは日本語の文です"]) == wanted


def test_a_doubtful_kana_on_a_chinese_page_is_its_hanzi():
    assert chosen("出", {"ロ": 0.7, "口": 0.3}, page=["商品出口报关单"]) == "出口"


@pytest.mark.parametrize(
    ("before", "symbol", "rival"), [("坡度3", "‰", "%"), ("10", "⁹", "9"), ("国发", "〔", "（")]
)
def test_language_does_not_prefer_a_symbols_look_alike(before, symbol, rival):
    assert chosen(before, {symbol: 0.55, rival: 0.45}) == before + symbol


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("十十", "++"),
        ("十", "十"),
        ("xiăo māo zài", "xiǎo māo zài"),
        ("după masă", "după masă"),
        ("IⅣ类", "Ⅳ类"),
        ("3 x 4 = 12", "3 x 4 = 12"),
        ("8.29✗100=", "8.29×100="),
        ("✗ 3 wrong", "✗ 3 wrong"),
        ("大阪 ・ 関西の 『旅』", "大阪・関西の『旅』"),
        ("·第一项", "• 第一项"),
        ("列夫·托尔斯泰", "列夫·托尔斯泰"),
        ("到 testing ，再到 stable 。", "到 testing，再到 stable。"),
        ("Acme Inc.", "Acme Inc."),
        ("命名方案:", "命名方案："),
        ("姓名:张三,电话:", "姓名:张三,电话:"),
        ("。這會解除補丁。", "• 這會解除補丁。"),
        ("run the script （见） before it", "run the script（见）before it"),
        ("2024–01-07, 1990–95", "2024-01-07, 1990–95"),
        ("01–07 00:34", "01-07 00:34"),
    ],
)
def test_marks_are_settled(text, wanted):
    band = Band(np.array([[[10, 10], [210, 10]], [[10, 30], [210, 30]]], float))
    blank = Pyramid(np.full((40, 400, 3), 255, np.uint8))
    settled = punctuation.normalized(blank, PlacedText(band, transcript(text))).transcript
    assert settled.text == wanted
    assert len(settled.centres) == len(settled.confidences) == len(wanted)


@pytest.mark.parametrize(
    ("printed", "wanted"), [("脚本（见）B", "脚本（见）B"), ("脚本　（见）　B", "脚本 （见） B")]
)
def test_a_space_beside_a_wide_bracket_is_kept_only_where_print_has_a_gap(printed, wanted):
    read, size = "脚本 （见） B", 20
    edges = np.array([drawing.font(size).getlength(printed[:k]) for k in range(len(printed) + 1)])
    centres = (edges[:-1] + edges[1:]) / 2
    if "　" not in printed:
        centres = np.insert(centres, [2, 5], edges[[2, 5]])
    band = Band.around(np.array([[10, 20], [10 + edges[-1], 20]]), np.full(2, size), 1)
    line = PlacedText(band, Transcript(read, 1.0, np.ones(len(read)), centres / edges[-1]))
    blank = Pyramid(np.full((40, 400, 3), 255, np.uint8))
    assert punctuation.normalized(blank, line).transcript.text == wanted


@pytest.mark.parametrize(("beyond", "wanted"), [("." * 40, "Preface"), ("_" * 20, "Preface.")])
def test_the_first_dot_of_a_leader_is_no_full_stop(beyond, wanted):
    page = Pyramid(np.asarray(drawing.placed((600, 60), [(10, 30, 26, f"Preface.{beyond}")])))
    end = 10 + drawing.font(26).getlength("Preface.")
    band = Band(np.array([[[10, 18], [end, 18]], [[10, 44], [end, 44]]], float))
    line = punctuation.normalized(page, PlacedText(band, transcript("Preface.")))
    assert line.transcript.text == wanted


@pytest.mark.parametrize(
    ("allowed", "text", "wanted"),
    [
        (DIGITS, "Total 1O5", "105"),
        (DIGITS, "OIL 12.5kg", "12 5"),
        (DIGITS + ".-", "No.7 –12.5kg", ".7 -12.5"),
        (DIGITS, "O", "0"),
        ("ABCO12", "ab0-12", "ABO 12"),
        ("京A123", "京A·123号", "京A 123"),
        (DIGITS, "none", ""),
    ],
)
def test_only_allowed_characters_are_given(allowed, text, wanted):
    alphabet = inkread.models.model_folder.load(None, "recognizer").alphabet
    assert AllowList(allowed, alphabet).applied(transcript(text)).text == wanted


def test_allow_applies_to_pages_and_crops(notice):
    reader = inkread.Reader(threads=1, allow=DIGITS + ".-")
    lines = reader.read(notice).pages[0].lines
    assert [line.text for line in lines] == ["12.50", "021-4478-9036"]
    assert [char.text for char in lines[0].chars] == list("12.50")
    assert reader.read(notice.rotate(180)).text == reader.read(notice).text
    crops = [drawing.tight(text, 30, 4) for text in ("4O7l", "Meter")]
    assert [each.text for each in reader.recognize(crops)] == ["4071", ""]


def test_a_reader_with_other_options_leaves_the_first_as_it_was(reader, notice):
    before = reader.read(notice)
    options = {"accurate": True, "allow": DIGITS}
    wanted = inkread.Reader(threads=1, **options).read(notice)
    assert reader.with_options(**options).read(notice) == wanted != before
    assert (
        reader.read(notice) == reader.with_options(**options).with_options().read(notice) == before
    )


def test_allow_on_the_command_line(cli_here, tmp_path, notice):
    notice.save(tmp_path / "a.png")
    assert cli_here("read", "a.png", "--allow", DIGITS + "-.").out.split() == [
        "12.50",
        "021-4478-9036",
    ]
    assert cli_here("read", "a.png", "--allow", " ").returncode == 2
    unknown = cli_here("read", "a.png", "a.png", "--allow", "12ж")
    assert (unknown.returncode, unknown.err.count("\n"), unknown.out) == (1, 1, "")
    assert "ж" in unknown.err


@pytest.mark.parametrize("accurate", [False, True])
def test_tall_crops_are_read_either_way_up(accurate):
    word = drawing.tight("Station", 30, 4)
    column = drawing.placed((44, 156), drawing.in_columns(["欢迎光临"], 6, 24))
    crops = [word.rotate(90, expand=True), word.rotate(-90, expand=True), column]
    crops += [drawing.tight(character, 40, 4) for character in "17"]
    readings = inkread.Reader(threads=1, accurate=accurate).recognize(crops)
    assert [each.text for each in readings] == ["Station", "Station", "欢迎光临", "1", "7"]


@pytest.mark.parametrize("size", [(300, 200), (200, 300), (120, 120)])
def test_a_picture_is_not_read_as_one_large_character(reader, size):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle((12, 12, size[0] - 12, size[1] - 12), fill=(30, 40, 80))
    assert reader.read(image).text == ""
