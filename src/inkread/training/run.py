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
from inkread.models.model_folder import Model
from inkread.training import checkpoints, designs, distributed, loop, start
from inkread.training.export import ExportFolders
from inkread.training.loop import Report
from inkread.training.models import TorchModel
from inkread.training.run_folder import RunFolder
from inkread.training.settings import Settings
from inkread.training.tasks.task import Task, TaskInputs
from inkread.training.trainer import Trainer

# Of `minutes`, this much is left for the last validation and the export.
FINISHING_SECONDS, FINISHING_SHARE = 50, 0.25
TOLERANCE = 3.0  # percentage points that INT8 may lose; a run's few samples give a noisy figure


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
    held_out = [datasets.load(path) for path in validation]
    for problem in (problem for each in (*sets, *held_out) for problem in each.problems):
        report.problem(str(problem))

    with distributed.process_group(settings.device) as group:
        _configure_torch(group)
        design = designs.get(settings.design)
        task = design.task(TaskInputs(settings, sets, held_out, old, group, report.problem))
        torch.backends.cudnn.benchmark = task.static_shapes
        run = settings.model_dump(mode="json")
        run |= {"labels": _digest(sets), "start": _fingerprint(old), "processes": group.world_size}
        state = group.broadcast(folder.claim(run) if group.is_main else None)
        if settings.imagenet and not old and not state:
            if not design.load_imagenet:
                raise TrainingError("setting imagenet: only ctpn-paper takes ImageNet weights")
            design.load_imagenet(task.network, settings.imagenet)
        trainer = Trainer(task, settings, group)
        report.note(task.summary)
        if state:
            trainer.restore(state)
            started -= state.seconds
            report.note(f"resuming after step {state.step}")
        elif old and group.is_main and settings.validations:
            report.note(f"before training: {loop.described(trainer.validate())}")
        seconds = 60 * (settings.minutes or 0)
        seconds -= min(FINISHING_SECONDS, FINISHING_SHARE * seconds)
        try:
            loop.run(trainer, folder, report, started, seconds)
        except (torch.OutOfMemoryError, MemoryError) as error:
            raise TrainingError(
                f"out of memory at a batch of {settings.batch}; lower it"
            ) from error
    if group.is_main:
        # The origin's INT8 ranges come from broader data, so they better preserve what it knew.
        exported = checkpoints.exported(origin) if origin and task.teacher else None
        ranges_from = model_folder.load(exported, "recognizer") if exported else None
        _export(task, folder, report, ranges_from)


def _export(task: Task, folder: RunFolder, report: Report, ranges_from: Model | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = ExportFolders(Path(scratch))
        checks = folders.add(task.network.cpu(), task.samples(), ranges_from)
        degraded = any(check.loss > TOLERANCE for check in checks)
        folder.install(folders.floats if degraded else folders.int8)
    for check in checks:
        report.note(str(check))
    kind = "in INT8" if checks else "in float"
    kind = "in float, since INT8 loses too much" if degraded else kind
    report.note(f"exported {kind}; use it with --model {folder.path}")


def _configure_torch(group: distributed.ProcessGroup) -> None:
    torch.set_flush_denormal(True)  # denormals slow a CPU down a hundredfold
    if group.device.type == "cuda":
        torch.set_num_threads(1)
        torch.set_float32_matmul_precision("high")
        torch.cuda.set_stream(torch.cuda.Stream())  # type: ignore[no-untyped-call]  # for graphs
    elif group.world_size > 1:  # torchrun leaves each process one thread
        torch.set_num_threads(group.cores)


def _digest(sets: Sequence[Dataset]) -> str:
    """A hash of the labels. It does not depend on where their files are."""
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
