"""`inkread read`."""

import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

import click

from inkread.cli import options, terminal
from inkread.cli.conversion import Conversion
from inkread.cli.plan import STDIN, Format, Job, Plan, make_plan
from inkread.cores import usable_cores
from inkread.errors import InkreadError, OutputError
from inkread.files import write_whole

FILES_PER_WORKER = 3  # fewer do not repay starting a process


@click.command("read")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--format",
    "-f",
    type=click.Choice(Format, case_sensitive=False),
    help="By default what the extension of --output says, or text.",
)
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for a file per input.")
@options.threads
@options.model
@options.accurate
def command(
    inputs: tuple[str, ...],
    format: Format | None,
    output: str | None,
    threads: int | None,
    model: Path | None,
    accurate: bool,
) -> None:
    """Read the text in images, folders of images, or - for standard input."""
    plan = make_plan(inputs, format, output)
    if plan.format is Format.OVERLAY and not (plan.folder or plan.file) and sys.stdout.isatty():
        raise click.UsageError("an overlay is a picture; give --output")
    for problem in plan.problems:
        terminal.complain(problem)

    cores = threads or usable_cores()
    workers = max(min(cores, len(plan.jobs) // FILES_PER_WORKER), 1)
    jpeg = plan.file is not None and plan.file.suffix.lower() in (".jpg", ".jpeg")
    convert = Conversion(plan.format, "JPEG" if jpeg else "PNG", model, accurate, cores // workers)
    with (
        terminal.ProgressBar("Reading", len(plan.jobs)) as bar,
        closing(_outcomes(plan, convert, workers, bar)) as outcomes,
    ):
        all_read = _deliver(plan, outcomes, bar)
    if plan.problems or not all_read:
        raise SystemExit(1)


def _outcomes(
    plan: Plan, convert: Conversion, workers: int, bar: terminal.ProgressBar
) -> Generator[bytes | InkreadError]:
    sources = (sys.stdin.buffer.read() if job.source == STDIN else job.source for job in plan.jobs)
    if workers > 1:
        from inkread.cli.workers import in_processes

        return in_processes(convert, sources, workers)
    return (convert(each, lambda page: bar.advance(0, f"page {page}")) for each in sources)


def _deliver(
    plan: Plan, outcomes: Iterator[bytes | InkreadError], bar: terminal.ProgressBar
) -> bool:
    """Send each result where it belongs. Returns whether every input got there."""
    gathered, delivered = [], 0
    for job, outcome in zip(plan.jobs, outcomes, strict=True):
        if isinstance(outcome, bytes) and plan.folder and (target := plan.target(job)):
            try:
                write_whole(target, outcome)
            except OutputError as error:
                outcome = error
        if isinstance(outcome, InkreadError):
            with bar.aside():
                terminal.complain(outcome)
        elif plan.file:
            gathered.append(_headed(plan, job, outcome, first=not delivered))
        elif not plan.folder:
            with bar.aside(sys.stdout.isatty()):
                terminal.emit(_headed(plan, job, outcome, first=not delivered))
        delivered += isinstance(outcome, bytes)
        bar.advance()
    if plan.file and delivered:
        write_whole(plan.file, b"".join(gathered))
    return delivered == len(plan.jobs)


def _headed(plan: Plan, job: Job, content: bytes, *, first: bool) -> bytes:
    """Texts that share one stream each get a line that names their source."""
    if plan.format is not Format.TEXT or not plan.many:
        return content
    gap = "" if first else "\n"
    return f"{gap}==> {terminal.one_line(job.source)} <==\n".encode() + content
