"""Makes training pages for the layout network from a folder of real documents.

python recipes/layout DOCUMENTS OUT [--pages N] [--restyle] [--pictures FOLDER] [--tables]

See README.md beside this file.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pikepdf
import pypdfium2
from labelling import Labeller
from lxml import etree  # type: ignore[import-untyped]
from parts import DoubtfulError
from playwright import sync_api
from sources import SUFFIXES, Sources

import inkread

UNREADABLE = (
    OSError,
    subprocess.SubprocessError,
    etree.LxmlError,
    pikepdf.PdfError,
    pypdfium2.PdfiumError,
    sync_api.Error,
    inkread.InputError,
)


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix.lower() in suffixes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pages", type=int, default=2, help="the most for each document")
    parser.add_argument("--own-text", type=float, default=0.5, help="share of pages not scanned")
    parser.add_argument("--restyle", action="store_true", help="set again, in 1 to 3 columns")
    parser.add_argument("--pictures", type=Path, help="stand in for the figures of articles")
    parser.add_argument("--tables", action="store_true", help="cut one table out of each page")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    pictures = files_in(options.pictures, {".jpg", ".png"}) if options.pictures else []
    labeller = Labeller(
        options.out, options.pages, options.own_text, inkread.Reader(), options.tables
    )
    with sync_api.sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        sources = Sources(playwright, pictures, Path(folder))
        for file in files_in(options.documents, SUFFIXES):
            name = "-".join(file.relative_to(options.documents).parts).replace(".", "-")
            try:
                labeller.label(sources.tagged(file, options.restyle, random.Random(name)), name)
            except DoubtfulError as doubt:
                labeller.outcomes[str(doubt)] += 1
            except UNREADABLE as error:
                print(f"{file}: {error}", file=sys.stderr)
    for outcome, count in labeller.outcomes.most_common():
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
