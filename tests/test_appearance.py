"""What the layout takes from the pixels besides text and rules."""

import numpy as np
import pytest
from drawing import font
from PIL import Image, ImageDraw, ImageFilter

from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import EmbeddedText
from inkread.layout import appearance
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
