"""The `inkread` command. Each subcommand imports what it needs when it runs, to start quickly."""

from typing import NoReturn

import click

import inkread
from inkread.cli import convert, evaluate, export, read, serve, synth, terminal, train
from inkread.system import out_of_memory, process


@click.group(
    commands=[each.command for each in (read, convert, serve, evaluate, synth, train, export)],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(inkread.__version__, message="%(prog)s %(version)s")
def commands() -> None:
    """Fast offline OCR for Chinese and English."""


def main() -> NoReturn:
    process.prepare()
    try:
        # Click would expand passwords too. `options` expands the paths.
        commands.main(prog_name="inkread", windows_expand_args=False)
    except inkread.InkreadError as error:
        terminal.print_message(error)
        process.exit_now(1)
    except SystemExit as ending:
        process.exit_now(int(ending.code or 0))
    except Exception as error:
        if not out_of_memory.caused(error):
            raise
        terminal.print_message(out_of_memory.MESSAGE)
        process.exit_now(1)
