"""Checkpoints to a model folder of INT8 networks, calibrated and checked on labelled data."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from inkread import frames, inputs, model_folder
from inkread.arrays import Array, Rgb
from inkread.cores import usable_cores
from inkread.detection.detector import Detector
from inkread.errors import InputError, ModelError, OutputError
from inkread.evaluation import metrics
from inkread.evaluation.datasets import Dataset, Item, Label, LabelledPage, spread
from inkread.files import write_whole
from inkread.geometry import Band
from inkread.imaging import paper_colour, resize
from inkread.model_folder import Model, Role
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import FULL, LEAST, Effort, Recognizer
from inkread.runtime import Runtime
from inkread.training import checkpoints, graphs
from inkread.training.models.ctpn import Ctpn
from inkread.training.models.scatter import Scatter
from inkread.training.quantization import halve, quantize

TOLERANCE = 1.0  # points that INT8 may lose
CALIBRATION_LINES, CALIBRATION_PAGES = 400, 40
CHECK_LINES, CHECK_PAGES = 2000, 200

Graphs = dict[str, onnx.ModelProto]


@dataclass(frozen=True)
class Check:
    """A figure in percent, for the float networks and for the INT8 ones."""

    name: str
    in_float: float
    in_int8: float

    def __str__(self) -> str:
        return f"{self.name}: {self.in_float:.1f}% in float, {self.in_int8:.1f}% in INT8"


def export(files: Sequence[Path], datasets: Sequence[Dataset], output: Path) -> list[Check]:
    """Write `output` as a whole, or raise if INT8 does more than TOLERANCE worse than float."""
    _check_replaceable(output)
    networks = [checkpoints.load(file) for file in files]
    if len({type(network) for network in networks}) < len(networks):
        raise ModelError("give at most one detector and one recognizer")
    with tempfile.TemporaryDirectory() as scratch:
        folders = _Folders(Path(scratch))
        checks = []
        for network in networks:
            if isinstance(network, Ctpn):
                checks += _export_detector(network, datasets, folders)
            else:
                checks += _export_recognizer(network, datasets, folders)
        for check in checks:
            if check.in_int8 < check.in_float - TOLERANCE:
                raise ModelError(f"INT8 loses too much, so nothing was written. {check}")
        _publish(folders.int8, output)
    return checks


class _Folders:
    """The float and the INT8 model folder as they grow."""

    def __init__(self, scratch: Path) -> None:
        self.floats, self.int8 = scratch / "float", scratch / "int8"
        self._models: dict[Role, Model] = {}

    def add(self, role: Role, floats: Graphs, int8: Graphs, alphabet: str = "") -> None:
        self._models[role] = Model({name: Path(f"{name}.onnx") for name in floats}, alphabet)
        for folder, named in (self.floats, floats), (self.int8, int8):
            for name, path in self._models[role].networks.items():
                write_whole(folder / path, named[name].SerializeToString())
            write_whole(folder / model_folder.MANIFEST, model_folder.manifest(self._models))

    def check(self, name: str, role: Role, measure: Callable[[Model, Runtime], float]) -> Check:
        runtime = Runtime(usable_cores())
        models = (model_folder.load(folder, role) for folder in (self.floats, self.int8))
        return Check(name, *(measure(model, runtime) for model in models))


def _export_detector(model: Ctpn, datasets: Sequence[Dataset], folders: _Folders) -> list[Check]:
    pages = _fair_share([dataset.pages for dataset in datasets], CHECK_PAGES)
    if not pages:
        raise InputError("exporting a detector needs labelled pages")
    samples = [
        [resize(inputs.first_page(page.image), 768, 768)[None]]
        for page in spread(pages, CALIBRATION_PAGES)
    ]
    floats = graphs.detector_graphs(model)
    folders.add(
        "detector", floats, {name: quantize(each, samples) for name, each in floats.items()}
    )

    def hmean(exported: Model, runtime: Runtime) -> float:
        detector, total = Detector(exported, runtime), metrics.Tally()
        for page in pages:
            bands = detector.detect(inputs.first_page(page.image))
            total += metrics.compare_boxes(page, [Label(band.outline, "") for band in bands])
        return total.figures()["detection_hmean"] or 0.0

    return [folders.check(f"detection H-mean on {len(pages)} pages", "detector", hmean)]


def _export_recognizer(
    model: Scatter, datasets: Sequence[Dataset], folders: _Folders
) -> list[Check]:
    lines = _fair_share([_lines_of(dataset) for dataset in datasets], CHECK_LINES)
    if not lines:
        raise InputError("exporting a recognizer needs labelled crops, or pages with text")
    crops, texts = zip(*lines, strict=True)
    floats = graphs.recognizer_graphs(model)
    samples = _recognizer_samples(floats, spread(crops, CALIBRATION_LINES))
    int8 = {
        name: quantize(graph, samples[name]) if name in samples else halve(graph)
        for name, graph in floats.items()
    }
    folders.add("recognizer", floats, int8, model.config.alphabet)

    def exact(exported: Model, runtime: Runtime, effort: Effort = FULL) -> float:
        transcripts = Recognizer(exported, runtime).read(crops, effort)
        read = (metrics.loose(transcript.text) for transcript in transcripts)
        return 100 * sum(map(str.__eq__, read, map(metrics.loose, texts))) / len(texts)

    name = f"exact readings of {len(texts)} lines"
    return [
        folders.check(name, "recognizer", exact),
        folders.check(f"{name}, skimmed first", "recognizer", partial(exact, effort=LEAST)),
    ]


def _recognizer_samples(floats: Graphs, crops: list[Rgb]) -> dict[str, list[list[Array]]]:
    """Inputs for the graphs that are worth quantizing. The rest are small or need precision."""
    lines = [[resize(crop, _width(crop), frames.HEIGHT)[None]] for crop in crops]
    see, relate = (
        Runtime().open(floats[name].SerializeToString()) for name in ("visual", "context")
    )
    visuals = (see(*line)[0] for line in lines)
    embeddings = [[relate(each, np.zeros_like(each[..., :1]))[0][0]] for each in visuals]
    return {
        "visual": lines,
        "skimmer_visual": lines,
        "classifier": embeddings,
        "shortlist": embeddings,
    }


def _width(crop: Rgb) -> int:
    return 64 * min(max(round(crop.shape[1] / crop.shape[0] / 2), 1), 8)


def _lines_of(dataset: Dataset) -> list[tuple[Rgb, str]]:
    crops, pages = spread(dataset.crops, CHECK_LINES), spread(dataset.pages, CHECK_PAGES)
    lines = [(inputs.first_page(crop.image), crop.text) for crop in crops]
    return lines + [line for page in pages for line in _cut_lines(page)]


def _cut_lines(page: LabelledPage) -> list[tuple[Rgb, str]]:
    image = inputs.first_page(page.image)
    paper = paper_colour(image)
    quads = [each for each in page.lines if each.text and not each.ignore and len(each.points) == 4]
    bands = [(Band(each.points[[[0, 1], [3, 2]]]), each.text) for each in quads]
    return [(cut(image, band, paper), text) for band, text in bands if band.height >= 4]


def _fair_share(groups: Sequence[Sequence[Item]], most: int) -> list[Item]:
    filled = [group for group in groups if group]
    return [item for group in filled for item in spread(group, max(most // len(filled), 1))]


def _check_replaceable(output: Path) -> None:
    """Only an earlier export may be replaced: anything else in the folder could be lost."""
    if not output.exists() or (output.is_dir() and not any(output.iterdir())):
        return
    try:
        own = model_folder.files(output)
    except ModelError:
        own = set()
    if not own or not own.issuperset(output.iterdir()):
        raise OutputError(f"{output}: holds other things than a model; choose a new folder")


def _publish(folder: Path, output: Path) -> None:
    try:
        output = output.resolve()
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as beside:
            ready = shutil.copytree(folder, Path(beside) / "new")
            if output.exists():
                output.rename(Path(beside) / "old")
            ready.rename(output)
    except OSError as error:
        raise OutputError(f"{output}: cannot be written: {error.strerror or error}") from error
