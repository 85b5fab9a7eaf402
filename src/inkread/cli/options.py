"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

model = click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A model folder made by `inkread export`.",
)
threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Cores to use; all by default."
)
accurate = click.option(
    "--accurate", is_flag=True, help="Look closer, and think twice about more lines. Slower."
)
