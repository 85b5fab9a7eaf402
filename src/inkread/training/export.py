"""Networks to a model folder of INT8 graphs, calibrated and checked on labelled samples."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError, ModelError, OutputError
from inkread.core.imaging import resize
from inkread.datasets import Dataset, LabelledPage, spread
from inkread.models import frames, model_folder, paper_anchors
from inkread.models.model_folder import Model
from inkread.recognition import crnn
from inkread.recognition.recognizer import RESCORE, SKIM
from inkread.runtime import Runtime
from inkread.system.cores import usable_cores
from inkread.system.files import contents, replacing_folder, write_whole
from inkread.training import graphs, validation
from inkread.training.models import Crnn, Ctpn, DetectorModule, PaperCtpn, PaperScatter, TorchModel
from inkread.training.quantization import halve, quantize
from inkread.training.validation import LabelledLine

TOLERANCE = 1.0  # points that INT8 may lose
CALIBRATION_LINES, CALIBRATION_PAGES = 400, 40
CHECK_LINES, CHECK_PAGES = 2000, 200

Traced = dict[str, onnx.ModelProto]


class Samples(NamedTuple):
    lines: Sequence[LabelledLine] = ()
    pages: Sequence[LabelledPage] = ()


@dataclass(frozen=True)
class Int8Check:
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
    finders = sum(isinstance(network, DetectorModule) for network in networks)
    if max(finders, len(networks) - finders) > 1:
        raise ModelError("give at most one detector and one recognizer")
    with tempfile.TemporaryDirectory() as scratch:
        folders = Folders(Path(scratch))
        checks = []
        for network in networks:
            checks += folders.add(network, _samples(network, datasets) if int8 else None)
        for check in checks:
            if check.loss > TOLERANCE:
                raise ModelError(
                    f"INT8 loses too much, so nothing was written; try --float. {check}"
                )
        with replacing_folder(output) as new:
            shutil.copytree(folders.int8 if int8 else folders.floats, new, dirs_exist_ok=True)
    return checks


class Folders:
    """The float and the INT8 model folder as they grow."""

    def __init__(self, scratch: Path) -> None:
        self.floats, self.int8 = scratch / "float", scratch / "int8"
        self._models: list[Model] = []

    def add(
        self, network: TorchModel, samples: Samples | None, like: Model | None = None
    ) -> list[Int8Check]:
        """Without `samples`, only the float folder gets the network.

        `like` is the export of a network that this one differs little from, and lends its ranges.
        """
        parts = graphs.cut(network.eval())
        model = graphs.described(network, parts)
        self._models.append(model)
        floats = {name: graph.traced() for name, graph in parts.items()}
        halved = {name: halve(graph) for name, graph in floats.items()}
        self._write(self.floats, halved)
        if samples is None:
            return []
        inputs = _calibration(network, floats, samples)
        lent = like.networks if like else {}
        int8 = {
            name: quantize(graph, inputs[name], lent.get(name)) if name in inputs else halved[name]
            for name, graph in floats.items()
        }
        self._write(self.int8, int8)
        runtime = Runtime(usable_cores())
        in_float, in_int8 = (
            dict(_figures(model_folder.load(folder, model.role), runtime, samples))
            for folder in (self.floats, self.int8)
        )
        return [Int8Check(name, in_float[name] or 0, in_int8[name] or 0) for name in in_float]

    def _write(self, folder: Path, traced: Traced) -> None:
        for name, path in self._models[-1].networks.items():
            write_whole(folder / path, traced[name].SerializeToString())
        write_whole(folder / model_folder.MANIFEST, model_folder.manifest(self._models))


def _figures(
    model: Model, runtime: Runtime, samples: Samples
) -> Iterator[tuple[str, float | None]]:
    if model.role == "detector":
        figures = validation.on_pages(model, runtime, samples.pages).figures()
        yield f"detection H-mean on {len(samples.pages)} pages", figures["detection_hmean"]
        return
    name = f"exact readings of {len(samples.lines)} lines"
    skimmed = {f"{name}, skimmed first": SKIM} if "skimmer_visual" in model.networks else {}
    for title, effort in ({name: RESCORE} | skimmed).items():
        tally = validation.on_lines(model, runtime, samples.lines, effort)
        yield title, tally.figures()["exact_lines"]


def _calibration(
    network: TorchModel, floats: Traced, samples: Samples
) -> dict[str, list[list[Array]]]:
    """Inputs for the graphs that are worth quantizing. The rest are small or need precision."""
    pages = (page.load() for page in spread(samples.pages, CALIBRATION_PAGES))
    crops = [line.image for line in spread(samples.lines, CALIBRATION_LINES)]
    match network:
        case Ctpn():
            return {"detector": [[resize(page, 768, 768)[None]] for page in pages]}
        case PaperCtpn():
            side = min(network.config.short_side, 768) // paper_anchors.CELL * paper_anchors.CELL
            return {"detector": [[resize(page, side, side)[None]] for page in pages]}
        case Crnn():
            return {"crnn": [[crnn.fit(crop)[None]] for crop in crops]}
        case PaperScatter():
            width = network.config.width
            return {"encoder": [[resize(crop, width, frames.HEIGHT)[None]] for crop in crops]}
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


def _samples(network: TorchModel, datasets: Sequence[Dataset]) -> Samples:
    if isinstance(network, DetectorModule):
        if pages := _fair_share([dataset.pages for dataset in datasets], CHECK_PAGES):
            return Samples(pages=pages)
        raise InputError("exporting a detector needs labelled pages")
    if lines := _fair_share([_lines_of(dataset) for dataset in datasets], CHECK_LINES):
        return Samples(lines=lines)
    raise InputError("exporting a recognizer needs labelled crops, or pages with text")


def _lines_of(dataset: Dataset) -> list[LabelledLine]:
    crops, pages = spread(dataset.crops, CHECK_LINES), spread(dataset.pages, CHECK_PAGES)
    lines = [LabelledLine(crop.load(), crop.text) for crop in crops]
    return lines + [line for page in pages for line in validation.lines_on(page)]


def _fair_share[Item](groups: Sequence[Sequence[Item]], most: int) -> list[Item]:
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
