"""`inkread export`."""

from pathlib import Path

import click

from inkread.cli import options, terminal
from inkread.core.errors import ModelError
from inkread.system.extras import needing_extra
from inkread.system.files import check_creatable


@click.command("export")
@click.argument("checkpoints", nargs=-1, callback=options.paths)
@options.repeated_path(
    "--data", help="Labelled pages or crops to calibrate and check INT8 on. Can be repeated."
)
@options.output_folder
@options.count_option("--blocks", help="Prune a scatter-paper to N blocks.")
@click.option("--float", "in_float", is_flag=True, help="Leave out INT8, which needs no --data.")
def command(
    checkpoints: tuple[Path, ...],
    data: tuple[Path, ...],
    output: Path,
    blocks: int | None,
    in_float: bool,
) -> None:
    """Turn checkpoints into a model folder for --model.

    Give any of a detector, a recognizer and a layout, as files or as the folders that
    `inkread train` wrote; by default, the shipped ones. Needs the `train` extra.
    """
    if not data and not in_float:
        raise click.UsageError("INT8 needs --data; or give --float")
    check_creatable(output)
    from inkread import datasets

    with needing_extra("train", "export"):
        from inkread.training.checkpoints import SHIPPED, find, load
        from inkread.training.designs.scatter_paper import PaperScatter
        from inkread.training.export import export

    networks = [load(file) for source in checkpoints or [SHIPPED] for file in find(source)]
    if blocks:
        if not any(isinstance(n, PaperScatter) and n.config.blocks >= blocks for n in networks):
            raise ModelError(
                f"--blocks needs a scatter-paper checkpoint of {blocks} blocks or more"
            )
        networks = [n.pruned(blocks) if isinstance(n, PaperScatter) else n for n in networks]
    sets = [each for path in data for each in datasets.find_training(path)]
    problems = [problem for each in sets for problem in each.problems]
    for problem in problems:
        terminal.print_message(problem)
    checks = export(networks, sets, output, int8=not in_float)
    terminal.print_output("".join(f"{check}\n" for check in checks).encode())
    if problems:
        raise SystemExit(1)
