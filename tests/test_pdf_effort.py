"""A page with its own text gets only the detection and the verification that it needs."""

import drawing
import pdfs
import pytest
from pdfs import TYPED, draw, paste, saved

from inkread.detection.detector import Detector
from inkread.recognition.recognizer import Recognizer, Skim


@pytest.fixture
def detections(monkeypatch):
    calls, detect = [], Detector.detect
    monkeypatch.setattr(Detector, "detect", lambda *given: calls.append(1) or detect(*given))
    return calls


def typed_with(commands):
    pdf = pdfs.typed()
    draw(pdf, pdf.pages[0], commands)
    return saved(pdf)


@pytest.mark.parametrize(
    "commands",
    [
        "0.4 w 40 40 m 200 40 l S 60 30 m 64 30 l S",  # a footnote's rule and an underscore
        "0.5 w 30 20 340 160 re S 30 60 m 370 60 l S 200 20 m 200 60 l S",
        "0.9 0.9 1 rg 30 15 340 45 re f",
    ],
)
def test_rules_frames_and_tints_need_no_detection(reader, detections, commands):
    assert reader.read(typed_with(commands)).text.split() == " ".join(TYPED).split()
    assert not detections


@pytest.mark.parametrize(
    ("ink", "paper"), [("black", "white"), ("white", "black"), ("#aaa", "white")]
)
@pytest.mark.parametrize("dpi", [144, 400])
def test_text_in_a_picture_between_rules_is_read(reader, ink, paper, dpi):
    pdf = pdfs.typed()
    paste(pdf, pdf.pages[0], drawing.page(["Total 4071"], ink=ink, paper=paper), 40, 10, dpi)
    draw(pdf, pdf.pages[0], "0.4 w 20 5 360 190 re S")
    assert "Total 4071" in reader.read(saved(pdf)).text


def test_letters_drawn_with_level_and_upright_strokes_are_read(reader):
    strokes = {
        "H": [(0, 0, 0, 2), (1, 0, 1, 2), (0, 1, 1, 1)],
        "E": [(0, 0, 0, 2), (0, 0, 1, 0), (0, 1, 1, 1), (0, 2, 1, 2)],
        "F": [(0, 0, 0, 2), (0, 1, 1, 1), (0, 2, 1, 2)],
        "T": [(0.5, 0, 0.5, 2), (0, 2, 1, 2)],
    }
    lines = [
        f"{40 + 12 * k + 8 * a} {30 + 6 * b} m {40 + 12 * k + 8 * c} {30 + 6 * d} l S"
        for k, letter in enumerate("THEFT")
        for a, b, c, d in strokes[letter]
    ]
    assert "THEFT" in reader.read(typed_with("1 w 2 J " + " ".join(lines))).text


def test_only_a_doubtful_font_gets_the_full_trunk(reader, monkeypatch):
    skims, draft = set(), Recognizer.draft

    def recorded(self, crops, efforts):
        skims.update(effort.skim for effort in efforts)
        return draft(self, crops, efforts)

    monkeypatch.setattr(Recognizer, "draft", recorded)
    reader.read(saved(pdfs.typed()))
    assert skims == {Skim.ALWAYS}
    shifted = pdfs.typed(mapping=lambda code: chr(code + 1))
    assert reader.read(saved(shifted)).text.split() == " ".join(TYPED).split()
    assert Skim.NEVER in skims
