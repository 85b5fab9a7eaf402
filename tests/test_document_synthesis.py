"""The kinds of line that documents hold: amounts, notation, blanks, handwriting and displays."""

import json
import lzma
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import ImageFont

from inkread import InputError
from inkread.datasets import DatasetMeta, LabelledCrop
from inkread.datasets.image_stores import ImageStore
from inkread.synthesis import amounts, strokes, text_effects
from inkread.synthesis.drawn_glyphs import SegmentDisplay, check_box
from inkread.synthesis.fonts import EM
from inkread.synthesis.random_values import seed_all
from inkread.synthesis.resources import Resources
from inkread.synthesis.typesetting import BASELINE, TextStyle, typeset
from inkread.training.tasks.line_rows import LineSource, SingleCharacters

NOTO = Path(ImageFont.truetype("NotoSansCJK-Regular.ttc").path)
CROSS = [[[100, 400], [900, 400]], [[500, 850], [500, -50]]]


@pytest.fixture(scope="module")
def resources():
    return Resources(" 0123456789._[]⁹₂一年有个，（", fonts=[NOTO])


@pytest.fixture(autouse=True)
def seeded():
    seed_all(0)


def set_line(resources, text, ems=30, **options):
    font = resources.fonts.plainest
    return typeset(resources, text, TextStyle(font, font, EM, **options), ems)


def inked_rows(line, index):
    """The first and last row with ink at a character's centre, in ems above the baseline."""
    x = round(line.centres[index])
    rows = np.flatnonzero(line.mask[:, x - 2 : x + 3].any(1))
    return BASELINE - rows[0] / EM, BASELINE - rows[-1] / EM


def test_amounts_are_mostly_well_formed_in_either_convention():
    numbers = [re.search(r"\d.*\d|\d", amounts.amount())[0] for _ in range(2000)]
    english = [each for each in numbers if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", each)]
    german = [each for each in numbers if re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", each)]
    neither = [each for each in numbers if re.search(r",\d+\.\d+,|\.\d+,\d+\.", each)]
    assert len(english) > 4 * len(german) > 20 * len(neither) > 0


@pytest.mark.parametrize(
    ("text", "label"),
    [("有________个", "有_个"), ("有___", "有"), ("___个", "个"), ("1__2", "1__2")],
)
def test_a_blank_is_one_underscore_and_only_between_text(resources, text, label):
    assert set_line(resources, text).text == label


@pytest.mark.parametrize(("text", "least", "most"), [("0⁹", 0.25, 1), ("0₂", -0.3, 0.45)])
def test_raised_and_lowered_digits_leave_the_line(resources, text, least, most):
    line = set_line(resources, text, script_size=0.6)
    top, bottom = inked_rows(line, 1)
    assert line.text == text and least < bottom < top < most


def test_a_raised_citation_keeps_its_plain_label(resources):
    line = set_line(resources, "年[30]有", script_size=0.6)
    assert line.text == "年[30]有" and inked_rows(line, 3)[1] > 0.25


def test_a_stop_in_a_half_width_cell_has_a_gap_but_no_space(resources):
    line = set_line(resources, "3.8", half_width=True)
    before, after = np.diff(line.centres)
    assert line.text == "3.8" and after > 1.5 * before


def test_a_bracket_turns_with_its_column(resources):
    column = set_line(resources, "（一", column=True)
    assert np.subtract(*inked_rows(column, 0)) > 0.5 and np.subtract(*inked_rows(column, 1)) > 0.5


def test_a_display_lights_more_segments_for_8_than_for_1():
    for _ in range(20):
        display = SegmentDisplay()
        eight, one = ((display(each).bitmap > 128).sum() for each in "81")
        assert eight > 2 * one and display(".") and display("A") is None


def test_a_marked_box_has_ink_in_it_and_an_empty_one_has_none():
    def middle(character):
        bitmap = check_box(character).bitmap
        height, width = bitmap.shape
        return bitmap[height // 3 : -height // 3, width // 3 : -width // 3].max()

    assert all(middle("□") == 0 < middle("☒") for _ in range(20))


def test_a_pen_follows_the_strokes_but_never_twice_alike(tmp_path):
    file = tmp_path / "strokes.json.xz"
    file.write_bytes(lzma.compress(json.dumps({"十": CROSS}).encode()))
    (form,) = strokes.load([file])["十"]
    bitmaps = [strokes.write(form, 0.2, 2).bitmap for _ in range(10)]
    assert len({each.tobytes() for each in bitmaps}) == 10
    assert all(min(each.shape) > EM / 2 and (each > 128).mean() < 0.3 for each in bitmaps)


def test_a_damaged_file_of_strokes_is_named(tmp_path):
    (file := tmp_path / "strokes.json.xz").write_text("{}")
    with pytest.raises(InputError, match=r"strokes\.json\.xz"):
        strokes.load([file])


def test_a_seal_only_darkens_and_is_mostly_red():
    paper = torch.full((40, 3, 32, 160), 0.9)
    stamped = text_effects.stamped(paper, torch.zeros(40, 1, 32, 160))
    red, green, _ = (paper - stamped).sum((0, 2, 3))
    assert (stamped <= paper).all() and green > 2 * red > 0


class Shades(ImageStore):
    def pixels(self, row, image):
        return np.full((20, 20, 3), row, np.uint8)


@pytest.mark.parametrize(("texts", "length"), [("一二三", 5), (["一", "二三"], 1), ("123", 1)])
def test_only_sets_of_single_hanzi_are_packed_into_lines(texts, length):
    store = Shades(Path("labels"))
    crops = [LabelledCrop(store, row, "", text) for row, text in enumerate(texts)]
    rows = [LineSource(crop, crop.text, None, DatasetMeta(), 1) for crop in crops]
    row, image = SingleCharacters(rows).packed(rows[0], rows[0].load(), 5)
    assert len(row.text) == length
    assert row.text == "".join(texts[shade] for shade in image[0, 10::20, 0])
