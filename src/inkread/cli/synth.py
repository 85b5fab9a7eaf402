"""`inkread synth`."""

import math
import os
import re
from pathlib import Path

import click

from inkread.cli import options, terminal
from inkread.system.extras import needing_extra
from inkread.system.files import check_creatable

USUAL_COUNTS = {"lines": 1000, "words": 1000, "pages": 50}
USUAL_SIZE, SHORTEST_SIDE, LONGEST_SIDE = (768, 768), 128, 4096


def _size(_context: object, _option: object, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"([0-9]{1,5})[xX×]([0-9]{1,5})", value)
    if not match or not all(SHORTEST_SIDE <= int(side) <= LONGEST_SIDE for side in match.groups()):
        raise click.BadParameter(f"give WxH, with sides of {SHORTEST_SIDE} to {LONGEST_SIDE} px")
    return int(match[1]), int(match[2])


@click.command("synth")
@click.argument("kind", type=click.Choice(list(USUAL_COUNTS)), default="lines")
@options.output_folder
@options.count_option("--count", help="By default 1000, or 50 pages.")
@options.repeated_path(
    "--font",
    "fonts",
    help="A font, or a folder of them, in place of the system's. Can be repeated.",
)
@options.repeated_path(
    "--text",
    "texts",
    help="A UTF-8 file, or a folder of them, to take all text from. Can be repeated.",
)
@options.repeated_path(
    "--background",
    "backgrounds",
    help="A picture without text, or a folder of them. Can be repeated.",
)
@options.path_option("--assets", metavar="DIR", help="Fonts, corpus and backgrounds in one.")
@click.option(
    "--alphabet",
    metavar="CHARACTERS",
    help="What labels may hold; by default those of --text, or else the shipped model's.",
)
@click.option("--plain", is_flag=True, help="Only level, uncluttered text on simple grounds.")
@click.option(
    "--damage",
    type=click.FloatRange(0, 1),
    default=1.0,
    metavar="0..1",
    help="How much blur, noise and compression; 1 by default.",
)
@click.option("--size", callback=_size, metavar="WxH", help="Of pages; 768x768 by default.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Another gives other samples.",
)
def command(
    kind: str,
    output: Path,
    count: int | None,
    fonts: tuple[Path, ...],
    texts: tuple[Path, ...],
    backgrounds: tuple[Path, ...],
    assets: Path | None,
    alphabet: str | None,
    plain: bool,
    damage: float,
    size: tuple[int, int] | None,
    seed: int,
) -> None:
    """Draw labelled lines, words or pages from fonts and text.

    Writes images, labels.jsonl, and sheet.png to look at. Needs the `train` extra.
    """
    if size and kind != "pages":
        raise click.UsageError("--size is for pages")
    if math.isnan(damage):
        raise click.UsageError("--damage must be a number from 0 to 1")
    # Its tensors are small, and threads that wait for one another are slow on a busy machine.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with needing_extra("train", "synth"):
        from inkread.synthesis import folder, samples
        from inkread.synthesis.resources import Resources

    folder.check_replaceable(output)
    check_creatable(output)
    alphabet = _usual_alphabet(texts) if alphabet is None else alphabet
    resources = Resources(
        alphabet, fonts=fonts, texts=texts, backgrounds=backgrounds, assets=assets
    )
    if missing := "".join(sorted(set(alphabet) - set(resources.drawable))).strip():
        shown = missing[:20] + "..." * (len(missing) > 20)
        terminal.print_message(f"left out, as no font has them: {shown} ({len(missing)} in all)")
    count = count or USUAL_COUNTS[kind]
    if kind == "pages":
        size = size or USUAL_SIZE
        pages = samples.page_samples(resources, count, seed, size, plain=plain, damage=damage)
        entries = (folder.page_entry(page) for page in pages)
    else:
        words = kind == "words"
        crops = samples.line_samples(
            resources, count, seed, words=words, plain=plain, damage=damage
        )
        entries = (folder.crop_entry(resources, *crop) for crop in crops)
    with terminal.ProgressBar("Drawing", count) as bar:
        folder.write(output, entries, bar.advance)


def _usual_alphabet(texts: tuple[Path, ...]) -> str:
    from inkread.models import model_folder
    from inkread.synthesis.input_files import read_texts

    if not texts:
        return model_folder.load(None, "recognizer").alphabet
    found = "".join(set(read_texts(texts)))
    # A font that has only capitals needs them for its labels.
    return "".join(sorted(filter(str.isprintable, set(found + found.upper()))))
