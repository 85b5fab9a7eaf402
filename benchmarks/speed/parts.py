"""Each format, each stage, and the commands that make models."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import inkread
from inkread.core.results import bounds
from inkread.inputs import first_page
from inkread.outputs.formats import Format

from . import samples
from .clock import Table, command, seconds, shown

KINDS = "JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "JPEG2000", "PPM", "PDF"


def formats(work: Path) -> Table:
    """For an article of 3 megapixels, on one thread."""
    page, reader = samples.article().convert("RGB"), inkread.Reader(threads=1)
    pixels = np.asarray(page)
    document = reader.read(pixels)
    crops = [page.crop(bounds([line.polygon])) for line in document.pages[0].lines]
    reading = seconds(lambda: reader.read(pixels))

    def row(name: str, taken: float) -> list[str]:
        return [name, shown(taken), f"{taken / reading:.0%}"]

    yield ["Step", "Time", "Of reading"]
    yield row("read", reading)
    yield row("detect", seconds(lambda: reader.detect(pixels)))
    yield row(f"recognize {len(crops)} crops", seconds(lambda: reader.recognize(crops)))
    for kind in KINDS:
        page.save(file := io.BytesIO(), kind)
        yield row(f"decode {kind}", seconds(partial(first_page, file.getvalue())))
    page.save(source := work / "article.jpg")
    for format in Format:
        write = partial(inkread.write, document, work / f"written.{format}", format, source=source)
        yield row(f"write {format}", seconds(write))


def training(_work: Path) -> Table:
    """Start-up included."""
    yield ["Command", "Time"]
    with tempfile.TemporaryDirectory() as name:
        lines, pages, run, model = (Path(name, each) for each in ("lines", "pages", "run", "model"))
        tuning = "scatter-fast", "--from=shipped", "--data", lines, "--steps=50"
        for title, arguments in {
            "synth 1,000 lines": ("synth", "lines", "--count=1000", "-o", lines),
            "synth 50 pages": ("synth", "pages", "--count=50", "-o", pages),
            "eval those pages": ("eval", pages),
            "train 50 steps, and export": ("train", *tuning, "-o", run),
            "export in float": ("export", run, "--float", "-o", model),
        }.items():
            yield [title, shown(seconds(partial(command, *arguments)))]
