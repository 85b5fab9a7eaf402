"""The size of the PDF page that an image becomes."""

import io
from itertools import product

import pikepdf
import pytest
from drawing import encoded
from PIL import ExifTags, Image

import inkread
from inkread.inputs import images

A4_WIDTH = 8.27


def exif(dpi, *, camera):
    tags = Image.Exif()
    tags.update({ExifTags.Base.Make: "Maker", ExifTags.Base.ResolutionUnit: 2})
    tags.update({ExifTags.Base.XResolution: dpi, ExifTags.Base.YResolution: dpi})
    if camera:
        tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ExposureTime] = 0.01
    return tags


def inches(data, *, opened=False):
    image = Image.open(io.BytesIO(data))
    page = inkread.Page(*image.size, 0, (), dpi=max(images.resolution(image)))
    file = io.BytesIO()
    inkread.write([page], file, "pdf", source=image if opened else data)
    with pikepdf.open(file) as pdf:
        return [float(side) / 72 for side in pdf.pages[0].MediaBox][2:]


@pytest.mark.parametrize("dpi", [72, 96, 180, 240, 300, 350])
@pytest.mark.parametrize("opened", [False, True])
def test_a_photo_is_as_wide_as_a4_whatever_its_camera_says(dpi, opened):
    data = encoded(Image.new("L", (1500, 2000)), "JPEG", exif=exif(dpi, camera=True))
    assert inches(data, opened=opened) == pytest.approx([A4_WIDTH, A4_WIDTH * 4 / 3], abs=0.01)


@pytest.mark.parametrize(
    ("size", "dpi", "kind"),
    [
        ((4032, 3024), 72, "JPEG"),  # a photo that has lost its EXIF
        ((3024, 4032), 96, "JPEG"),
        ((3000, 4000), 180, "JPEG"),
        ((4000, 6000), 350, "JPEG"),
        ((2480, 3508), 72, "PNG"),  # a scan that an editor has saved
        ((1170, 12000), 72, "PNG"),  # a long screenshot
    ],
)
def test_a_placeholder_resolution_makes_no_huge_page(size, dpi, kind):
    sides = inches(encoded(Image.new("L", size), kind, dpi=(dpi, dpi)))
    assert sides == pytest.approx([A4_WIDTH * side / min(size) for side in size], abs=0.01)


@pytest.mark.parametrize(
    ("paper", "dpi"),
    [
        ((8.5, 11), 72),
        ((8.27, 11.69), 180),
        ((11.69, 16.54), 300),
        ((46.81, 33.11), 72),  # A0
        ((24, 36), 100),
        ((3.15, 40), 200),  # a receipt
        ((3.15, 40), 96),
        ((3.37, 2.13), 600),
    ],
)
def test_a_scan_keeps_its_size(paper, dpi):
    image = Image.new("L", [round(side * dpi) for side in paper])
    data = encoded(image, "JPEG", dpi=(dpi, dpi), exif=exif(dpi, camera=False))
    assert inches(data) == pytest.approx(paper, abs=0.02)


@pytest.mark.filterwarnings("ignore:::PIL")
def test_damaged_exif_does_not_stop_the_pdf():
    data = encoded(Image.new("L", (300, 300)), "JPEG", dpi=(300, 300), exif=exif(300, camera=True))
    entry = data.index(b"\x87\x69")  # it points to the camera's tags
    for place, value in product(range(entry + 2, entry + 30), (0, 2, 9, 11, 255)):
        assert max(inches(data[:place] + bytes([value]) + data[place + 1 :])) < A4_WIDTH
