"""How many amounts are read exactly, and how many of the others are marked as doubtful.

python -m benchmarks.amounts FOLDER [--count N] [--model FOLDER] [--split dev] [--errors]

The amounts stand in tables, in fonts that training has not seen, on JPEG pages at 100 to 200 dpi.
FOLDER keeps the fonts, which are fetched with npm.
"""

import argparse
import io
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import inkread
from inkread.cli.terminal import as_table
from inkread.core.results import Block, Cell, Page, bounds
from inkread.outputs import doubts

from .unseen.fonts import BOLD, LATIN, REGULAR, Face, Fonts
from .unseen.packages import Packages

ROWS, COLUMNS = 10, 4  # of amounts on a page
DPIS, POINTS, QUALITIES = (100, 125, 150, 175, 200), (8, 11), (50, 90)
DRAWN_DPI, MOST_BLUR, MOST_TILT = 400, 0.6, 0.7  # the blur in pixels, the tilt in degrees
LABEL_WIDTH, CELL_WIDTH = 8, 12  # in ems
LABELS = ["Revenue", "Interest", "Wages", "Rent", "Freight", "Taxes", "Reserves", "Loans", "Cash"]
GERMAN = str.maketrans(",.", ".,")
SAME_SIGN = str.maketrans("−–￥", "--¥")  # print does not tell these apart


class Amount(NamedTuple):
    text: str
    box: tuple[float, float, float, float]  # of its cell: left, top, right and bottom


def amounts(rng: random.Random) -> Iterator[str]:
    """Endless amounts in the style of one page. A fifth of the pages write 1.284,50."""
    german, brackets = rng.random() < 0.2, rng.random() < 0.3
    decimals, currency = rng.choice([2, 2, 2, 0]), rng.choice(["", "", "", "", "$", "€", "£", "¥"])
    while True:
        text = f"{currency}{10 ** rng.uniform(0, 10):,.{decimals}f}"
        text = text.translate(GERMAN) if german else text
        yield text if rng.random() > 0.15 else f"({text})" if brackets else f"-{text}"


def drawn_page(rng: random.Random, face: Face, dpi: int) -> tuple[bytes, list[Amount]]:
    em = rng.uniform(*POINTS) * DRAWN_DPI / 72
    regular, bold = (ImageFont.truetype(face.files[style][0], em) for style in (REGULAR, BOLD))
    pitch, rules = em * rng.uniform(1.5, 2.1), rng.choice(["grid", "rows", "none"])
    xs = [2 * em, *(em * (2 + LABEL_WIDTH + CELL_WIDTH * k) for k in range(COLUMNS + 1))]
    ys = [2 * em + pitch * k for k in range(ROWS + 2)]
    image = Image.new("L", (round(xs[-1] + 2 * em), round(ys[-1] + 2 * em)), rng.randint(235, 255))
    pen, ink, texts, cells = ImageDraw.Draw(image), rng.randint(0, 50), amounts(rng), []
    for row, top in enumerate(ys[:-1]):
        font, baseline = bold if row in (0, ROWS) else regular, top + pitch / 2 + 0.35 * em
        pen.text((xs[0] + em / 2, baseline), rng.choice(LABELS) if row else "Item", ink, font, "ls")
        for column in range(1, COLUMNS + 1):
            text = next(texts) if row else f"Quarter {column}"
            pen.text((xs[column + 1] - em / 2, baseline), text, ink, font, "rs")
            box = np.array([xs[column], top, xs[column + 1], top + pitch]) * dpi / DRAWN_DPI
            cells += [Amount(text, tuple(box))] if row else []
    for y in ys if rules != "none" else ():
        pen.line([(xs[0], y), (xs[-1], y)], ink, 3)
    for x in xs if rules == "grid" else ():
        pen.line([(x, ys[0]), (x, ys[-1])], ink, 3)
    return _scanned(image, rng, dpi), cells


