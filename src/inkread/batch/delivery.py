"""Reports failures, and sends the results that share one output there."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import IO

from inkread.batch.conversion import ReadOutcome, ReadTask
from inkread.batch.plan import STDIN, BatchPlan
from inkread.cli import terminal
from inkread.core.errors import InkreadError
from inkread.outputs.formats import Format
from inkread.outputs.json_lines import from_json
from inkread.outputs.result import Result, one_line
from inkread.outputs.saving import render
from inkread.system import files

Arrival = tuple[ReadTask, IO[bytes]]


@dataclass
class BatchSummary:
    read: int = 0
    failed: int = 0
    pages: int = 0


def deliver(
    plan: BatchPlan,
    outcomes: Iterable[tuple[ReadTask, ReadOutcome]],
    save: Callable[[Path, IO[bytes]], None],
    bar: terminal.ProgressBar,
) -> BatchSummary:
    """`save` writes the file that several inputs share."""
    tally = BatchSummary(failed=len(plan.problems))

    def arrivals() -> Iterator[Arrival]:
        for task, outcome in outcomes:
            if isinstance(outcome, InkreadError):
                tally.failed += 1
                with bar.aside():
                    terminal.print_message(outcome)
            else:
                tally.read += 1
                tally.pages += outcome.pages
                if outcome.hidden:
                    with bar.aside():
                        terminal.print_message(_hidden_text(task, outcome.hidden))
                with outcome.content:
                    if task.target is None:
                        yield task, outcome.content
            bar.advance()

    pending = arrivals()
    if first := next(pending, None):  # if nothing was read, an earlier output stays as it is
        parts = (_merged if plan.merges else _headed)(plan, chain([first], pending))
        if plan.file:
            with files.writing("the temporary folder"), files.spool() as gathered:
                for part in parts:
                    files.copy_all(part, gathered)
                save(plan.file, gathered)
        else:
            for part in parts:
                with bar.aside(sys.stdout.isatty()):
                    terminal.print_output(part)
    return tally


def _hidden_text(task: ReadTask, pages: Sequence[int]) -> str:
    steps = groupby(enumerate(pages), lambda each: each[1] - each[0])
    runs = ([number for _, number in run] for _, run in steps)
    listed = ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return (
        f"{task.name}: the searchable PDF still holds text that no viewer shows, "
        f"on page{'s' * (len(pages) > 1)} {listed}"
    )


def _headed(plan: BatchPlan, arrivals: Iterable[Arrival]) -> Iterator[IO[bytes]]:
    """Texts that share one stream each get a line that names their source."""
    for index, (task, content) in enumerate(arrivals):
        if plan.format is Format.TEXT and plan.many:
            name = one_line(task.path or STDIN)
            yield io.BytesIO(b"\n" * (index > 0) + f"==> {name} <==\n".encode())
        yield content


def _merged(plan: BatchPlan, arrivals: Iterable[Arrival]) -> Iterator[IO[bytes]]:
    """One file of the plan's format, from results in JSON."""
    results = (
        Result(task.path, from_json(content.read()).pages, task.source, titled=True)
        for task, content in arrivals
    )
    with render(results, plan.format) as whole:
        yield whole
