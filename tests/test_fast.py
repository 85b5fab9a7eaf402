"""The fast mode reads with the skimmer alone, and still shows doubt and unread writing."""

import json

import drawing
import pytest
from drawing import NOTICE
from PIL import ImageFilter

import inkread
from inkread.core.characters import UNREAD


@pytest.fixture
def fast(reader):
    return reader.with_options(fast=True)


def blurred(radius=1.3):
    return drawing.page(NOTICE, 14).filter(ImageFilter.GaussianBlur(radius))


def test_the_full_trunk_is_not_used(fast, notice, monkeypatch):
    monkeypatch.setattr(fast._page_reader.recognizer._reader._trunk, "_read", pytest.fail)
    assert fast.read(notice).text.splitlines() == NOTICE
    assert fast.read(drawing.page(["Exit"], 80).rotate(180)).text == "Exit"
    assert [each.text for each in fast.recognize([drawing.tight("Coffee", 26, 4)])] == ["Coffee"]


def test_by_default_the_full_trunk_reads_only_what_the_skimmer_doubts(reader, monkeypatch):
    trunk, given = reader._page_reader.recognizer._reader._trunk, []
    read = trunk.read
    monkeypatch.setattr(trunk, "read", lambda crops: given.extend(crops) or read(crops))
    assert reader.read(drawing.page(NOTICE)).text.splitlines() == NOTICE
    assert len(given) < len(NOTICE) / 2
    given.clear()
    reader.read(blurred(2))
    assert len(given) >= len(NOTICE) - 1


def test_wrong_lines_have_a_low_confidence(fast):
    pages = (fast.read(blurred(radius)).pages[0] for radius in (1.4, 1.7, 2, 2.3))
    wrong = [line.confidence for page in pages for line in page.lines if line.text not in NOTICE]
    assert len(wrong) >= 3
    assert sum(wrong) / len(wrong) < 0.6


def test_unread_writing_is_marked(fast):
    image = drawing.page(["Invoice не оплачен until 2027", "안녕하세요 만나서 반갑습니다"])
    lines = fast.read(image).pages[0].lines
    assert [line.text for line in lines] == [f"Invoice {UNREAD} until 2027", UNREAD]


def test_the_commands_take_it(cli_here, fast, reader, tmp_path):
    (image := blurred()).save(tmp_path / "a.png")
    pages = inkread.from_json(cli_here("read", "a.png", "--fast", "--format=json").out).pages
    assert pages == fast.read(image).pages != reader.read(image).pages
    drawing.tight("Coffee", 26, 4).save(tmp_path / "b.png")
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": "b.png", "text": "Coffee"}))
    assert json.loads(cli_here("eval", "labels.jsonl", "--fast", "--json").out)["images"] == 1


def test_it_excludes_accurate(cli_here, reader):
    with pytest.raises(ValueError, match="either fast or accurate"):
        reader.with_options(fast=True, accurate=True)
    for command, *modes in ("read", "--fast", "--accurate"), ("eval", "--accurate", "--fast"):
        done = cli_here(command, "a.png", *modes)
        assert done.returncode == 2
        assert "either --fast or --accurate" in done.err
