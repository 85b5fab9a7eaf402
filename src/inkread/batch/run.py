"""Runs a plan: skips what is finished, reads the rest, and saves the results."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import IO

from inkread.batch import shared_output
from inkread.batch.conversion import Conversion, Convert, Converted, ReadTask
from inkread.batch.folder_output import FolderBatch
from inkread.batch.named_output import NamedOutput
from inkread.batch.plan import STDIN, BatchPlan, InputFile
from inkread.batch.reporter import BatchReporter
from inkread.core.errors import InkreadError, InputError, OutputError
from inkread.outputs import picture_folder
from inkread.system import out_of_memory
from inkread.system.extras import needing_extra

TaskOutcome = tuple[ReadTask, Converted | InkreadError]


@dataclass
class BatchSummary:
    read: int = 0
    skipped: int = 0
    failed: int = 0
    pages: int = 0
    doubts: int = 0


def run_batch(
    plan: BatchPlan,
    conversion: Conversion,
    stage: Callable[[str, int], AbstractContextManager[BatchReporter]],
    *,
    redo: bool,
    overwrite: bool,
    ray: str | None,
) -> BatchSummary:
    """`stage` is given the title and the number of files of each stage, and makes its reporter."""
    summary, named = BatchSummary(failed=len(plan.problems)), NamedOutput(plan.format, overwrite)
    finish: Callable[[Convert, ReadTask], Converted] = named.finish
    with ExitStack() as stack:
        tasks = [_task(plan, job, stack) for job in plan.jobs]
        if plan.folder:
            batch = FolderBatch(plan.folder, conversion, overwrite)
            with stage("Comparing", len(tasks)) as reporter:
                tasks, finish = batch.begin(tasks, redo or not plan.many, reporter), batch.finish
            summary.failed += batch.refused
            summary.skipped = len(plan.jobs) - len(tasks) - batch.refused
        elif plan.file:
            named.check(plan.file, tasks)

        reporter = stack.enter_context(stage("Reading", len(tasks)))
        convert, at_once = _converter(plan, len(tasks), conversion, ray, reporter, stack)
        outcomes = _outcomes(plan, tasks, partial(finish, convert), at_once)
        unsaved = _reported(stack.enter_context(closing(outcomes)), summary, reporter)
        if not (first := next(unsaved, None)):  # nothing was read, so an earlier output stays
            return summary
        contents = chain([first], unsaved)
        if plan.merges:
            whole = shared_output.merged(plan, conversion, contents)
            summary.doubts = whole.doubts
            with whole.content:
                if plan.file:
                    named.save(plan.file, whole.content, whole.pictures)
                else:
                    reporter.print_output(whole.content)
        elif plan.file:
            named.save_parts(plan.file, shared_output.parts(plan, contents))
        else:
            for part in shared_output.parts(plan, contents):
                reporter.print_output(part)
    return summary


def _task(plan: BatchPlan, job: InputFile, stack: ExitStack) -> ReadTask:
    path = None if job.source == STDIN else job.source
    target = plan.own_target(job)
    pictures = picture_folder.name_for(target, plan.format)
    return ReadTask(path, _seekable_copy(job, stack), target, pictures)


def _seekable_copy(job: InputFile, stack: ExitStack) -> IO[bytes] | None:
    """Standard input or a pipe, as a file that can be read twice."""
    with suppress(OSError, ValueError):  # reading it by its path will report the error
        if job.source == STDIN or Path(job.source).is_fifo():
            from inkread import inputs

            if job.source != STDIN:
                with Path(job.source).open("rb") as pipe:
                    return stack.enter_context(inputs.copied(pipe))
            given = sys.stdin.buffer
            return given if inputs.is_rewound(given) else stack.enter_context(inputs.copied(given))
    return None


def _converter(
    plan: BatchPlan,
    count: int,
    conversion: Conversion,
    ray: str | None,
    reporter: BatchReporter,
    stack: ExitStack,
) -> tuple[Convert, int]:
    """Chooses Ray, this process or worker processes. Also returns how many tasks to run at once."""

    def on_page(number: int) -> None:
        reporter.advance(0, f"page {number}")

    if ray is not None and count:
        with needing_extra("ray", "--ray"):
            from inkread.batch.cluster.session import connected

            cluster = stack.enter_context(connected(ray, conversion))
        return cluster.convert, cluster.at_once
    if not plan.many:  # a crash would affect no other file
        return partial(conversion.convert, on_page=on_page), 1
    from inkread.batch.pool import BatchPool

    pool = stack.enter_context(closing(BatchPool(conversion, count, on_page)))
    return pool.convert, pool.at_once


def _outcomes(
    plan: BatchPlan, tasks: list[ReadTask], finish: Convert, at_once: int
) -> Generator[TaskOutcome]:
    def attempt(task: ReadTask) -> TaskOutcome:
        try:
            return task, finish(task)
        except (InputError, OutputError) as error:
            return task, error
        except MemoryError:
            return task, InputError(f"{task.name}: {out_of_memory.MESSAGE}")

    if not plan.many:
        return (attempt(task) for task in tasks)
    from inkread.batch.thread_map import map_ordered, map_unordered

    return (map_unordered if plan.folder else map_ordered)(attempt, tasks, at_once)


def _reported(
    outcomes: Iterable[TaskOutcome], summary: BatchSummary, reporter: BatchReporter
) -> Iterator[tuple[ReadTask, IO[bytes]]]:
    """Counts and reports each outcome. Yields the results that have no output of their own."""
    for task, outcome in outcomes:
        if isinstance(outcome, InkreadError):
            summary.failed += 1
            reporter.print_message(outcome)
        else:
            summary.read += 1
            summary.pages += outcome.pages
            summary.doubts += outcome.doubts
            if outcome.hidden:
                reporter.print_message(_hidden_text_warning(task, outcome.hidden))
            with outcome.content:
                if task.target is None:
                    yield task, outcome.content
        reporter.advance()


def _hidden_text_warning(task: ReadTask, pages: Sequence[int]) -> str:
    steps = groupby(enumerate(pages), lambda each: each[1] - each[0])
    runs = ([number for _, number in run] for _, run in steps)
    listed = ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return (
        f"{task.name}: the searchable PDF still holds text that no viewer shows, "
        f"on page{'s' * (len(pages) > 1)} {listed}"
    )
