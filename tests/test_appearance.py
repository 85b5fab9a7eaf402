"""What the layout takes from the pixels besides text and rules."""

import cv2
import numpy as np
import pdfs
import pytest
from drawing import font
from PIL import Image, ImageDraw, ImageFilter

from inkread.core.geometry import Band, as_polygon
from inkread.core.imaging import Pyramid
from inkread.core.results import Line
from inkread.core.transcript import EmbeddedText
from inkread.layout import evidence
from inkread.layout.boxes import Frame
from inkread.layout.evidence import appearance, pictures
from inkread.layout.evidence.flattening import flattened
from inkread.layout.evidence.ink import Ink
from inkread.layout.words import embedded_line

LEVEL = Frame(1)
TEXTS = ["All readers are welcome to join", "Method", "城南图书馆本周活动安排", "4,817.20"]


def written(image, x, y, text, size=24, ink="black", **options):
    """Draws a text, with the left of its middle at (x, y), and returns it as a piece."""
    ImageDraw.Draw(image).text((x, y), text, ink, font(size), anchor="lm", **options)
    right = x + font(size).getlength(text)
    edges = np.array([[(x, y + side), (right, y + side)] for side in (-size / 2, size / 2)])
    steps = np.linspace(0, right - x, len(text) + 1)
    source = EmbeddedText(Band(edges), text, steps[:-1], steps[1:], False)
    return LEVEL.piece(embedded_line(source, *image.size))


def looks(image, pieces, frame=LEVEL):
    return appearance.measure(Pyramid(np.asarray(image)), frame, pieces)


@pytest.mark.parametrize("blur", [0, 1.2])
@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "navy")])
def test_bold_text_is_heavier_than_regular_text_of_any_size_and_script(ink, paper, blur):
    image = Image.new("RGB", (2400, 900), paper)
    regular, bold = (
        [
            written(image, x, 40 + 70 * (4 * k + row), text, size, ink, stroke_width=extra * size)
            for k, size in enumerate((24, 36, 56))
            for row, text in enumerate(TEXTS)
        ]
        for x, extra in ((20, 0), (1200, 0.025))
    )
    image = image.filter(ImageFilter.GaussianBlur(blur))
    assert looks(image, regular)[:, 0].max() < looks(image, bold)[:, 0].min()


@pytest.mark.parametrize(
    ("ink", "paper"),
    [((0, 0, 0), (255,) * 3), ((255,) * 3, (20, 60, 140)), ((200, 0, 0), (250, 240, 180))],
)
def test_colours_of_ink_and_ground(ink, paper):
    image = Image.new("RGB", (700, 260), paper)
    pieces = [written(image, 20, 40 + 60 * k, text, 36, ink) for k, text in enumerate(TEXTS)]
    assert abs(looks(image, pieces)[:, 2:] - np.divide(ink + paper, 255)).max() < 0.05


def test_italics_are_slanted():
    image = Image.new("RGB", (500, 60), "white")
    pieces = [written(image, 20, 30, TEXTS[0])]
    italic = image.transform(image.size, Image.AFFINE, (1, 0.21, -6, 0, 1, 0), Image.BICUBIC)
    assert looks(image, pieces)[0, 1] < 0.2 < 0.8 < looks(italic, pieces)[0, 1]


@pytest.mark.parametrize("force", [False, True])
def test_the_text_of_a_pdf_looks_the_same_as_its_pixels(reader, monkeypatch, force):
    pdf = pdfs.blank((400, 200))
    for row, face in enumerate(["Helvetica", "Helvetica-Bold", "Helvetica-Oblique"]):
        pdfs.type_on(pdf, pdf.pages[0], TEXTS[:1], 40, 150 - 40 * row, face=face)
    gathered, gather = [], evidence.gather
    monkeypatch.setattr(
        evidence, "gather", lambda *given: gathered.append(gather(*given)) or gathered[0]
    )
    reader.read(pdfs.saved(pdf), force=force)
    regular, bold, italic = gathered[0].looks[np.argsort([p.y for p in gathered[0].pieces])]
    assert 0.2 < bold[0] - regular[0] < 0.6
    assert regular[1] < 0.3 < 0.7 < italic[1]
    assert regular[2:] == pytest.approx([0, 0, 0, 1, 1, 1], abs=0.1)


