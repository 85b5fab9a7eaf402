"""The `inkread` command. Each subcommand imports what it needs when it runs, to start quickly."""

import os
import sys
from typing import Annotated

import typer

import inkread
from inkread.cli import evaluate, export, read, terminal

app = typer.Typer(
    help="Fast offline OCR for Chinese and English.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("read")(read.command)
app.command("eval")(evaluate.command)
app.command("export")(export.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"inkread {inkread.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    terminal.hush_decoders()


def main() -> None:
    # The reader spreads work over the cores itself; these pools would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        app(prog_name="inkread")
    except inkread.InkreadError as error:
        terminal.complain(error)
        sys.exit(1)
