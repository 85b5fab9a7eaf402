"""How far a reading can be trusted: its confidence, and whether text is ever made up.

python benchmarks/trust.py [--crops DATA...] [--photos FOLDER] [--strings N] [--accurate]
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import inkread
from inkread import datasets
from inkread.cli.terminal import as_table
from inkread.evaluation.metrics import loose
from inkread.recognition.language import LanguagePrior

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import drawing
from unspellable import KINDS

FACES = [
    *(f"DejaVu{name}.ttf" for name in ("Sans", "Serif", "SansMono")),
    *(f"Liberation{name}-Regular.ttf" for name in ("Sans", "Serif", "Mono")),
]
BINS, MOST_CROPS = 10, 750
BLURS = {"sharp": 0.0, "blurred": 0.06}  # in ems


def drawn(text: str, blur: float) -> Image.Image:
    size = random.randint(14, 36)
    face = ImageFont.truetype(random.choice(FACES), size) if text.isascii() else drawing.font(size)
    image = Image.new("L", (round(face.getlength(text) + size / 2), round(1.2 * size)), 255)
    ImageDraw.Draw(image).text((size / 4, 0.6 * size), text, 0, face, anchor="lm")
    return image.filter(ImageFilter.GaussianBlur(blur * size))


def changes(reader: inkread.Reader, make: Callable[[], str], blur: float, count: int) -> list[int]:
    """How many are right without the language model, and how many it then breaks and fixes."""
    texts = [make() for _ in range(count)]
    crops = [drawn(text, blur) for text in texts]
    with patch.multiple(
        LanguagePrior,
        candidates=lambda _, readings: readings,
        extension_factor=lambda *_: 1,
        line_factor=lambda *_: 1,
    ):
        without = reader.recognize(crops)
    triples = zip(texts, without, reader.recognize(crops), strict=True)
    right = Counter((plain.text == text, read.text == text) for text, plain, read in triples)
    return [right[True, True] + right[True, False], right[True, False], right[False, True]]


def calibration(reader: inkread.Reader, sets: list[Path]) -> str:
    crops = [crop for path in sets for crop in datasets.load(path).sample(MOST_CROPS).crops]
    readings = reader.recognize(crop.load() for crop in crops)
    sure = np.array([reading.confidence for reading in readings])
    right = np.array([loose(a.text) == loose(b.text) for a, b in zip(crops, readings, strict=True)])
    bins = np.minimum(sure * BINS, BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, sure - right)).sum() / len(crops)
    return f"expected calibration error on {len(crops)} crops: {error:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--crops", type=Path, nargs="+", help="labelled, as for `inkread eval`")
    parser.add_argument("--photos", type=Path, help="a folder of photographs that hold no text")
    parser.add_argument("--strings", type=int, default=500, help="of each kind")
    parser.add_argument("--accurate", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    reader = inkread.Reader(threads=1, accurate=arguments.accurate)
    random.seed(arguments.seed)
    rows = [["Strings", "Right without language", "Spoiled by it", "Mended by it"]]
    for name, blur in BLURS.items():
        for kind, make in KINDS.items():
            counts = changes(reader, make, blur, arguments.strings)
            rows.append([f"{arguments.strings} {kind}, {name}", *map(str, counts)])
    print(as_table(rows))
    if arguments.crops:
        print(calibration(reader, arguments.crops))
    if arguments.photos:
        texts = {file: reader.read(file).text for file in sorted(arguments.photos.iterdir())}
        found = {file.name: text for file, text in texts.items() if text}
        print(f"{len(found)} of {len(texts)} photographs give text: {found}")


if __name__ == "__main__":
    main()
