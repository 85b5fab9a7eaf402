"""Draws the pages that the tests read."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkread.outputs.overlay import CHINESE_FONTS

NOTICE = [
    "城南图书馆本周活动安排",
    "周六上午举办儿童绘本分享会",
    "Tickets cost 12.50 at the front desk",
    "All readers are welcome to join",
    "联系电话 021-4478-9036",
]
POEM = ["白日依山尽黄河", "入海流欲穷千里", "目更上高楼远望"]


@cache
def font(size):
    for name in CHINESE_FONTS:
        try:
            return ImageFont.truetype(
                name, size, index=2 if name.startswith("NotoSansCJK-R") else 0
            )
        except OSError:
            continue
    raise RuntimeError("the tests need a Chinese font, such as Debian's fonts-noto-cjk")


def placed(size, texts, ink="black", paper="white"):
    """`texts` holds (x, y, font size, text), with x and y at the left of the text's middle."""
    image = Image.new("RGB", size, paper)
    for x, y, height, text in texts:
        ImageDraw.Draw(image).text((x, y), text, ink, font(height), anchor="lm")
    return image


def page(lines, size=26, **colours):
    width = max(font(size).getlength(line) for line in lines) + 4 * size
    texts = [(2 * size, size * (2 + 1.7 * row), size, line) for row, line in enumerate(lines)]
    return placed((round(width), round(size * (2.3 + 1.7 * len(lines)))), texts, **colours)


def in_columns(columns, right, top, pitch=64):
    """Texts for `placed`, from right to left."""
    return [
        (right - pitch * x, top + 36 * y, 32, character)
        for x, column in enumerate(columns)
        for y, character in enumerate(column)
    ]


def tight(text, size=26, margin=0):
    image = page([text], size)
    left, top, right, bottom = ink_box(image)
    return image.crop((left - margin, top - margin, right + margin, bottom + margin))


def ink_box(image):
    rows, columns = np.nonzero(np.asarray(image.convert("L")) < 160)
    return tuple(map(int, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)))


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def bounds(polygon):
    return (*np.min(polygon, 0), *np.max(polygon, 0))


def squeezed(texts):
    return ["".join(text.split()) for text in texts]
