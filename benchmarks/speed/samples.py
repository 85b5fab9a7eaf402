"""Draws the inputs to be timed. No two pages are alike, so nothing gains by repetition."""

import random
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import articles
import pdfs

FIRST_SEED = 7000  # no rule was tuned on these
A4_AT_600_DPI = 4960, 7016
CHINESE = ("NotoSansCJK-Regular.ttc", 2), ("NotoSerifCJK-Regular.ttc", 2), ("wqy-microhei.ttc", 0)
LATIN = "LiberationSerif-Regular", "LiberationSans-Regular", "LiberationMono-Regular", "DejaVuSerif"


@cache
def font(choice: int, size: int, chinese: bool) -> ImageFont.FreeTypeFont:
    name, index = CHINESE[choice % 3] if chinese else (f"{LATIN[choice % 4]}.ttf", 0)
    return ImageFont.truetype(name, size, index, layout_engine=ImageFont.Layout.BASIC)


def _phrase(rng: random.Random, words: int) -> str:
    chinese = rng.random() < 0.5
    return " "[chinese:].join(rng.choices(articles.TERMS if chinese else articles.WORDS, k=words))


def _write(image: Image.Image, place: tuple[float, float], size: int, text: str) -> None:
    face = font(len(text), size, not text.isascii())
    ImageDraw.Draw(image).text(place, text, "black", face, anchor="lm")


def lines(
    rows: int, columns: int = 1, size: int = 22, words: int = 4, seed: int = 0
) -> Image.Image:
    rng, pitch, width = random.Random(FIRST_SEED + seed), 1.7 * size, 7 * size * words
    image = Image.new("L", (width * columns + 2 * size, round(pitch * (rows + 1))), 255)
    for row, column in np.ndindex(rows, columns):
        _write(image, (size + column * width, pitch * (row + 1)), size, _phrase(rng, words))
    return image


def article(seed: int = 0) -> Image.Image:
    return articles.article(FIRST_SEED + seed, partial(font, seed)).image


def photo(megapixels: float) -> Image.Image:
    """A sign on a noisy background."""
    height = round((megapixels * 0.75e6) ** 0.5)
    ground = np.random.default_rng(FIRST_SEED).integers(60, 220, (90, 120, 3), np.uint8)
    image = Image.fromarray(ground).resize((height * 4 // 3, height), Image.Resampling.BILINEAR)
    image.paste(lines(3, size=height // 30, words=3), (height // 4, height // 3))
    return image


def dense_page() -> Image.Image:
    """Two columns in 10 points."""
    image = Image.new("L", A4_AT_600_DPI, 255)
    rng = random.Random(FIRST_SEED)
    for row, column in np.ndindex(58, 2):
        text = _phrase(rng, 30)
        _write(
            image, (400 + 2150 * column, 450 + 106 * row), 83, text[: 40 if text.isascii() else 24]
        )
    return image


def _scan(path: Path, count: int) -> None:
    first, *others = map(article, range(count))
    first.save(path, save_all=True, append_images=others, resolution=180)


def _ledger(path: Path, count: int, rows: int = 60, columns: int = 8) -> None:
    """A born-digital PDF with one ruled table, which goes on over all its pages."""
    rng, pdf = random.Random(FIRST_SEED), pdfs.blank(*[(595, 842)] * count)
    xs, ys = [40 + 64 * k for k in range(columns + 1)], [790 - 12 * k for k in range(rows + 1)]
    grid = [f"{x} {ys[0]} m {x} {ys[-1]} l" for x in xs]
    grid += [f"{xs[0]} {y} m {xs[-1]} {y} l" for y in ys]
    for page in pdf.pages:
        pdfs.type_on(pdf, page, [], 0, 0)
        cells = (
            f"BT /F0 8 Tf {x + 4} {y + 3} Td ({rng.uniform(0, 1e5):,.2f}) Tj ET"
            for y in ys[1:]
            for x in xs[:-1]
        )
        pdfs.draw(pdf, page, " ".join(["0.4 w", *grid, "S", *cells]))
    pdf.save(path)


def _thumbnails(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        size = 14 + number % 9
        lines(1 + number % 3, size=size, words=2, seed=number).save(folder / f"{number}.jpg")


def _saving(draw: Callable[[], Image.Image]) -> Callable[[Path], None]:
    return lambda path: draw().save(path)


MAKERS: dict[str, Callable[[Path], None]] = {
    "word.png": _saving(lambda: lines(1, words=1)),
    "screenshot.png": _saving(lambda: lines(27, 3).resize((1920, 1080)).convert("RGB")),
    "48-megapixels.jpg": _saving(lambda: photo(48)),
    "4.8-megapixels.jpg": _saving(lambda: photo(4.8)),
    "dense-600-dpi.png": _saving(dense_page),
    "2000-lines.png": _saving(lambda: lines(200, 10)),
    "2000-lines-long.png": _saving(lambda: lines(670, 3)),
    "200-lines.png": _saving(lambda: lines(67, 3)),
    "200-pages.pdf": lambda path: _scan(path, 200),
    "20-pages.pdf": lambda path: _scan(path, 20),
    "20-page-table.pdf": lambda path: _ledger(path, 20),
    "article.jpg": _saving(lambda: article().convert("RGB")),
    "2000-thumbnails": lambda path: _thumbnails(path, 2000),
}


def sample(folder: Path, name: str) -> Path:
    """Drawn once, and kept for later runs."""
    if not (path := folder / name).exists():
        MAKERS[name](unfinished := path.with_stem("unfinished"))
        unfinished.rename(path)
    return path
