"""`inkread train`."""

import os
import time
from pathlib import Path
from typing import Any

import click

from inkread.cli import options, terminal
from inkread.system import process
from inkread.system.extras import needing_extra

PRESETS = sorted(file.stem for file in Path(__file__).parents[1].glob("training/presets/*.toml"))
MOST_PROBLEMS = 20  # that are shown
LOG_SECONDS = 60  # between lines of progress, where there is no terminal


@click.command("train", short_help="Train or fine-tune a detector, a recognizer or a layout.")
@click.argument("preset", type=click.Choice(PRESETS))
@options.repeated_path(
    "--data",
    help="Labelled crops, pages or results. Can be repeated. Without any, all is synthetic.",
)
@options.output_folder
@options.path_option(
    "--from",
    "origin",
    metavar="MODEL",
    help="Fine-tune: `shipped`, the folder of a run, or a checkpoint.",
)
@options.count_option("--steps", help="Train for N steps.")
@click.option(
    "--minutes",
    type=click.FloatRange(min=0, min_open=True),
    metavar="N",
    help="Finish, export included, in about N minutes.",
)
@options.repeated_path(
    "--validation", help="Labelled data to measure on. By default, a tenth of --data is held out."
)
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="0 by default.")
@options.path_option("--settings", "file", metavar="FILE.toml", help="Change settings.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change one, in TOML.")
def command(
    preset: str,
    data: tuple[Path, ...],
    output: Path,
    origin: Path | None,
    validation: tuple[Path, ...],
    file: Path | None,
    changes: tuple[str, ...],
    **given: Any,
) -> None:
    """Train a detector, a recognizer or a layout, and export it to DIR for --model.

    To adapt the shipped recognizer to your own lines:

    \b
        inkread train scatter-fast --from shipped --data LINES --output DIR

    The same command resumes a run that was broken off. Needs the `train` extra.
    """
    started = time.monotonic()
    if given["steps"] and given["minutes"]:
        raise click.UsageError("give --steps or --minutes, not both")
    process.prepare_training()
    with needing_extra("train", "train"):
        from inkread.training import settings
        from inkread.training.run import train

    process.silence_libtiff()
    layers = [settings.read(file)] if file else []
    layers += [settings.assignment(change) for change in changes]
    layers.append({name: value for name, value in given.items() if value is not None})
    chosen = settings.resolve(preset, layers, tuning=origin is not None)
    with _TerminalReport(quiet=os.environ.get("RANK", "0") != "0") as report:
        train(chosen, data, output, report, validation=validation, origin=origin, started=started)
    if report.problems:
        terminal.print_message(f"labelled examples that were left out: {len(report.problems)}")
        raise SystemExit(1)


class _TerminalReport(terminal.ProgressBar):
    """Under torchrun, only the first process reports."""

    def __init__(self, quiet: bool) -> None:
        super().__init__("Training", 100)
        self.problems: set[str] = set()
        self._quiet, self._logged, self._share = quiet, time.monotonic(), 0.0

    def note(self, message: str) -> None:
        if not self._quiet:
            self._logged = time.monotonic()
            self.print_message(message)

    def problem(self, message: str) -> None:
        if message not in self.problems and not self._quiet:
            self.problems.add(message)
            if len(self.problems) <= MOST_PROBLEMS:
                self.note(message)

    def progress(self, share: float, step: int, loss: float) -> None:
        self.advance(100 * (share - self._share), f"step {step}, loss {loss:.3f}")
        self._share = share
        if self._bar is None and time.monotonic() > self._logged + LOG_SECONDS:
            self.note(f"step {step}: loss {loss:.3f}, {share:.0%} done")