def _scanned(image: Image.Image, rng: random.Random, dpi: int) -> bytes:
    """The tilt moves no amount's middle out of its cell."""
    tilt, paper = rng.uniform(-MOST_TILT, MOST_TILT), image.getpixel((0, 0))
    image = image.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=paper)
    image = image.resize([side * dpi // DRAWN_DPI for side in image.size], Image.Resampling.BOX)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0, MOST_BLUR))))
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(0, 4), pixels.shape)
    noisy = Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))
    noisy.save(file := io.BytesIO(), "JPEG", quality=rng.randint(*QUALITIES))
    return file.getvalue()


def read_words(page: Page) -> Iterator[tuple[float, float, str, bool]]:
    """Each word's middle and text, and whether Word and Excel files highlight it."""
    parts: list[Block | Cell] = []
    for block in page.blocks:
        parts += block.table.cells if block.table else [block]
    for part in parts:
        marks = [doubtful for text, doubtful in doubts.runs(part) for _ in text]
        end = 0
        for word in (word for line in part.lines for word in line.words):
            start = max(part.text.find(word.text, end), 0)
            end = start + len(word.text)
            left, top, right, bottom = bounds([word.polygon])
            yield (left + right) / 2, (top + bottom) / 2, word.text, any(marks[start:end])


def outcomes(page: Page, cells: list[Amount]) -> Iterator[tuple[str, str, bool]]:
    """For each amount: its text, all that was read in its cell, and whether that is marked."""
    words = sorted(read_words(page))
    for text, (left, top, right, bottom) in cells:
        own = [word for word in words if left <= word[0] < right and top <= word[1] < bottom]
        read = " ".join(word[2] for word in own).translate(SAME_SIGN)
        yield text, read, any(word[3] for word in own)


def summary(name: str, counts: Counter[tuple[bool, bool]]) -> list[str]:
    """`counts` is by whether an amount is exact, and whether it is marked."""
    exact, wrong = (counts[kind, False] + counts[kind, True] for kind in (True, False))
    return [
        name,
        str(counts.total()),
        f"{exact / max(counts.total(), 1):.2%}",
        f"{counts[False, True]} of {wrong} ({counts[False, True] / max(wrong, 1):.0%})",
        f"{counts[True, True] / max(exact, 1):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.amounts", description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("--count", type=int, default=2000, help="amounts, 40 to a page")
    parser.add_argument("--model", type=Path, help="a model folder")
    parser.add_argument("--split", choices=LATIN, default="test", help="tune on dev only")
    parser.add_argument("--errors", action="store_true", help="print each wrong amount")
    options = parser.parse_args()
    cv2.setNumThreads(1)

    fonts = Fonts(Packages(options.folder / "packages"), options.folder / "fonts")
    faces = [fonts.latin(name) for names in LATIN[options.split].values() for name in names]
    reader = inkread.Reader(model=options.model, threads=1)
    counts: dict[int, Counter[tuple[bool, bool]]] = {dpi: Counter() for dpi in DPIS}
    for index, done in enumerate(range(0, options.count, ROWS * COLUMNS)):
        face, dpi = faces[index % len(faces)], DPIS[index % len(DPIS)]
        file, cells = drawn_page(random.Random(f"{options.split} {index}"), face, dpi)
        page = reader.read(file).pages[0]
        for text, read, marked in outcomes(page, cells[: options.count - done]):
            counts[dpi][read == text, marked] += 1
            if options.errors and read != text:
                print(
                    f"page {index}, {face.name}, {dpi} dpi: {text} as {read!r}", "marked" * marked
                )
    rows = [summary(f"{dpi} dpi", own) for dpi, own in counts.items()]
    rows.append(summary("All", sum(counts.values(), Counter())))
    print(
        as_table([["", "Amounts", "Exact", "Wrong and marked", "Exact but marked"], *rows]), end=""
    )


if __name__ == "__main__":
    main()
