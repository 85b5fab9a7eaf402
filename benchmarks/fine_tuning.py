"""Fine-tunes the shipped recognizer on 200 lines of one font, and measures gain and loss.

The lines are drawn here and not by `inkread synth`, so that they are unlike the replay data.
"""

import argparse
import io
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import inkread
from inkread import datasets
from inkread.cli.terminal import as_table
from inkread.evaluation import metrics, scoring
from inkread.models import model_folder

SIZE = 36


class LinePrinter:
    """Draws passages of a text as poor scans. Most get one or two new characters."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.font = ImageFont.truetype(options.font, SIZE)
        self.spare = ImageFont.truetype(options.spare_font or options.font, SIZE)
        self.new = options.new
        alphabet = set(model_folder.load(None, "recognizer").alphabet)
        assert alphabet.isdisjoint(self.new), "the model knows some of the new characters"
        text = " ".join(options.text.read_text("utf-8")[:2_000_000].split())
        drawable = {c for c in set(text) & alphabet if c == " " or self.has(c)}
        self.text = "".join(c for c in text if c in drawable)

    def has(self, character: str) -> bool:
        return bytes(self.font.getmask(character)) not in (b"", bytes(self.font.getmask("\uffff")))

    def line(self) -> tuple[Image.Image, str]:
        start, width = random.randrange(len(self.text) - 99), random.uniform(3, 14) * SIZE
        count = next(
            n for n in range(1, 99) if self.font.getlength(self.text[start : start + n]) > width
        )
        letters = list(self.text[start : start + count])
        for _ in range(random.choice([0, 1, 1, 2])):
            letters.insert(random.randrange(len(letters)), random.choice(self.new))
        text = " ".join("".join(letters).split())
        ink, x = Image.new("L", (30 * SIZE, 3 * SIZE)), float(SIZE)
        for character in text:
            font = self.font if character == " " or self.has(character) else self.spare
            ImageDraw.Draw(ink).text((x, 2 * SIZE), character, 255, font, anchor="ls")
            x += font.getlength(character)
        margins = [-random.randint(3, 9), -random.randint(1, 5), *random.choices(range(2, 7), k=2)]
        ink = ink.crop(np.add(ink.getbbox(), margins).tolist())
        blurred = np.asarray(ink.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.9)))) / 255
        paper, pen = random.uniform(190, 255), random.uniform(0, 80)
        pixels = paper + (pen - paper) * blurred + np.random.normal(0, 6, blurred.shape)
        file = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=70)
        return Image.open(file), text

    def write(self, folder: Path, count: int, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "labels.tsv").open("w", encoding="utf-8") as labels:
            for number in range(count):
                image, text = self.line()
                image.save(folder / f"{number}.png")
                labels.write(f"{number}.png\t{text}\n")


def figures(model: Path | None, data: Path, fold: metrics.Fold) -> dict[str, float | None]:
    reader = inkread.Reader(model=model)
    return scoring.score(reader, datasets.load(data), fold, lambda _: None).tally.figures()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="labelled crops that must not suffer")
    parser.add_argument("--font", required=True)
    parser.add_argument("--spare-font", help="for new characters that --font lacks")
    parser.add_argument("--text", type=Path, required=True)
    parser.add_argument("--new", required=True, help="characters outside the alphabet")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--set", action="append", default=[], help="passed on to inkread train")
    options = parser.parse_args()
    lines, fresh, model = (options.work / name for name in ("lines", "fresh", "model"))
    printer = LinePrinter(options)
    printer.write(lines, 200, seed=0)
    printer.write(fresh, 500, seed=1)

    started = time.monotonic()
    command = ["train", "scatter-fast", "--from", "shipped", "--data", lines, "--output", model]
    changes = [f"--set={change}" for change in options.set]
    subprocess.run([sys.executable, "-m", "inkread", *command, *changes], check=True)
    print(f"inkread train took {time.monotonic() - started:.0f} s")

    wanted = [
        (fresh, metrics.strict, "character_error_rate"),
        (fresh, metrics.strict, "exact_lines"),
    ]
    wanted += [(path, metrics.loose, "exact_lines") for path in options.sets]
    table = [["Set", "Figure", "Shipped", "Fine-tuned", "Change"]]
    for path, fold, name in wanted:
        before, after = (figures(each, path, fold)[name] for each in (None, model))
        row = f"{before:.1f}", f"{after:.1f}", f"{after - before:+.1f}"
        table.append(["/".join(path.parts[-2:]), metrics.FIGURES[name], *row])
    print(as_table(table))


if __name__ == "__main__":
    main()
