"""Combines the results of inputs that share one output: a file, or standard output."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

from inkread.batch.conversion import ReadTask
from inkread.batch.plan import STDIN, BatchPlan
from inkread.outputs.formats import Format
from inkread.outputs.json_lines import from_json
from inkread.outputs.result import Result, one_line
from inkread.outputs.saving import render


def parts(plan: BatchPlan, contents: Iterable[tuple[ReadTask, IO[bytes]]]) -> Iterator[IO[bytes]]:
    """The parts of the output, in order. If the plan merges, each content must be JSON."""
    if plan.merges:
        results = (
            Result(task.path, from_json(content.read()).pages, task.source, titled=True)
            for task, content in contents
        )
        with render(results, plan.format) as whole:
            yield whole
        return
    for index, (task, content) in enumerate(contents):
        if plan.format is Format.TEXT and plan.many:  # plain text does not name its source
            name = one_line(task.path or STDIN)
            yield io.BytesIO(b"\n" * (index > 0) + f"==> {name} <==\n".encode())
        yield content
