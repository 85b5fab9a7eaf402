"""`inkread read`."""

import sys
import time
from datetime import timedelta
from typing import Any

import click

from inkread.batch.conversion import TIMEOUT, Conversion
from inkread.batch.plan import PlanError, make_plan
from inkread.batch.run import run_batch
from inkread.cli import options, terminal, wildcards
from inkread.core.errors import InputError
from inkread.core.selection import Selection
from inkread.outputs.formats import Format
from inkread.system import process
from inkread.system.cores import usable_cores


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
@options.format
@click.option("--output", "-o", metavar="PATH", help="A file, or a folder for a file per input.")
@click.option("--pages", metavar="1-3,7", callback=_checked_pages, help="Read only these pages.")
@options.password
@click.option(
    "--force", is_flag=True, help="Read PDFs from their pixels even where they have text."
)
@options.discard_signature
@options.highlight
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
@options.fast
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
    try:
        plan = make_plan(inputs, format, output and wildcards.with_home(output))
    except PlanError as error:
        raise click.UsageError(str(error)) from error
    if plan.format.spec.binary and not (plan.folder or plan.file) and sys.stdout.isatty():
        raise click.UsageError(f"{plan.format} is not for a terminal; give --output")
    for problem in plan.problems:
        terminal.print_message(problem)

    conversion = Conversion(plan.format_per_input, threads=threads or usable_cores(), **settings)
    done = run_batch(
        plan, conversion, terminal.ProgressBar, redo=redo, overwrite=overwrite, ray=ray
    )
    if plan.folder and plan.many:
        seconds = time.monotonic() - started
        spent = f"{seconds:.1f} s" if seconds < 60 else timedelta(seconds=round(seconds))
        terminal.print_message(
            f"{done.read:,} read, {done.skipped:,} skipped, {done.failed:,} failed; "
            f"{done.pages:,} page{'s' * (done.pages != 1)} in {spent}"
            + f"; {terminal.doubts_note(done.doubts)}"
            * bool(done.doubts)
        )
    elif done.doubts:
        terminal.print_message(terminal.doubts_note(done.doubts))
    if done.failed:
        raise SystemExit(1)
