"""The training loop, with logging, validation and saving between the steps."""

import math
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from typing import Protocol

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from inkread.core.errors import TrainingError
from inkread.system.files import writing
from inkread.training import loader
from inkread.training.optimizers import schedule
from inkread.training.run_folder import RunFolder
from inkread.training.tasks.task import Tensors
from inkread.training.trainer import Trainer

LOG_SECONDS = 2
SAVING_SHARE = 0.05  # the most of the run's time that saving takes, unless `save_seconds` is 0


class Report(Protocol):
    def note(self, message: str) -> None: ...

    def problem(self, message: str) -> None:
        """A labelled example that had to be left out."""

    def progress(self, share: float, step: int, loss: float) -> None: ...


def run(
    trainer: Trainer, folder: RunFolder, report: Report, started: float, seconds: float | None
) -> None:
    """Trains for the settings' steps, or until `seconds` after the monotonic time `started`."""
    task, settings, group = trainer.task, trainer.settings, trainer.group

    def progress() -> float:
        by_clock = (time.monotonic() - started) / seconds if seconds and trainer.step else 0
        return group.broadcast(max(trainer.step / (settings.steps or math.inf), by_clock))

    if (done := progress()) >= 1:
        return
    workers = loader.worker_count(settings, group)
    batches = loader.batches(
        task.batch, trainer.step, group.device, workers, task.echo, report.problem
    )
    with closing(batches), ExitStack() as stack:
        monitor = _Monitor(trainer, folder, report, started, done) if group.is_main else None
        if monitor:
            stack.callback(monitor.close)
        while done < 1:
            losses = trainer.train_step(next(batches), done)
            done = progress()
            if monitor:
                monitor.record(losses, done)


class _Monitor:
    """Logs curves and progress, validates and saves. Only rank 0 has one."""

    def __init__(
        self, trainer: Trainer, folder: RunFolder, report: Report, started: float, done: float
    ) -> None:
        self._trainer, self._folder, self._report, self._started = trainer, folder, report, started
        self._losses: dict[str, list[Tensor]] = defaultdict(list)
        self._log_at, self._save_at = 0.0, time.monotonic() + trainer.settings.save_seconds
        self._validated = int(done * trainer.settings.validations)
        self._loss = math.nan
        stale = trainer.step + 1 if folder.curves.exists() else None  # points after the last save
        with writing(folder.curves):
            self._curves = SummaryWriter(folder.curves, purge_step=stale, flush_secs=10)

    def record(self, losses: Tensors, done: float) -> None:
        settings = self._trainer.settings
        for name, value in losses.items():
            self._losses[name].append(value)
        due = int(min(done, 1) * settings.validations)
        if time.monotonic() >= self._log_at or due > self._validated or done >= 1:
            self._log(done)
        if time.monotonic() >= self._save_at or done >= 1:
            self._save()
        if due > self._validated:
            self._validated = due
            figures = self._trainer.validate()
            self._plot("validation", figures)
            step = self._trainer.step
            self._report.note(f"step {step}: loss {self._loss:.3f}, {described(figures)}")

    def close(self) -> None:
        with writing(self._folder.curves):
            self._curves.close()

    def _log(self, done: float) -> None:
        trainer = self._trainer
        means = {name: torch.stack(each).nanmean().item() for name, each in self._losses.items()}
        if math.isnan(means["total"]) and len(self._losses["total"]) > 1:
            raise _diverged(trainer.step)
        self._losses.clear()
        self._loss, self._log_at = means["total"], time.monotonic() + LOG_SECONDS
        optimizer = trainer.settings.optimizer
        self._plot("loss", means)
        self._plot("schedule", {"rate": optimizer.rate * schedule(optimizer, trainer.step, done)})
        self._report.progress(min(done, 1), trainer.step, self._loss)

    def _save(self) -> None:
        began, wanted = time.monotonic(), self._trainer.settings.save_seconds
        state = self._trainer.state(began - self._started)
        if not all(each.isfinite().all() for each in state.network.values()):
            raise _diverged(state.step)
        self._folder.save(self._trainer.task.network, state)
        now = time.monotonic()
        self._save_at = now + (wanted and max(wanted, (now - began) / SAVING_SHARE))

    def _plot(self, group: str, values: dict[str, float]) -> None:
        with writing(self._folder.curves):
            for name, value in values.items():
                self._curves.add_scalar(f"{group}/{name}", value, self._trainer.step)


def described(figures: dict[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {value:.1f}%" for name, value in figures.items())


def _diverged(step: int) -> TrainingError:
    return TrainingError(f"training diverged by step {step}; start anew at a lower optimizer.rate")