def test_looks_are_finite_on_a_blank_page_too_long_for_opencv():
    image = Image.new("RGB", (100, 33_000), "white")
    pieces = [written(image, 5, 30 + 200 * k, "i", ink="white") for k in range(150)]
    assert np.isfinite(looks(image, pieces)).all()


def photograph(image, box):
    left, top, right, bottom = box
    blots = np.random.default_rng(0).integers(0, 220, (12, 16, 3), np.uint8)
    image.paste(Image.fromarray(blots).resize((right - left, bottom - top), Image.BICUBIC), box)


def bar_chart(image, box):
    left, top, right, bottom = box
    for k, share in enumerate((0.3, 0.55, 0.4, 1, 0.8)):
        x = left + k * (right - left - 36) / 4
        bar = x, bottom - share * (bottom - top), x + 36, bottom
        ImageDraw.Draw(image).rectangle(bar, "steelblue")


def line_chart(image, box):
    left, top, right, bottom = box
    draw = ImageDraw.Draw(image)
    draw.line([(left, top), (left, bottom), (right, bottom)], "black", 2)
    ys = bottom - np.array([40, 120, 70, 160, 110])
    draw.line(list(zip(np.linspace(left + 40, right - 40, 5), ys, strict=True)), "green", 3)


def report(paper="white"):
    """A page with three lines at its top, and its pieces."""
    image = Image.new("RGB", (1000, 1200), paper)
    return image, [written(image, 120, 100 + 32 * row, TEXTS[0], 20) for row in range(3)]


def pictures_in(image, pieces):
    page = Pyramid(np.asarray(image))
    found = pictures.find(page, LEVEL, pieces, looks(image, pieces)[:, 5:])
    return [(each.left, each.top, each.right, each.bottom) for each in found]


@pytest.mark.parametrize("draw", [photograph, bar_chart, line_chart])
@pytest.mark.parametrize("box", [(130, 240, 430, 460), (650, 900, 950, 1120)])
def test_a_picture_is_found_whole_however_far_from_the_text(draw, box):
    image, pieces = report()
    draw(image, box)
    assert pictures_in(image, pieces) == [pytest.approx(box, abs=10)]


def test_a_flowchart_is_one_picture():
    image, pieces = report()
    draw = ImageDraw.Draw(image)
    draw.line([(200, 340), (600, 340), (600, 540), (200, 540)], "black", 2)
    for x, y in [(200, 340), (600, 340), (600, 540), (200, 540)]:
        draw.rectangle((x - 80, y - 35, x + 80, y + 35), "white", "black", 2)
        pieces.append(written(image, x - 36, y, "Method", 20))
    assert pictures_in(image, pieces) == [pytest.approx((120, 305, 680, 575), abs=10)]


def test_a_seal_over_text_is_a_picture():
    image, pieces = report()
    ImageDraw.Draw(image).ellipse(box := (250, 60, 400, 210), outline="red", width=4)
    assert pictures_in(image, pieces) == [pytest.approx(box, abs=10)]


def test_grids_frames_tints_leaders_and_scanner_edges_are_no_pictures():
    image, pieces = report()
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((90, 60, 900, 200), 16, outline="black", width=2)
    draw.rectangle((100, 240, 900, 300), "lightblue")
    pieces.append(written(image, 120, 270, "Method", 20))
    for row, column in np.ndindex(6, 4):
        x, y = 100 + 200 * column, 340 + 50 * row
        draw.rectangle((x, y, x + 200, y + 50), "silver" if row < column else None, "black")
    for row in range(8):
        pieces.append(written(image, 120, 700 + 26 * row, "Method", 20))
        draw.text((220, 700 + 26 * row), ". " * 50, "black", font(20), anchor="lm")
    draw.polygon([(0, 0), (40, 0), (15, 500), (45, 600), (10, 1200), (0, 1200)], "black")
    assert pictures_in(image, pieces) == []


