"""A whole run: from labelled data and settings to a folder that `--model` takes."""

import hashlib
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from inkread import datasets
from inkread.core.errors import TrainingError
from inkread.datasets import Dataset
from inkread.models import model_folder
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.training import checkpoints, distributed, loop, start
from inkread.training.export import Folders
from inkread.training.loop import Report
from inkread.training.models import TorchModel
from inkread.training.run_folder import RunFolder
from inkread.training.settings import Settings
from inkread.training.tasks.detector_task import DetectorTask
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.task import Materials, Task
from inkread.training.trainer import Trainer

# Of `minutes`, this much is left for the last validation and the export.
FINISHING_SECONDS, FINISHING_SHARE = 50, 0.25
TOLERANCE = 3.0  # points that INT8 may lose; a run's few samples make the figure noisy


def train(
    settings: Settings,
    data: Sequence[Path],
    output: Path,
    report: Report,
    *,
    validation: Sequence[Path] = (),
    origin: Path | None = None,
    started: float | None = None,
) -> None:
    """Train, or resume what `output` holds, and export. `started` is a monotonic time."""
    started = started or time.monotonic()
    folder = RunFolder(output)
    folder.check_free()
    old = start.origin(origin, settings.design) if origin else None
    sets = [each for path in data for each in datasets.find_training(path)]
    held = [datasets.load(path) for path in validation]
    for problem in (problem for each in (*sets, *held) for problem in each.problems):
        report.problem(str(problem))

    with distributed.assembled(settings.device) as crew:
        _configure_torch(crew)
        finds = DESIGNS[settings.design].role == "detector"
        materials = Materials(settings, sets, held, old, crew, report.problem)
        task = DetectorTask(materials) if finds else RecognizerTask(materials)
        torch.backends.cudnn.benchmark = task.few_shapes
        run = settings.model_dump(mode="json")
        run |= {"labels": _digest(sets), "start": _fingerprint(old), "processes": crew.size}
        state = crew.from_leader(folder.claim(run) if crew.leads else None)
        if settings.imagenet and not old and not state:
            start.load_imagenet(task.network, settings.imagenet)
        trainer = Trainer(task, settings, crew)
        report.note(task.summary)
        if state:
            trainer.restore(state)
            started -= state.seconds
            report.note(f"resuming after step {state.step}")
        elif old and crew.leads and settings.validations:
            report.note(f"before training: {loop.described(trainer.validate())}")
        seconds = 60 * (settings.minutes or 0)
        seconds -= min(FINISHING_SECONDS, FINISHING_SHARE * seconds)
        try:
            loop.run(trainer, folder, report, started, seconds)
        except (torch.OutOfMemoryError, MemoryError) as error:
            raise TrainingError(
                f"out of memory at a batch of {settings.batch}; lower it"
            ) from error
    if crew.leads:
        # Ranges measured on the origin's wide data suit what is to be kept better than a run's.
        beside = checkpoints.exported(origin) if origin and task.keeps else None
        _export(task, folder, report, model_folder.load(beside, "recognizer") if beside else None)


def _export(task: Task, folder: RunFolder, report: Report, like: Model | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = Folders(Path(scratch))
        checks = folders.add(task.network.cpu(), task.samples(), like)
        harmed = any(check.loss > TOLERANCE for check in checks)
        folder.install(folders.floats if harmed else folders.int8)
    for check in checks:
        report.note(str(check))
    kind = "in float, since INT8 loses too much" if harmed else "in INT8"
    report.note(f"exported {kind}; use it with --model {folder.path}")


def _configure_torch(crew: distributed.ProcessGroup) -> None:
    torch.set_flush_denormal(True)  # they slow a CPU down a hundredfold
    if crew.device.type == "cuda":
        torch.set_num_threads(1)
        torch.set_float32_matmul_precision("high")
        torch.cuda.set_stream(torch.cuda.Stream())  # type: ignore[no-untyped-call]  # for graphs
    elif crew.size > 1:  # torchrun leaves each process one thread
        torch.set_num_threads(crew.cores)


def _digest(sets: Sequence[Dataset]) -> str:
    """Changes with the labels, but not when they move."""
    digest = hashlib.sha256()
    for dataset in sets:
        for crop in dataset.crops:
            digest.update(crop.text.encode(errors="replace") + b"\n")
        for label in (label for page in dataset.pages for label in page.lines):
            digest.update(label.text.encode(errors="replace") + label.points.tobytes())
    return digest.hexdigest()[:16]


def _fingerprint(network: TorchModel | None) -> str:
    digest = hashlib.sha256()
    for weight in network.parameters() if network else ():
        digest.update(weight.detach().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]
