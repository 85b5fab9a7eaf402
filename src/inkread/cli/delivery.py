"""Reports failures, and sends the results that share one output there."""

import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from inkread import files
from inkread.cli import terminal
from inkread.cli.conversion import Outcome, Task
from inkread.cli.plan import STDIN, Plan
from inkread.errors import InkreadError
from inkread.formats import Format
from inkread.outputs.json_lines import from_json
from inkread.outputs.result import Result, one_line
from inkread.outputs.saving import render

Arrival = tuple[Task, IO[bytes]]


def deliver(
    plan: Plan, tasks: list[Task], outcomes: Iterator[Outcome], bar: terminal.ProgressBar
) -> bool:
    """Returns whether every input got where it belongs."""
    failures = []

    def arrivals() -> Iterator[Arrival]:
        for task, outcome in zip(tasks, outcomes, strict=True):
            if isinstance(outcome, InkreadError):
                failures.append(outcome)
                with bar.aside():
                    terminal.complain(outcome)
            elif outcome is not None:
                with outcome:
                    yield task, outcome
            bar.advance()

    pending = arrivals()
    if first := next(pending, None):  # if nothing was read, an earlier output stays as it is
        parts = (_merged if plan.merges else _headed)(plan, chain([first], pending))
        if plan.file:
            with files.writing("the temporary folder"), files.spool() as gathered:
                for part in parts:
                    files.pour(part, gathered)
                files.write_whole(plan.file, gathered)
        else:
            for part in parts:
                with bar.aside(sys.stdout.isatty()):
                    terminal.emit(part)
    return not failures


def _headed(plan: Plan, arrivals: Iterable[Arrival]) -> Iterator[IO[bytes]]:
    """Texts that share one stream each get a line that names their source."""
    for index, (task, content) in enumerate(arrivals):
        if plan.format is Format.TEXT and plan.many:
            name = one_line(task.path or STDIN)
            yield io.BytesIO(b"\n" * (index > 0) + f"==> {name} <==\n".encode())
        yield content


def _merged(plan: Plan, arrivals: Iterable[Arrival]) -> Iterator[IO[bytes]]:
    """One file of the plan's format, from results in JSON."""
    results = (
        Result(task.path, from_json(content.read()).pages, task.source, titled=True)
        for task, content in arrivals
    )
    with render(results, plan.format) as whole:
        yield whole
