"""Times everything that users call, on inputs that it draws into FOLDER. See docs/speed.md."""

import argparse
from pathlib import Path

from inkread.system import process

process.prepare()  # so that the library runs as it does in the command

from inkread.cli.terminal import as_table  # noqa: E402

from . import born_digital, interfaces, limit, parts, writing  # noqa: E402

GROUPS = {
    group.__name__: group
    for group in (
        *(interfaces.start, interfaces.inputs, interfaces.growth),
        *(born_digital.pdfs, writing.writing, parts.formats, limit.limit, parts.training),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        print(as_table(list(GROUPS[name](options.folder))), flush=True)


if __name__ == "__main__":
    main()
