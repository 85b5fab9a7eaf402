"""A picture of each page with its lines outlined, and beside it the text where it was found."""

import math
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import IO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkread import inputs
from inkread.core.arrays import Array, Rgb
from inkread.core.characters import is_hanzi
from inkread.core.errors import OutputError
from inkread.core.imaging import resize
from inkread.core.results import Line, Page
from inkread.core.selection import Selection
from inkread.inputs.decoded_page import DecodeOptions
from inkread.inputs.limits import MOST_PIXELS
from inkread.outputs.result import Result

LEAST_LONG_SIDE, MOST_SHORT_SIDE = 600, 2000  # of a page as it is drawn
SURE, DOUBTFUL, FIGURE = (0, 130, 60), (215, 60, 0), (0, 90, 220)
LEAST_SURE = 0.7
CHINESE_FONTS = (
    "NotoSansCJK-Regular.ttc",
    "NotoSansCJKsc-Regular.otf",
    "NotoSansCJK-VF.ttc",
    "SourceHanSans-Regular.ttc",
    "wqy-microhei.ttc",
    "wqy-zenhei.ttc",
    "msyh.ttc",
    "simsun.ttc",
    "PingFang.ttc",
    "Hiragino Sans GB.ttc",
    "Arial Unicode.ttf",
)


def write(results: Iterable[Result], file: IO[bytes], image_format: str = "PNG") -> None:
    """Several pages stand one below the other."""
    pictures = [picture for result in results for picture in _pictures(result)]
    size = max(each.width for each in pictures), sum(each.height for each in pictures)
    sheet, top = Image.new("RGB", size, "white"), 0
    for picture in pictures:
        sheet.paste(picture, (0, top))
        top += picture.height
    if image_format == "JPEG" and max(size) > 65_500:
        raise OutputError("the overlay is too long for JPEG; write it as PNG", "overlay_too_large")
    sheet.save(file, image_format, compress_level=1, quality=90)


def _pictures(result: Result) -> Iterator[Image.Image]:
    pages, area = {}, 0.0
    for page in result.pages:
        pages[page.number] = page
        area += 2 * page.width * page.height * _scale(page) ** 2
        if area > MOST_PIXELS and len(pages) > 1:
            raise OutputError(
                f"an overlay of {len(pages)} such pages is too large; choose fewer",
                "overlay_too_large",
            )
    for sheet in inputs.decode(
        result.original, DecodeOptions(Selection.of(pages), result.password)
    ):
        yield _draw(sheet.pixels, pages[sheet.number])


def _scale(page: Page) -> float:
    short, long = sorted((page.width, page.height))
    return min(max(LEAST_LONG_SIDE / long, 1), MOST_SHORT_SIDE / short)


def _draw(image: Rgb, page: Page) -> Image.Image:
    scale = _scale(page)
    width, height = (max(round(side * scale), 1) for side in (page.width, page.height))
    picture = Image.new("RGB", (2 * width, height), "white")
    picture.paste(Image.fromarray(resize(image, width, height)))
    pen = ImageDraw.Draw(picture, "RGBA")
    for polygon in filter(None, (block.polygon for block in page.blocks)):
        for shift in 0, width:
            corners = np.array(polygon) * scale + (shift, 0)
            pen.polygon(corners.ravel().tolist(), outline=FIGURE)
    for line in page.lines:
        colour = SURE if line.confidence >= LEAST_SURE else DOUBTFUL
        outline = np.array([*line.polygon, line.polygon[0]]) * scale
        pen.line(outline.ravel().tolist(), colour, 1 + min(width, height) // 700)
        pen.line((outline + np.array([width, 0])).ravel().tolist(), (*colour, 90))
        _write_line(picture, line, page.angle, scale, width)
    pen.line([width, 0, width, height], "grey")
    return picture


def _write_line(picture: Image.Image, line: Line, angle: int, scale: float, shift: int) -> None:
    """Each word goes in its own box; on a curve or in a column, each character does."""
    (x0, y0), (x1, y1) = line.polygon[:2]
    downwards = abs((math.degrees(math.atan2(y1 - y0, x1 - x0)) - angle) % 360 - 90) < 45
    column = downwards and any(map(is_hanzi, line.text))
    for word in line.words:
        for piece in word.chars if column or len(line.polygon) > 4 else [word]:
            corners = np.array(piece.polygon) * scale + (shift, 0)
            _write(picture, piece.text, np.roll(corners, int(column), 0))


def _write(picture: Image.Image, text: str, corners: Array) -> None:
    along, across = corners[1] - corners[0], corners[3] - corners[0]
    length, height = (max(round(math.hypot(*side)), 1) for side in (along, across))
    if _chinese_font() is None and any(map(is_hanzi, text)):
        raise OutputError(
            "an overlay of Chinese needs a font such as Noto Sans CJK; install one", "needs_font"
        )
    font = _font(min(max(round(0.85 * height), 6), 200))
    ink = Image.new("L", (max(math.ceil(font.getlength(text)), 1), round(1.2 * font.size)))
    ImageDraw.Draw(ink).text((0, 0.95 * font.size), text, 255, font, anchor="ls")
    ink = ink.resize((min(length, round(1.3 * ink.width * height / ink.height) + 1), height))
    ink = ink.rotate(-math.degrees(math.atan2(along[1], along[0])), Image.Resampling.BILINEAR, True)
    x, y = corners.mean(0)
    picture.paste("black", (round(x - ink.width / 2), round(y - ink.height / 2)), ink)


@lru_cache(64)
def _font(size: int) -> ImageFont.FreeTypeFont:
    font = _chinese_font() or ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font.font_variant(size=size)


@cache
def _chinese_font() -> ImageFont.FreeTypeFont | None:
    for name in CHINESE_FONTS:
        try:
            return ImageFont.truetype(name)
        except OSError:
            continue
    return None
