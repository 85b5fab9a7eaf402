"""What the layout takes from the pixels besides text and rules."""

import numpy as np
import pytest
from drawing import font
from PIL import Image, ImageDraw, ImageFilter

from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import EmbeddedText
from inkread.layout import appearance, pictures
from inkread.layout.boxes import Frame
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
