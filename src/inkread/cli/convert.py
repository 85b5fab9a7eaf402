"""`inkread convert`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from inkread.cli import options, terminal, wildcards
from inkread.core.errors import InkreadError
from inkread.outputs.formats import FORMAT_OF, Format
from inkread.system import files, process


@click.command("convert", short_help="Write a stored result in another format.")
@click.argument("results", nargs=-1, required=True, metavar="RESULT...", callback=options.names)
@options.format
@click.option("--output", "-o", metavar="FILE", help="Standard output by default.")
@options.path_option(
    "--source",
    metavar="FILE",
    help="The image or PDF that was read, if it is not where the result says.",
)
@options.password
@options.discard_signature
@options.highlight
@click.option("--overwrite", is_flag=True, help="Replace also outputs that were edited.")
def command(
    results: tuple[str, ...], format: Format | None, output: str | None, **settings: Any
) -> None:
    """Write the JSON of `inkread read`, with your corrections in it, in any format.

    RESULT is a file, or - for standard input. Several make one document. Nothing is read again.
    """
    process.exit_on_interrupt()
    path = None if output in (None, "-") else Path(wildcards.with_home(output or ""))
    if path and (path.is_dir() or (output or "").endswith("/")):
        raise click.UsageError(f"{output} is a folder; give a file as --output")
    chosen = format or (FORMAT_OF.get(path.suffix.lower()) if path else Format.TEXT)
    if chosen is None:
        raise click.UsageError(f"no format writes a file named {output}: give --format")
    if chosen.spec.binary and not path and sys.stdout.isatty():
        raise click.UsageError(f"{chosen} is not for a terminal; give --output")
    from inkread.stored.converting import convert

    process.silence_libtiff()
    stored = [sys.stdin.buffer if each == "-" else each for each in results]
    with files.spool() as printed:
        try:
            report = convert(stored, path or printed, chosen, **settings)
        except InkreadError as error:
            raise type(error)(error.cause, error.code, _with_options(error.remedy)) from error
        terminal.print_output(printed)
    if report.doubts:
        terminal.print_message(terminal.doubts_note(report.doubts))
    if count := report.missing_pictures:
        terminal.print_message(
            f"{count:,} picture{'s are placeholders' if count > 1 else ' is a placeholder'}; "
            "give the file that was read as --source"
        )


def _with_options(remedy: str) -> str:
    """The library's advice, in the words of this command."""
    return re.sub("the source$", "--source", re.sub("^overwrite=True", "--overwrite", remedy))
