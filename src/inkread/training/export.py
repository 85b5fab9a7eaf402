"""Exports networks to a model folder of INT8 graphs, calibrated and checked on labelled data."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import onnx

from inkread.core.arrays import Rgb
from inkread.core.errors import InputError, ModelError, OutputError
from inkread.datasets import Dataset, spread
from inkread.models import model_folder
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.recognition.recognizer import RESCORE, Effort
from inkread.runtime import Runtime
from inkread.system.cores import usable_cores
from inkread.system.files import contents, replacing_folder, write_whole
from inkread.training import designs, graphs, validation
from inkread.training.models import TorchModel
from inkread.training.quantization import quantize, to_float16
from inkread.training.validation import LabelledLine, Samples

TOLERANCE = 1.0  # percentage points that INT8 may lose
CALIBRATION_LINES, CALIBRATION_PAGES = 400, 40
CHECK_LINES, CHECK_PAGES = 2000, 200


class Int8Check(NamedTuple):
    """A figure in percent, for the float networks and for the INT8 ones."""

    name: str
    in_float: float
    in_int8: float

    @property
    def loss(self) -> float:
        return self.in_float - self.in_int8

    def __str__(self) -> str:
        return f"{self.name}: {self.in_float:.1f}% in float, {self.in_int8:.1f}% in INT8"


def export(
    networks: Sequence[TorchModel], datasets: Sequence[Dataset], output: Path, *, int8: bool = True
) -> list[Int8Check]:
    """Write `output` as a whole, or raise if INT8 does more than TOLERANCE worse than float."""
    _check_replaceable(output)
    if len({DESIGNS[network.design].role for network in networks}) < len(networks):
        raise ModelError("give at most one detector, one recognizer and one layout")
    with tempfile.TemporaryDirectory() as scratch:
        folders = ExportFolders(Path(scratch))
        checks = []
        for network in networks:
            checks += folders.add(network, _samples(network, datasets) if int8 else None)
        if failed := next((check for check in checks if check.loss > TOLERANCE), None):
            raise ModelError(f"INT8 loses too much, so nothing was written; try --float. {failed}")
        with replacing_folder(output) as new:
            shutil.copytree(folders.int8 if int8 else folders.floats, new, dirs_exist_ok=True)
    return checks


class ExportFolders:
    """A float and an INT8 model folder, to which networks are added one at a time."""

    def __init__(self, scratch: Path) -> None:
        self.floats, self.int8 = scratch / "float", scratch / "int8"
        self._models: list[Model] = []

    def add(
        self, network: TorchModel, samples: Samples | None, ranges_from: Model | None = None
    ) -> list[Int8Check]:
        """Without `samples`, the network stays in float.

        `ranges_from` is the export of a very similar network, whose INT8 ranges are reused.
        """
        design = designs.get(network.design)
        parts = design.graphs(network.eval())
        model = graphs.described(network, parts)
        self._models.append(model)
        floats = {name: graph.traced() for name, graph in parts.items()}
        float16 = {name: to_float16(graph) for name, graph in floats.items()}
        self._write(self.floats, float16)
        if samples is None or not _is_quantized(parts):
            self._write(self.int8, float16)
            return []
        inputs = cache(lambda calibration: [[calibration(image)] for image in _images(samples)])
        sources, int8 = ranges_from.networks if ranges_from else {}, dict(float16)
        for name, graph in parts.items():
            if graph.calibration:
                int8[name] = quantize(floats[name], inputs(graph.calibration), sources.get(name))
        self._write(self.int8, int8)
        runtime, efforts = Runtime(usable_cores()), design.efforts(network)
        in_float, in_int8 = (
            dict(_metrics(model_folder.load(folder, model.role), runtime, samples, efforts))
            for folder in (self.floats, self.int8)
        )
        return [Int8Check(name, in_float[name] or 0, in_int8[name] or 0) for name in in_float]

    def _write(self, folder: Path, traced: dict[str, onnx.ModelProto]) -> None:
        for name, path in self._models[-1].networks.items():
            write_whole(folder / path, traced[name].SerializeToString())
        write_whole(folder / model_folder.MANIFEST, model_folder.manifest(self._models))


def _is_quantized(parts: graphs.Graphs) -> bool:
    return any(graph.calibration for graph in parts.values())


def _metrics(
    model: Model, runtime: Runtime, samples: Samples, efforts: dict[str, Effort]
) -> Iterator[tuple[str, float | None]]:
    if model.role == "detector":
        figures = validation.on_pages(model, runtime, samples.pages).figures()
        yield f"detection H-mean on {len(samples.pages)} pages", figures["detection_hmean"]
        return
    name = f"exact readings of {len(samples.lines)} lines"
    others = {f"{name}, {title}": effort for title, effort in efforts.items()}
    for title, effort in ({name: RESCORE} | others).items():
        tally = validation.on_lines(model, runtime, samples.lines, effort)
        yield title, tally.figures()["exact_lines"]


def _images(samples: Samples) -> Iterator[Rgb]:
    yield from (page.load() for page in spread(samples.pages, CALIBRATION_PAGES))
    yield from (line.image for line in spread(samples.lines, CALIBRATION_LINES))


def _samples(network: TorchModel, datasets: Sequence[Dataset]) -> Samples:
    if DESIGNS[network.design].role == "layout":
        return Samples()
    if DESIGNS[network.design].role == "detector":
        if pages := _sample_evenly([dataset.pages for dataset in datasets], CHECK_PAGES):
            return Samples(pages=pages)
        raise InputError("exporting a detector needs labelled pages")
    if lines := _sample_evenly([_lines_of(dataset) for dataset in datasets], CHECK_LINES):
        return Samples(lines=lines)
    raise InputError("exporting a recognizer needs labelled crops, or pages with text")


def _lines_of(dataset: Dataset) -> list[LabelledLine]:
    crops, pages = spread(dataset.crops, CHECK_LINES), spread(dataset.pages, CHECK_PAGES)
    lines = [LabelledLine(crop.load(), crop.text) for crop in crops]
    return lines + [line for page in pages for line in validation.lines_on(page)]


def _sample_evenly[Item](groups: Sequence[Sequence[Item]], most: int) -> list[Item]:
    filled = [group for group in groups if group]
    return [item for group in filled for item in spread(group, max(most // len(filled), 1))]


def _check_replaceable(output: Path) -> None:
    """Only an earlier export may be replaced: anything else in the folder could be lost."""
    if not output.exists() or (output.is_dir() and not contents(output)):
        return
    try:
        own = model_folder.files(output)
    except ModelError:
        own = set()
    if not own or not own.issuperset(contents(output)):
        raise OutputError(f"{output}: holds other things than a model; choose a new folder")
