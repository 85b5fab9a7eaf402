"""The baselines, languages and rotations in hOCR and ALTO."""

from xml.etree import ElementTree

import drawing
import numpy as np
import pdfs
import pytest
from PIL import Image, ImageDraw
from test_writers import block, document, line, written

from inkread import Block

TEXTS = [
    "All readers are welcome",
    "Happy people enjoy playing",
    "城南图书馆本周活动",
    "Size (in metres)",
]
SIZE, BASELINES = (700, 400), [80, 160, 240, 320]


def hocr(document, kind="line"):
    return ElementTree.fromstring(written(document, "hocr")).findall(f".//*[@class='ocr_{kind}']")


def alto(document, tag="TextLine"):
    return ElementTree.fromstring(written(document, "alto")).findall(f".//{{*}}{tag}")


def properties(element):
    pairs = (each.split() for each in element.get("title").split(";"))
    return {name: [float(value) for value in values] for name, *values in pairs}


def hocr_baseline(element):
    """Its two ends on the page, as a reader finds them in the box that it has turned upright."""
    facts = properties(element)
    turn = np.exp(1j * np.radians(facts.get("textangle", [0])[0]))
    box = np.array(facts["bbox"]).view(complex) * turn
    (slope, offset), run = facts["baseline"], np.array([0, np.ptp(box.real)])
    return (box.real.min() + run + 1j * (box.imag.max() + offset + slope * run)) / turn


def alto_baseline(element):
    points = element.get("BASELINE").split()
    return np.array([complex(*map(int, point.split(","))) for point in points])


@pytest.mark.parametrize("angle", [0, 4, 90, 180, 267])
def test_baselines_and_rotation_of_a_turned_page(reader, angle):
    image = Image.new("RGB", SIZE, "white")
    for text, y in zip(TEXTS, BASELINES, strict=True):
        ImageDraw.Draw(image).text((60, y), text, "black", drawing.font(36), anchor="ls")
    image = image.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white")
    read, quarter = reader.read(image), round(angle / 90) * 90
    for baselines in map(hocr_baseline, hocr(read)), map(alto_baseline, alto(read)):
        for points, y in zip(baselines, BASELINES, strict=True):
            upright = (points - complex(*image.size) / 2) * np.exp(1j * np.radians(angle))
            assert upright.imag + SIZE[1] / 2 == pytest.approx(y, abs=3.5)
            assert upright[0].real < upright[-1].real
    assert {properties(each).get("textangle", [0])[0] for each in hocr(read)} == {quarter}
    turned = *alto(read, "Page"), *alto(read, "TextBlock")
    assert {int(each.get("ROTATION", 0)) for each in turned} == {quarter}


def test_the_baseline_of_a_pdfs_own_text(reader):
    read = reader.read(pdfs.saved(pdfs.typed()))
    y = (200 - 150) * read.pages[0].dpi / 72
    for points in hocr_baseline(hocr(read)[0]), alto_baseline(alto(read)[0]):
        assert points.imag == pytest.approx(y, abs=1)


def test_vertical_chinese_is_not_turned_text(reader):
    columns = drawing.in_columns(["白日依山尽黄河", "春风不度玉门关", "目更上高楼远望"], 220, 60)
    read = reader.read(drawing.placed((320, 340), columns))
    assert {each.get("style") for each in hocr(read)} == {"writing-mode: vertical-rl"}
    blocks = alto(read, "TextBlock")
    assert {(each.get("BASEDIRECTION"), each.get("ROTATION")) for each in blocks} == {("ttb", None)}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Tickets cost 12.50", "en"),
        ("使用 Python 编程", "zh"),
        ("The word 茶 means tea", "en"),
        ("Добрый день", "und"),
        ("薬を飲まないで", "und"),
        ("10³ \ufffd", None),
    ],
)
def test_language_follows_the_script(text, language):
    read = document(block(text))
    assert {hocr(read, kind)[0].get("lang") for kind in ("page", "par", "line")} == {language}
    assert {alto(read, tag)[0].get("LANG") for tag in ("Page", "TextBlock", "TextLine")} == {
        language
    }


def test_a_line_may_have_another_language_than_its_block():
    read = document(Block("paragraph", "", (line("城南图书馆"), line("South Library"))))
    assert [each.get("lang") for each in (*hocr(read, "par"), *hocr(read))] == ["zh", "zh", "en"]
    assert [alto(read, "Page")[0].get(key) for key in ("LANG", "OTHERLANGS")] == ["zh", "en"]
