"""A page with its own text gets only the detection and the verification that it needs."""

import drawing
import pdfs
import pytest
from pdfs import TYPED, draw, paste, saved
from pikepdf import Dictionary, Name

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
        "0.9 g 30 15 340 14 re f 0.5 w 30 40 340 16 re S 200 40 m 200 56 l S",  # one line high
    ],
)
def test_rules_frames_and_tints_need_no_detection(reader, detections, commands):
    assert reader.read(typed_with(commands)).text.split() == " ".join(TYPED).split()
    assert not detections


@pytest.mark.parametrize("shift", [0, 0.3])
def test_text_that_is_printed_three_times_for_bold_needs_no_detection(reader, detections, shift):
    pdf = pdfs.typed()
    bold = (f"BT /F0 14 Tf {40 + k * shift} 40 Td (All bills in full) Tj ET" for k in range(3))
    draw(pdf, pdf.pages[0], " ".join(bold))
    assert reader.read(saved(pdf)).text.split() == " ".join([*TYPED, "All bills in full"]).split()
    assert not detections


@pytest.mark.parametrize("y", [30, 400, 740])
def test_only_the_rows_around_a_picture_are_searched_on_a_framed_page(reader, searched, y):
    pdf = pdfs.blank((612, 792))
    pdfs.type_on(pdf, pdf.pages[0], TYPED, 40, 600)
    paste(pdf, pdf.pages[0], drawing.tight("Total 4071", 28, 4), 300, y)
    draw(pdf, pdf.pages[0], "0.5 w 20 20 572 752 re S")
    assert "Total 4071" in reader.read(saved(pdf)).text
    assert sum(tile.shape[1] for tile in searched) <= 256


@pytest.mark.parametrize(
    ("ink", "paper"), [("black", "white"), ("white", "black"), ("#aaa", "white")]
)
@pytest.mark.parametrize("dpi", [144, 400])
def test_text_in_a_picture_between_rules_is_read(reader, ink, paper, dpi):
    pdf = pdfs.typed()
    paste(pdf, pdf.pages[0], drawing.page(["Total 4071"], ink=ink, paper=paper), 40, 10, dpi)
    draw(pdf, pdf.pages[0], "0.4 w 20 5 360 190 re S")
    assert "Total 4071" in reader.read(saved(pdf)).text


@pytest.mark.parametrize("frame", ["", "30 26 200 20 re S"])
def test_letters_drawn_with_level_and_upright_strokes_are_read(reader, frame):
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
    assert "THEFT" in reader.read(typed_with(f"1 w 2 J {frame} " + " ".join(lines))).text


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


def sheets(*mappings):
    """A page for each mapping, with the same words in the same face."""
    pdf = pdfs.blank(*[(400, 200)] * len(mappings))
    for page, mapping in zip(pdf.pages, mappings, strict=True):
        pdfs.type_on(pdf, page, TYPED, 40, 150, mapping=mapping)
    return saved(pdf)


def test_the_glyphs_of_a_sound_font_are_read_once(reader, monkeypatch):
    counts, draft = [], Recognizer.draft
    monkeypatch.setattr(Recognizer, "draft", lambda *a: counts.append(len(a[1])) or draft(*a))
    file = sheets(None, None, None)
    pages = reader.separate_pages(file)
    first, at_first = next(pages), sum(counts)
    *_, last = pages
    assert 0 < sum(counts) <= at_first
    assert last.blocks == first.blocks
    assert last == next(reader.separate_pages(file, pages=[3]))


@pytest.mark.parametrize(
    "mapping",
    [
        lambda code: chr(code + 1),
        lambda _: "e",
        lambda code: chr(code) if chr(code) in "etaoin" else chr(0x4E00 + 37 * code),
    ],
    ids=["shifted", "all one letter", "right only in its commonest letters"],
)
def test_a_sound_font_does_not_vouch_for_a_broken_one_of_the_same_face(reader, mapping):
    pages = reader.read(sheets(None, mapping, None)).pages
    assert [page.text_replaced for page in pages] == [False, True, False]
    assert pages[1].text.split() == " ".join(TYPED).split()


def test_text_in_the_appearance_of_a_link_is_read(reader):
    pdf = pdfs.typed()
    page = pdf.pages[0]
    look = pdf.make_stream(b"BT /F0 14 Tf 4 8 Td (Total 4071) Tj ET", Resources=page.Resources)
    look.Subtype, look.BBox = Name.Form, [0, 0, 120, 30]
    page.Annots = [Dictionary(Subtype=Name.Link, Rect=[40, 10, 160, 40], AP=Dictionary(N=look))]
    assert "Total 4071" in reader.read(saved(pdf)).text
