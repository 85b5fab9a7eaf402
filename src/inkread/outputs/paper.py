"""Chooses the size of the page, in a PDF or a Word file, that shows an image."""

import math

from PIL import ExifTags, Image

from inkread.inputs.decoded_page import POINTS

LONGEST_SIDE, SHORTEST_SIDE = 14_400, 3  # PDF's limits, in points
SCREEN_DPI, A4_WIDTH, WIDEST_USUAL = 96, 8.27, 8.6  # the widths are in inches
PLACEHOLDERS = (72, 96, 180, 350)  # resolutions that programs and cameras write, but no scanner
HIGHEST_OF_CAMERAS = 350  # a higher resolution was set on purpose
# A3 to A0, and the American B to E, in inches.
LARGE_PAPERS = (
    *((11.69 * 2 ** (step / 2), 16.54 * 2 ** (step / 2)) for step in range(4)),
    *((11, 17), (17, 22), (22, 34), (34, 44)),
)
# Not TIFF: archives that photograph their pages store the true resolution in it.
_CAMERA_FORMATS = ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
_CAMERA_TAGS = (ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength)


def is_from_camera(image: Image.Image) -> bool:
    """Scanners name their make and model too, but no exposure or lens."""
    if image.format not in _CAMERA_FORMATS:
        return False
    try:
        exposure = image.getexif().get_ifd(ExifTags.IFD.Exif)
    except Exception:  # damaged EXIF raises many kinds of error, but the picture is usable
        return False
    return any(tag in exposure for tag in _CAMERA_TAGS)


def size(width: int, height: int, dpi: float | None, *, is_photo: bool) -> tuple[float, float]:
    """The page size in points. Without a true resolution, 96 dpi but no wider than A4."""
    short, long = sorted((width, height))
    if not dpi or (is_photo and dpi <= HIGHEST_OF_CAMERAS) or _is_placeholder(dpi, short, long):
        dpi = max(SCREEN_DPI, short / A4_WIDTH)
    scale = min(max(POINTS / dpi, SHORTEST_SIDE / short), LONGEST_SIDE / long)
    return round(width * scale, 3), round(height * scale, 3)


def _is_placeholder(dpi: float, short: int, long: int) -> bool:
    """Whether it is a default value that would give a wide page of no standard size."""
    is_paper = any(
        math.isclose(short / dpi, width, rel_tol=0.01)
        and math.isclose(long / dpi, height, rel_tol=0.01)
        for width, height in LARGE_PAPERS
    )
    return round(dpi) in PLACEHOLDERS and short / dpi > WIDEST_USUAL and not is_paper
