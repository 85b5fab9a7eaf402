"""The work for an image grows no faster than what it shows, and its limits are stated."""

import io

import numpy as np
import pytest
from drawing import NOTICE, encoded, placed
from PIL import Image

from inkread import InputError, inputs
from inkread.core.imaging import Pyramid, is_blank
from inkread.core.selection import Selection
from inkread.detection import detector, passes
from inkread.detection.tiling import cover
from inkread.inputs import images, limits
from inkread.models import model_folder
from inkread.runtime import Runtime


def admitted(data):
    """The sizes of the pages, without decoding them."""
    return [image.size for _, image in images.frames(io.BytesIO(data), Selection())]


@pytest.mark.parametrize("size", [(400_000, 40), (40, 400_000), (10_001, 1), (3, 1_000_000)])
def test_too_thin_a_strip_is_refused(reader, size):
    image = Image.new("1", size, 1)
    for source in encoded(image), image, np.asarray(image):
        with pytest.raises(InputError, match=r"too long and thin.* 2,000 to 1"):
            reader.read(source)


@pytest.mark.parametrize(
    ("mode", "size", "kind", "options"),
    [
        ("1", (9000, 9000), "PNG", {}),
        ("1", (9000, 9000), "TIFF", {"compression": "group4"}),
        ("1", (6100, 6100), "PNG", {"transparency": 0}),
        ("1", (4000, 4000), "PNG", {"dpi": (600, 100)}),
        ("L", (6100, 6100), "WEBP", {"lossless": True, "method": 0}),
        ("L", (6100, 6100), "JPEG2000", {}),
    ],
)
def test_a_small_file_of_very_many_pixels_is_refused_undecoded(mode, size, kind, options):
    with pytest.raises(InputError, match=r"too large for so small a file.* the limit of"):
        admitted(encoded(Image.new(mode, size, 255), kind, **options))


def test_the_pages_of_a_small_file_count_together(monkeypatch):
    page = Image.new("1", (1000, 1000), 1)
    data = encoded(page, "TIFF", compression="group4", save_all=True, append_images=[page] * 3)
    assert len(admitted(data)) == 4
    monkeypatch.setattr(limits, "ALL_PAGES", limits.Allowance(3_000_000, 1))
    with pytest.raises(InputError, match=r"4\.0 megapixels is over the limit of 3\.0"):
        admitted(data)


@pytest.mark.parametrize(
    ("mode", "size", "kind", "options"),
    [
        ("RGB", (1080, 50_000), "PNG", {"compress_level": 6}),
        ("L", (16_320, 12_240), "JPEG", {}),
        ("1", (7016, 9921), "TIFF", {"compression": "group4"}),
        ("1", (10_000, 1), "PNG", {}),
    ],
    ids=["screenshot", "200 megapixels", "A3 at 600 dpi", "divider"],
)
def test_what_users_bring_is_admitted_even_if_blank(mode, size, kind, options):
    assert admitted(encoded(Image.new(mode, size, "white"), kind, **options)) == [size]


@pytest.mark.parametrize(
    ("size", "paper"), [((80_000, 40), "white"), ((60_000, 400), "wheat"), ((600, 50_000), "white")]
)
def test_blank_parts_of_a_long_image_cost_the_detector_nothing(reader, size, paper):
    seen, runtime = [], Runtime()
    opened = runtime.open

    def counting(*arguments, **options):
        network = opened(*arguments, **options)
        return lambda tile: seen.append(tile.size // 3) or network(tile)

    runtime.open = counting
    x, y = size[0] - 500, size[1] - 20
    page = Pyramid(inputs.first_page(placed(size, [(x, y, 24, NOTICE[3])], paper=paper)))
    (band,) = detector.Detector(model_folder.load(None, "detector"), runtime).detect(page)
    assert np.allclose(band.centres[0], (x, y), atol=6)
    assert sum(seen) < 3_000_000


def test_a_strip_at_the_limit_is_read(reader):
    image = placed((80_000, 40), [(20, 20, 24, NOTICE[0]), (79_500, 20, 24, NOTICE[3])])
    assert reader.read(image).text.split() == [NOTICE[0], *NOTICE[3].split()]


def test_a_long_strip_is_not_enlarged_without_bound():
    assert detector.first_scale(300, 40, detector.USUAL.area) == detector.MAX_ZOOM
    assert detector.first_scale(360_000, 200, detector.USUAL.area) == 0.7


@pytest.mark.parametrize(("shape", "scale"), [((900, 3000), 0.7), ((30, 1500), 2.5)])
def test_tiles_resampled_alone_match_those_of_the_whole(monkeypatch, shape, scale):
    part = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    part[[0, -1]] = part[:, [0, -1]] = 200
    down, across = (cover(side * scale) for side in shape)
    whole = passes._TiledImage(part, scale, across[-1].stop, down[-1].stop)
    monkeypatch.setattr(passes, "MAX_RESIZED_PIXELS", 0)
    tiled = passes._TiledImage(part, scale, across[-1].stop, down[-1].stop)
    for x in across:
        assert np.abs(whole.tile(down[0], x).astype(int) - tiled.tile(down[0], x)).max() <= 2


def test_a_page_of_any_one_colour_is_blank():
    page = np.full((100, 100, 3), (250, 240, 200), np.uint8)
    assert is_blank(page)
    page[51, 99, 2] += 1
    assert not is_blank(page)
