"""`inkread export`."""

from pathlib import Path

import click

from inkread.cli import options, terminal
from inkread.errors import InkreadError


@click.command("export")
@click.argument("checkpoints", nargs=-1, type=options.PATH)
@click.option(
    "--data",
    multiple=True,
    required=True,
    type=options.PATH,
    help="Labelled pages or crops to calibrate and check on. Can be repeated.",
)
@click.option("--output", "-o", required=True, type=options.PATH, metavar="DIR", help="The folder.")
def command(checkpoints: tuple[Path, ...], data: tuple[Path, ...], output: Path) -> None:
    """Turn checkpoints into a model folder for --model.

    Give a detector, a recognizer or both; by default, the shipped ones. Needs the `train` extra.
    """
    from inkread.evaluation import datasets

    try:
        from inkread.training.checkpoints import SHIPPED
        from inkread.training.export import export
    except ModuleNotFoundError as error:
        raise InkreadError(f"export needs {error.name}: install the `train` extra") from error

    files = checkpoints or sorted(SHIPPED.glob("*.safetensors"))
    checks = export(files, [datasets.load(path) for path in data], output)
    terminal.emit("".join(f"{check}\n" for check in checks).encode())
