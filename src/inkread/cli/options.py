"""Options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from inkread.cli import wildcards
from inkread.core.modes import check_mode
from inkread.outputs.formats import Format
from inkread.system.files import read_text


class _ExpandedPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(wildcards.with_home(str(value)), param, ctx)


PATH = _ExpandedPath(path_type=Path, readable=False)
path_option = partial(click.option, type=PATH)
repeated_path = partial(path_option, multiple=True)
count_option = partial(click.option, type=click.IntRange(min=1), metavar="N")


def names(_context: object, _argument: object, given: tuple[str, ...]) -> tuple[str, ...]:
    """The callback of an argument that takes any number of files."""
    return tuple(name for each in given for name in wildcards.expanded(each))


def paths(context: object, argument: object, given: tuple[str, ...]) -> tuple[Path, ...]:
    return tuple(map(Path, names(context, argument, given)))


format = click.option(
    "--format",
    "-f",
    type=click.Choice(Format, case_sensitive=False),
    help="By default what the extension of --output says, or text.",
)
password = click.option(
    "--password", envvar="INKREAD_PASSWORD", show_envvar=True, help="For encrypted PDFs."
)
discard_signature = click.option(
    "--discard-signature", is_flag=True, help="Make a signed PDF searchable, without its signature."
)
highlight = click.option(
    "--highlight/--no-highlight",
    default=True,
    help="Mark what may be wrong in Word and Excel files. On by default.",
)
model = click.option(
    "--model",
    type=_ExpandedPath(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A model folder made by `inkread train` or `export`.",
)
output_folder = path_option("--output", "-o", required=True, metavar="DIR", help="The folder.")
threads = count_option("--threads", help="Cores to use; all by default.")
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="cuda needs the `gpu` extra and an NVIDIA GPU.",
)


def _only_mode(context: click.Context, option: click.Parameter, given: bool) -> bool:
    known = context.params | {str(option.name): given}
    try:
        check_mode(known.get("fast") is True, known.get("accurate") is True, prefix="--")
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    return given


fast = click.option(
    "--fast",
    is_flag=True,
    callback=_only_mode,
    help="Read every line with the small recognizer. Less accurate.",
)
accurate = click.option(
    "--accurate",
    is_flag=True,
    callback=_only_mode,
    help="Detect at a larger scale, and rescore more lines. Slower.",
)


def _characters(_context: object, _option: object, characters: str | None) -> str | None:
    if characters is not None and not characters.strip():
        raise click.BadParameter("give at least one character besides the space")
    return characters


allow = click.option(
    "--allow",
    metavar="CHARACTERS",
    callback=_characters,
    help="Give only these characters and spaces, for meters and codes.",
)


def _words(_context: object, _option: object, file: Path | None) -> tuple[str, ...] | None:
    return tuple(read_text(file).splitlines()) if file else None


lexicon = path_option(
    "--lexicon",
    metavar="FILE",
    callback=_words,
    help="Words, one per line, that a CRNN model is to prefer.",
)