def test_the_desk_around_a_sheet_is_no_picture():
    image = Image.new("RGB", (1000, 1200))
    photograph(image, (0, 0, 1000, 1200))
    ImageDraw.Draw(image).rectangle((250, 250, 750, 950), "white")
    pieces = [written(image, 300, 300 + 40 * row, TEXTS[0], 20) for row in range(15)]
    assert pictures_in(image, pieces) == []
    assert pictures_in(image, pieces[:2]) == []


def in_perspective(x, y):
    depth = 1 + (y - 600) / 5000 + (x - 500) / 9000
    return 500 + (x - 500) / depth, 600 + (y - 600) / depth


def curled(x, y):
    return 500 + (x - 500) * (1 - ((y - 600) / 1500) ** 2), y + 25 * np.sin(x / 250)


def folded(x, y):
    return x, y + abs(x - 500) * (y - 300) / 9000


def columns_of_lines(bend, points=2):
    """Thirty rows of four lines as a camera sees them, and the frame that they give."""
    lines = []
    for row, column in np.ndindex(30, 4):
        xs = 100 + 210 * column + np.linspace(0, 170 - 23 * (row * 7 % 4), points)
        edges = [bend(xs, np.full(points, 150.0 + 30 * row + side)) for side in (-8, 8)]
        outline = Band(np.transpose(edges, (0, 2, 1))).outline
        lines.append(Line("Method", 1, as_polygon(outline, 1000, 1200), ()))
    page = Pyramid(np.full((1200, 1000, 3), 255, np.uint8))
    return lines, flattened(page, Frame.along((line.polygon for line in lines), 0), lines)


@pytest.mark.parametrize("points", [2, 5])
@pytest.mark.parametrize("bend", [in_perspective, curled, folded])
def test_rows_are_level_and_columns_upright_on_a_bent_page(bend, points):
    lines, frame = columns_of_lines(bend, points)

    def spreads(frame):
        boxes = [frame.box(line.polygon) for line in lines]
        ys, lefts = np.reshape([(box.y, box.left) for box in boxes], (30, 4, 2)).transpose(2, 0, 1)
        return max(np.ptp(ys, 1).max(), np.ptp(lefts, 0).max())

    assert spreads(frame) < 8 < 16 < spreads(Frame(frame.turn))


def test_a_flat_page_is_left_as_it_is():
    assert columns_of_lines(lambda x, y: (x - 0.02 * y, y + 0.02 * x))[1].warp is None


def test_a_bent_frame_and_its_copy_of_the_page_agree_with_the_page():
    lines, frame = columns_of_lines(curled)
    for each in (frame, frame.turned(downwards=True)):
        for x, y in [(120, 170), (500, 600), (880, 1000), (20, 1150)]:
            point = each.point(complex(x, y))
            assert each.to_page(np.array([point.real, point.imag])) == pytest.approx((x, y), abs=1)
    pixels = cv2.circle(np.zeros((1200, 1000, 3), np.uint8), (850, 200), 4, (255,) * 3, -1)
    ink = Ink(Pyramid(pixels), frame, [frame.box(line.polygon) for line in lines])
    dot = ink.to_frame(np.argwhere(ink.grey).mean(0)[::-1] + 0.5)
    assert frame.to_page(dot) == pytest.approx((850.5, 200.5), abs=0.5)


def test_the_box_of_a_curved_line_lies_at_its_mean_height():
    xs = np.linspace(0, 400, 9)
    centres = np.stack([xs, 100 + 30 * (1 - (xs / 200 - 1) ** 2)], 1)
    box = LEVEL.box(as_polygon(Band.around(centres, np.full(9, 20), 1).outline + 50, 600, 600))
    assert (box.left, box.right, box.y, box.height) == pytest.approx((50, 450, 170, 20), abs=0.5)
