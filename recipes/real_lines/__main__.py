"""Builds the recognizer's real training crops, a folder for each set.

python recipes/real_lines CLONES OUTPUT [--pages FOLDER] [--only SET...]

CLONES has a clone of each repository in sources.toml, at CLONES/owner/name. With --pages, lines are
also cut from each FOLDER/*/train, to OUTPUT/*_lines. See "Data" in docs/models.md.
"""

import argparse
import json
import pkgutil
import tomllib
from contextlib import ExitStack
from pathlib import Path

import scenes
from clones import opened
from storing import store

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text("utf-8"))
DEFAULTS = {"case_faithful": True, "keeps_spaces": True, "weight": 1}


def commits_of(name: str) -> list[list[str]]:
    """The repositories that a set is read from, each with its commit."""
    source = SOURCES[name]
    others = (each.split("@") for each in source.get("also", ()))
    return [[source["source_repo"], source["source_commit"]], *others]


def from_clones(name: str, clones: Path, output: Path) -> str:
    meta = DEFAULTS | SOURCES[name]
    read = pkgutil.resolve_name(meta.pop("recipe"))
    with ExitStack() as stack:
        sources = [stack.enter_context(opened(clones, *each)) for each in commits_of(name)]
        return store(read(*sources), meta, output / name)


def from_pages(folder: Path, output: Path) -> str:
    file = folder / "meta.json"
    meta = DEFAULTS | (json.loads(file.read_text("utf-8")) if file.exists() else {})
    return store(scenes.on_pages(folder / "train"), meta, output / f"{folder.name}_lines")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pages", type=Path, help="a folder of sets of labelled pages")
    parser.add_argument("--only", nargs="*", choices=SOURCES, default=SOURCES, metavar="SET")
    arguments = parser.parse_args()
    for name in arguments.only:
        for repository, _ in commits_of(name):
            if not (arguments.clones / repository).is_dir():
                parser.error(f"{arguments.clones} has no clone of {repository}")
    for train in sorted(arguments.pages.glob("*/train")) if arguments.pages else ():
        print(from_pages(train.parent, arguments.output), flush=True)
    for name in arguments.only:
        print(from_clones(name, arguments.clones, arguments.output), flush=True)


if __name__ == "__main__":
    main()
