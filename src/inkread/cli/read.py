"""`inkread read`."""

import sys
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from inkread.batch import delivery
from inkread.batch.conversion import TIMEOUT, Conversion, Convert, Converted, ReadOutcome, ReadTask
from inkread.batch.folder_output import FolderBatch
from inkread.batch.named_output import NamedOutput
from inkread.batch.plan import STDIN, BatchPlan, InputFile, make_plan
from inkread.cli import options, terminal, wildcards
from inkread.core.errors import InputError, OutputError
from inkread.core.selection import Selection
from inkread.outputs.formats import BINARY, Format
from inkread.system import out_of_memory, process
from inkread.system.cores import processes_for, usable_cores

FILES_PER_WORKER = 3  # fewer do not repay starting a process


def _checked_pages(_context: object, _option: object, pages: str | None) -> str | None:
    try:
        Selection.of(pages)
    except InputError as error:
        raise click.BadParameter(str(error)) from error
    return pages


def _checked_address(_context: object, _option: object, address: str | None) -> str | None:
    if address is not None and (not address or "://" in address):
        raise click.BadParameter("give HOST:PORT or auto on a node of the cluster, or local")
    return address


@click.command("read", short_help="Read the text in images and PDFs.")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...", callback=options.names)
@click.option(
    "--format",
    "-f",
    type=click.Choice(Format, case_sensitive=False),
    help="By default what the extension of --output says, or text.",
)
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for a file per input.")
@click.option("--pages", metavar="1-3,7", callback=_checked_pages, help="Read only these pages.")
@click.option("--password", envvar="INKREAD_PASSWORD", show_envvar=True, help="For encrypted PDFs.")
@click.option(
    "--force", is_flag=True, help="Read PDFs from their pixels even where they have text."
)
@click.option(
    "--discard-signature", is_flag=True, help="Make a signed PDF searchable, without its signature."
)
@click.option("--redo", is_flag=True, help="Read also what an earlier run has finished.")
@click.option(
    "--overwrite",
    is_flag=True,
    help="Replace also outputs that were edited, or are not from these inputs.",
)
@click.option(
    "--timeout",
    type=click.IntRange(min=1),
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Of several files, give up on one whose page takes longer.",
)
@click.option(
    "--ray",
    metavar="ADDRESS",
    callback=_checked_address,
    help="Read on this Ray cluster; `local` starts one for this run.",
)
@options.threads
@options.device
@options.model
@options.accurate
@options.allow
@options.lexicon
def command(
    inputs: tuple[str, ...],
    format: Format | None,
    output: str | None,
    redo: bool,
    overwrite: bool,
    ray: str | None,
    threads: int | None,
    **settings: Any,
) -> None:
    """Read the text in images and PDFs, folders of them, or - for standard input."""
    started = time.monotonic()
    process.exit_on_interrupt()
    plan = make_plan(inputs, format, output and wildcards.with_home(output))
    if plan.format in BINARY and not (plan.folder or plan.file) and sys.stdout.isatty():
        raise click.UsageError(f"{plan.format} is not for a terminal; give --output")
    for problem in plan.problems:
        terminal.print_message(problem)

    written = Format.JSON if plan.merges else plan.format
    conversion = Conversion(written, threads=threads or usable_cores(), **settings)
    with ExitStack() as stack:
        tasks = [
            ReadTask(
                None if job.source == STDIN else job.source, _copy(job, stack), plan.own_target(job)
            )
            for job in plan.jobs
        ]
        named, refused = NamedOutput(plan.format, overwrite), 0
        finish: Callable[[Convert, ReadTask], Converted] = named.finish
        if plan.folder:
            batch = FolderBatch(plan.folder, conversion, overwrite)
            tasks, finish = batch.begin(tasks, redo or not plan.many), batch.finish
            refused = batch.refused
        elif plan.file:
            named.check(plan.file, tasks)
        bar = stack.enter_context(terminal.ProgressBar("Reading", len(tasks)))
        convert, at_once = _converter(plan, len(tasks), conversion, ray, bar, stack)
        outcomes = _outcomes(plan, tasks, partial(finish, convert), at_once)
        tally = delivery.deliver(plan, stack.enter_context(closing(outcomes)), named.save, bar)
    tally.failed += refused
    if plan.folder and plan.many:
        skipped = len(plan.jobs) - len(tasks) - refused
        terminal.print_message(_summary(tally, skipped, time.monotonic() - started))
    if tally.failed:
        raise SystemExit(1)


def _copy(job: InputFile, stack: ExitStack) -> IO[bytes] | None:
    """Standard input or a pipe, as a file that can be read twice."""
    with suppress(OSError, ValueError):  # reading it by its name will give the cause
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
    bar: terminal.ProgressBar,
    stack: ExitStack,
) -> tuple[Convert, int]:
    """What converts a task, and how many tasks to give it at once."""

    def on_page(number: int) -> None:
        bar.advance(0, f"page {number}")

    if ray is not None and count:
        with options.needing("ray", "--ray"):
            from inkread.batch.cluster.session import connected

            cluster = stack.enter_context(connected(ray, conversion))
        return cluster.convert, cluster.at_once
    if not plan.many:  # nothing else would be lost in a crash
        return partial(conversion.here, on_page=on_page), 1
    from inkread.batch.workers import Pool

    most = processes_for(conversion.device, conversion.threads)
    workers = max(min(most, count // FILES_PER_WORKER), 1)
    shared_out = replace(conversion, threads=conversion.threads // workers)
    pool = stack.enter_context(closing(Pool(shared_out, workers, on_page)))
    return pool.convert, 2 * workers  # one is read while another is saved


def _outcomes(
    plan: BatchPlan, tasks: list[ReadTask], finish: Convert, at_once: int
) -> Generator[tuple[ReadTask, ReadOutcome]]:
    def attempt(task: ReadTask) -> tuple[ReadTask, ReadOutcome]:
        try:
            return task, finish(task)
        except (InputError, OutputError) as error:
            return task, error
        except MemoryError:
            return task, InputError(f"{task.name}: {out_of_memory.MESSAGE}")

    if not plan.many:
        return (attempt(task) for task in tasks)
    from inkread.batch.dispatch import as_finished, as_given

    return (as_finished if plan.folder else as_given)(attempt, tasks, at_once)


def _summary(tally: delivery.BatchSummary, skipped: int, seconds: float) -> str:
    spent = f"{seconds:.1f} s" if seconds < 60 else timedelta(seconds=round(seconds))
    return (
        f"{tally.read:,} read, {skipped:,} skipped, {tally.failed:,} failed; "
        f"{terminal.plural(tally.pages, 'page')} in {spent}"
    )
