"""The same inputs through the library, the command, the service and Ray."""

import io
import tempfile
from compileall import compile_dir
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from timeit import timeit

import inkread
from benchmarks.service import serving
from inkread.system.cores import usable_cores

from .clock import Table, command, python, seconds, shown
from .samples import sample

STARTS = 11
SMALL = "word.png", "screenshot.png", "48-megapixels.jpg", "dense-600-dpi.png", "2000-lines.png"
LARGE = "200-pages.pdf", "2000-thumbnails"
TENFOLD = {
    "pages": ("20-pages.pdf", "200-pages.pdf"),
    "pixels": ("4.8-megapixels.jpg", "48-megapixels.jpg"),
    "lines, on a longer page": ("200-lines.png", "2000-lines-long.png"),
    "lines, on a poster": ("200-lines.png", "2000-lines.png"),
}
RAPIDOCR = """
import sys
from rapidocr import EngineType, RapidOCR
engines = {f"{stage}.engine_type": EngineType(sys.argv[2]) for stage in ("Det", "Cls", "Rec")}
assert RapidOCR(params=engines)(sys.argv[1]).txts
"""


def start(work: Path) -> Table:
    """From a cold process. The methods alternate, and the median of each is shown."""
    word = sample(work, "word.png")
    compile_dir(Path(inkread.__file__).parent, quiet=1)  # as pip does, unless it is editable
    library = "import inkread, sys; assert inkread.read(sys.argv[1]).text"
    methods = {
        "inkread --help": partial(command, "--help"),
        "inkread read word.png": partial(command, "read", word),
        "inkread.read": partial(python, "-c", library, word),
    }
    for runtime in ("openvino", "onnxruntime") if find_spec("rapidocr") else ():
        methods[f"RapidOCR on {runtime}"] = partial(python, "-c", RAPIDOCR, word, runtime)
    rounds = [[timeit(method, number=1) for method in methods.values()] for _ in range(STARTS)]
    yield ["Start", "Time"]
    for name, times in zip(methods, zip(*rounds, strict=True), strict=True):
        yield [name, shown(median(times))]


def inputs(work: Path) -> Table:
    """To JSON, on all cores. The library and the service are warm; the commands start cold."""
    reader = inkread.Reader()

    def by_library(file: Path) -> None:
        inkread.write(reader.pages(file), io.BytesIO(), "json")

    yield ["Input", "Library", "Service", "Command", "--ray local"]
    with serving() as service, ThreadPoolExecutor(usable_cores()) as callers:
        methods = by_library, lambda file: service.read(file.read_bytes())
        for name in *SMALL, *LARGE:
            path = sample(work, name)
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            times = []
            for method in methods:
                method(path if name in SMALL else sample(work, "word.png"))
                times.append(
                    seconds(lambda method=method, files=files: list(callers.map(method, files)))
                )
            times.append(seconds(partial(_by_command, path)))
            row = [name, *map(shown, times)]
            with_ray = name in (SMALL[0], *LARGE)  # Ray's startup would dominate the others
            yield [
                *row,
                shown(seconds(partial(_by_command, path, "--ray=local"))) if with_ray else "",
            ]


def _by_command(path: Path, *options: str) -> None:
    with tempfile.TemporaryDirectory() as output:
        command("read", path, "--format=json", "--output", output, *options)


def growth(work: Path) -> Table:
    """With a warm library, so that startup time does not lower the ratio."""
    reader = inkread.Reader()
    yield ["Ten times the", "Small", "Large", "Ratio"]
    for what, names in TENFOLD.items():
        paths = [sample(work, name) for name in names]
        for path in paths[: 1 if what == "pages" else 2]:
            reader.read(path)
        small, large = (
            seconds(lambda path=path: sum(1 for _ in reader.pages(path))) for path in paths
        )
        yield [what, shown(small), shown(large), f"{large / small:.1f}"]
