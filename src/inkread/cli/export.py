"""`inkread export`."""

from pathlib import Path
from typing import Annotated

import typer

from inkread.cli import terminal
from inkread.errors import InkreadError


def command(
    data: Annotated[
        list[Path],
        typer.Option(
            metavar="PATH", help="Labelled pages or crops to calibrate and check on. Repeatable."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Model folder.")],
    checkpoints: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[CHECKPOINT]...", help="A detector, a recognizer or both. [default: shipped]"
        ),
    ] = None,
) -> None:
    """Turn checkpoints into a model folder for --model. Needs the `train` extra."""
    from inkread.evaluation import datasets

    try:
        from inkread.training.checkpoints import SHIPPED
        from inkread.training.export import export
    except ModuleNotFoundError as error:
        raise InkreadError(f"export needs {error.name}: install the `train` extra") from error

    files = checkpoints or sorted(SHIPPED.glob("*.safetensors"))
    checks = export(files, [datasets.load(path) for path in data], output)
    terminal.emit("".join(f"{check}\n" for check in checks).encode())
