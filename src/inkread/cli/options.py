"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", exists=True, file_okay=False, help="A model folder made by `inkread export`."
    ),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cores to use. [default: all]")
]
Accurate = Annotated[
    bool, typer.Option("--accurate", help="Look closer and read every line in full. Slower.")
]
