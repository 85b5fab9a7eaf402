"""Text on a transparent ground is read in any mix of colours."""

import numpy as np
import pytest
from drawing import NOTICE, encoded, font, page
from PIL import Image, ImageDraw

from inkread import inputs
from inkread.inputs import transparency


def lettered(inks, lines=NOTICE, size=26, **style):
    """The lines take the inks in turn."""
    image = Image.new("RGBA", page(lines, size).size)
    for row, line in enumerate(lines):
        layer = Image.new("RGBA", image.size)
        place = 2 * size, size * (2 + 1.7 * row)
        ImageDraw.Draw(layer).text(place, line, inks[row % len(inks)], font(size), "lm", **style)
        image.alpha_composite(layer)
    return image


def ground(image):
    return inputs.first_page(image)[0, 0].tolist()


@pytest.mark.parametrize(
    ("ink", "expected"), [("black", 255), ("navy", 255), ("white", 0), ("yellow", 0)]
)
def test_one_ink_lies_on_white_or_black(reader, ink, expected):
    image = lettered([ink])
    assert ground(image) == [expected] * 3
    assert reader.read(encoded(image)).text.splitlines() == NOTICE


@pytest.mark.parametrize(
    "inks",
    [
        "black white",
        "white white white white black",
        "navy yellow",
        "black white gray",
        "black white red silver blue",
        "#00000090 #ffffff90",
    ],
)
@pytest.mark.parametrize("size", [16, 60])
def test_light_and_dark_inks_together(reader, inks, size):
    image = lettered(inks.split(), size=size)
    assert reader.read(encoded(image)).text.splitlines() == NOTICE


@pytest.mark.parametrize(("most", "one"), [("black", "white"), ("white", "black")])
def test_one_word_beside_a_page_of_the_other_ink(reader, most, one):
    lines = [*NOTICE * 4, "Draft"]
    assert reader.read(lettered([most] * 20 + [one], lines)).text.splitlines() == lines


@pytest.mark.parametrize(("mode", "kind"), [("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")])
def test_other_kinds_of_transparency(reader, mode, kind):
    image = lettered(["black", "white"], size=40)
    if kind == "GIF":  # its pixels are opaque or absent
        image.putalpha(image.getchannel("A").point(lambda alpha: 255 * (alpha > 127)))
    assert reader.read(encoded(image.convert(mode), kind)).text.splitlines() == NOTICE


def test_outlined_subtitles(reader):
    image = lettered(["white"], size=36, stroke_width=2, stroke_fill="black")
    assert reader.read(image).text.splitlines() == NOTICE


def test_both_inks_on_a_translucent_panel(reader):
    text = lettered(["black", "black", "white"])
    image = Image.alpha_composite(Image.new("RGBA", text.size, "#ffffff50"), text)
    assert reader.read(image).text.splitlines() == NOTICE


@pytest.mark.parametrize("angle", [3, 45])
def test_the_corners_of_a_cut_out_page_are_no_strokes(notice, angle):
    image = notice.convert("RGBA").rotate(angle, Image.Resampling.BICUBIC, expand=True)
    assert ground(image) == [255] * 3


def test_strips_give_what_the_whole_does(monkeypatch):
    image = lettered(["black", "white"])
    whole = inputs.first_page(image)
    monkeypatch.setattr(transparency, "AT_ONCE", 7 * image.width)
    assert np.array_equal(inputs.first_page(image), whole)
