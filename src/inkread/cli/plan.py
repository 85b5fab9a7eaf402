"""Which files `inkread read` reads, in which format it writes, and where."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import click

from inkread.errors import InputError

STDIN = "-"
# What a folder is searched for. Kinds that cannot be read are listed too, to be reported.
WANTED = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|webp|avif|bmp|gif|jp2|j2k|p[bgpn]m|hei[cf]|pdf)$", re.IGNORECASE
)


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    OVERLAY = "overlay"


SUFFIXES = {
    Format.TEXT: (".txt",),
    Format.JSON: (".json", ".jsonl"),
    Format.OVERLAY: (".png", ".jpg", ".jpeg"),
}
FORMAT_OF = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes}


@dataclass(frozen=True)
class Job:
    source: str  # a path, or STDIN
    name: Path  # relative to the argument that it came from


@dataclass(frozen=True)
class Plan:
    """Results go into `folder`, a file each; or all into `file`; or else to standard output."""

    jobs: list[Job]
    problems: list[InputError]
    format: Format
    many: bool
    folder: Path | None
    file: Path | None

    def target(self, job: Job) -> Path | None:
        return self.folder / f"{job.name}{SUFFIXES[self.format][0]}" if self.folder else self.file


def make_plan(arguments: Sequence[str], chosen: Format | None, output: str | None) -> Plan:
    folder, file = _destination(output, chosen)
    problems: list[InputError] = []
    jobs = _named_apart([job for each in arguments for job in _expand(each, folder, problems)])
    many = len(arguments) > 1 or any(os.path.isdir(each) for each in arguments)  # noqa: PTH112
    implied = FORMAT_OF.get(file.suffix.lower() if file else "", Format.TEXT)
    plan = Plan(jobs, problems, chosen or implied, many, folder, file)
    if plan.format is Format.OVERLAY and many and not folder:
        raise click.UsageError("overlays of several images need a folder as --output")
    inputs = {_identity(Path(job.source)) for job in jobs} - {None}
    for target in {plan.target(job) for job in jobs}:
        if target and _identity(target) in inputs:
            raise click.UsageError(f"{target} is an input and would be overwritten")
    return plan


def _destination(output: str | None, chosen: Format | None) -> tuple[Path | None, Path | None]:
    if output is None or output == "-":
        return None, None
    path = Path(output)
    if output.endswith(("/", os.sep)) or path.is_dir() or not (path.suffix or path.exists()):
        return path, None
    if chosen is None and path.suffix and path.suffix.lower() not in FORMAT_OF:
        raise click.UsageError(
            f"no format writes {path.suffix} files: give --format, or end a folder's name with /"
        )
    return None, path


def _expand(argument: str, skipped: Path | None, problems: list[InputError]) -> Iterator[Job]:
    if argument == STDIN:
        yield Job(STDIN, Path("stdin"))
    elif not os.path.isdir(argument):  # noqa: PTH112 (Path raises on names that are too long)
        yield Job(argument, Path(Path(argument).name))
    elif found := sorted(_walk(argument, skipped, problems), key=_natural_order):
        yield from (Job(str(path), path.relative_to(argument)) for path in found)
    else:
        problems.append(InputError(f"{argument}: the folder holds no images"))


def _walk(root: str, skipped: Path | None, problems: list[InputError]) -> Iterator[Path]:
    """Leaves out hidden files, and the results of an earlier run in the folder `skipped`."""

    def note(error: OSError) -> None:
        problems.append(InputError(f"{error.filename}: {error.strerror}"))

    seen = {_identity(Path(root)), skipped and _identity(skipped)}
    for parent, folders, files in os.walk(root, onerror=note, followlinks=True):
        visible, folders[:] = sorted(name for name in folders if not name.startswith(".")), []
        for name in visible:
            if (identity := _identity(Path(parent, name))) not in seen:  # links can form a loop
                seen.add(identity)
                folders.append(name)
        wanted = (name for name in files if WANTED.search(name) and not name.startswith("."))
        yield from (Path(parent, name) for name in wanted)


def _natural_order(path: Path) -> list[int | str]:
    """Page 2 comes before page 10."""
    pieces = re.split("([0-9]+)", path.as_posix())
    return [int(piece) if index % 2 else piece.casefold() for index, piece in enumerate(pieces)]


def _named_apart(jobs: list[Job]) -> list[Job]:
    """Each file once. If names clash, all are named from the folder that the files share."""
    by_path: dict[str, Job] = {}
    for job in jobs:
        by_path.setdefault(os.path.abspath(job.name if job.source == STDIN else job.source), job)  # noqa: PTH100
    if len({str(job.name).casefold() for job in by_path.values()}) == len(by_path):
        return list(by_path.values())
    shared = os.path.commonpath(list(by_path))
    return [Job(job.source, Path(path).relative_to(shared)) for path, job in by_path.items()]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
