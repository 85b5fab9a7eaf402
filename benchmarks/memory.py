"""Measures the memory that one reader holds while it reads many pages of varied sizes.

python benchmarks/memory.py FOLDER... [--pages 2000] [--threads 1] [--default-every 1]

Images are taken from the folders in a seeded order. Each is cropped and resized at random, so no
two pages are alike. Memory is the resident size of this process, with its libraries.
"""

import argparse
import io
import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median_high

import psutil
from PIL import Image

import inkread

SUFFIXES = ".jpg", ".jpeg", ".png"
MOST_ZOOM, MOST_PIXELS = 1.6, 16e6
WHOLE = 0.1  # the share of pages that are never cropped
ROWS = 20


def varied_page(file: Path, seed: int, least_side: float) -> bytes:
    """A JPEG file. It keeps from `least_side` to all of the image's width, and of its height."""
    rng = random.Random(seed)
    least = 1 if rng.random() < WHOLE else least_side
    with Image.open(file) as image:
        width, height = (side * rng.uniform(least, 1) for side in image.size)
        left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
        zoom = min(MOST_ZOOM ** rng.uniform(-1, 1), (MOST_PIXELS / width / height) ** 0.5)
        size = max(round(zoom * width), 1), max(round(zoom * height), 1)
        box = left, top, min(left + width, image.width), min(top + height, image.height)
        page = image.convert("RGB").resize(size, Image.Resampling.BILINEAR, box)
    page.save(encoded := io.BytesIO(), "JPEG", quality=90)
    return encoded.getvalue()


def varied_pages(files: list[Path], count: int, least_side: float) -> Iterator[bytes]:
    """Another process makes them, so that its pixels do not count as the reader's."""
    order = cycle(random.Random(0).sample(files, len(files)))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for seed in range(count):
            yield pool.submit(varied_page, next(order), seed, least_side).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--least-side", type=float, default=0.3, help="of a crop; 1 for none")
    parser.add_argument(
        "--default-every", type=int, default=1, metavar="N", help="read the other pages with fast"
    )
    options = parser.parse_args()
    found = (file for folder in options.folders for file in folder.rglob("*"))
    files = sorted(file for file in found if file.suffix.lower() in SUFFIXES)
    if not files:
        parser.error("the folders hold no JPEG or PNG file")
    default = inkread.Reader(threads=options.threads)
    fast = default.with_options(fast=True)
    process, held, seconds = psutil.Process(), [], 0.0
    print("Pages  Held, MB: now  median    most  CPU seconds of reading")
    pages = varied_pages(files, options.pages, options.least_side)
    for count, page in enumerate(pages, 1):
        started = time.process_time()
        (fast if count % options.default_every else default).read(page)
        seconds += time.process_time() - started
        held.append(process.memory_info().rss / 1e6)
        if count % max(options.pages // ROWS, 1) == 0 or count == options.pages:
            now, median, most = held[-1], median_high(held), max(held)
            print(f"{count:5}{now:15.0f}{median:8.0f}{most:8.0f}{seconds:24.1f}", flush=True)
            held.clear()


if __name__ == "__main__":
    main()
