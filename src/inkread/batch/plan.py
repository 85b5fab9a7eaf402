"""Which files `inkread read` reads, in which format it writes, and where."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from inkread.batch.record import Record
from inkread.core.errors import InkreadError, InputError
from inkread.core.signatures import kind_of
from inkread.outputs.formats import FORMAT_OF, Format
from inkread.outputs.overwriting import is_sealed
from inkread.outputs.picture_folder import is_picture_of_output
from inkread.system.files import identity

STDIN = "-"
# In a folder, a file with one of these extensions is always read, so a damaged one is reported.
# Other files are recognized by their content, except camera raw files, which begin like a TIFF.
INPUT_EXTENSION = re.compile(
    r"\.(jpe?g|jpe|jfif|png|tiff?|webp|avif|bmp|gif|jp2|j2k|p[bgpn]m|hei[cf]|pdf)$", re.IGNORECASE
)
RAW_EXTENSION = re.compile(r"\.(arw|cr2|dng|nef|nrw|pef|srw)$", re.IGNORECASE)


class PlanError(InkreadError):
    """The inputs, the format and the output do not fit together."""


@dataclass(frozen=True)
class InputFile:
    source: str  # a path, or STDIN
    name: Path  # relative to the argument that it came from


@dataclass(frozen=True)
class BatchPlan:
    """Results go into `folder`, a file each; or all into `file`; or else to standard output."""

    jobs: list[InputFile]
    problems: list[InputError]
    format: Format
    many: bool
    folder: Path | None
    file: Path | None

    def target(self, job: InputFile) -> Path | None:
        extension = self.format.spec.extensions[0]
        return self.folder / f"{job.name}{extension}" if self.folder else self.file

    def own_target(self, job: InputFile) -> Path | None:
        """Its target, unless other inputs share it."""
        return self.target(job) if self.folder or not self.many else None

    @property
    def merges(self) -> bool:
        """Whether several inputs share one output, in a format that cannot be concatenated."""
        return self.many and not self.folder and not self.format.spec.concatenates

    @property
    def format_per_input(self) -> Format:
        """What each input is converted to. Results that will be merged are first held as JSON."""
        return Format.JSON if self.merges else self.format


def make_plan(arguments: Sequence[str], chosen: Format | None, output: str | None) -> BatchPlan:
    folder, file = _destination(output, chosen)
    problems: list[InputError] = []
    jobs = _with_unique_names(
        [job for each in arguments for job in _expand(each, folder, problems)]
    )
    many = len(arguments) > 1 or any(os.path.isdir(each) for each in arguments)  # noqa: PTH112
    implied = FORMAT_OF.get(file.suffix.lower() if file else "", Format.TEXT)
    plan = BatchPlan(jobs, problems, chosen or implied, many, folder, file)
    plan, overwritten = _without_own_outputs(plan, arguments)
    if plan.format is Format.OVERLAY and many and not folder:
        raise PlanError("overlays of several images need a folder as --output")
    if plan.merges and plan.format is Format.PDF:
        for job in (job for job in plan.jobs if _kind(Path(job.source)) == "PDF"):
            raise PlanError(
                f"{job.source} would lose its bookmarks and encryption in a shared PDF: "
                "give a folder as --output"
            )
    if overwritten:
        raise PlanError(f"{overwritten[0]} is an input and would be overwritten")
    return plan


def _without_own_outputs(plan: BatchPlan, arguments: Sequence[str]) -> tuple[BatchPlan, list[Path]]:
    """Drops the outputs of an earlier run that were found among the inputs.

    Also returns the targets that are real inputs, and would be overwritten.
    """
    targets = {identity(target): target for target in set(map(plan.target, plan.jobs)) if target}
    is_output, named = _outputs_in(plan.folder), set() if plan.folder else set(arguments)
    jobs, overwritten = [], []
    for job in plan.jobs:
        own = identity(0 if job.source == STDIN else Path(job.source))
        if own and own in targets:
            if job.source not in named and is_output(Path(job.source)):
                continue
            overwritten.append(targets[own])
        jobs.append(job)
    return replace(plan, jobs=jobs), overwritten


def _outputs_in(folder: Path | None) -> Callable[[Path], bool]:
    """A test for whether inkread wrote a file. In `folder`, edited outputs also pass it."""
    record = cache(Record)

    def is_output(path: Path) -> bool:
        if folder and (real := path.parent.resolve()).is_relative_to(top := folder.resolve()):
            name = (real.relative_to(top) / path.name).as_posix()
            if record(folder).get(name):
                return True
        return is_sealed(path)

    return is_output


def _destination(output: str | None, chosen: Format | None) -> tuple[Path | None, Path | None]:
    if output is None or output == "-":
        return None, None
    path = Path(output)
    if output.endswith(("/", os.sep)) or path.is_dir() or not (path.suffix or path.exists()):
        return path, None
    if chosen is None and path.suffix and path.suffix.lower() not in FORMAT_OF:
        raise PlanError(
            f"no format writes {path.suffix} files: give --format, or end a folder's name with /"
        )
    return None, path


def _expand(argument: str, output: Path | None, problems: list[InputError]) -> Iterator[InputFile]:
    known = len(problems)
    if argument == STDIN:
        yield InputFile(STDIN, Path("stdin"))
    elif not os.path.isdir(argument):  # noqa: PTH112 (Path raises on names that are too long)
        yield InputFile(argument, Path(Path(argument).name))
    elif found := sorted(_walk(argument, output, problems), key=_natural_order):
        yield from (InputFile(str(path), path.relative_to(argument)) for path in found)
    elif len(problems) == known:
        problems.append(InputError(f"{argument}: the folder holds no images or PDFs"))


def _walk(root: str, output: Path | None, problems: list[InputError]) -> Iterator[Path]:
    """Leaves out hidden files and Markdown's pictures.

    Reports pipes, and the scans in an `output` folder below `root`.
    """

    def note(error: OSError) -> None:
        problems.append(InputError.of(error, error.filename))

    seen, written_to = {identity(Path(root))}, output and identity(output)
    in_output: set[Path] = set()
    is_output = _outputs_in(output)
    for parent, folders, files in os.walk(root, onerror=note, followlinks=True):
        inside = Path(parent) in in_output
        visible, folders[:] = sorted(name for name in folders if not name.startswith(".")), []
        for name in visible:
            if (own := identity(Path(parent, name))) not in seen:  # links can form a loop
                seen.add(own)
                folders.append(name)
                if inside or own == written_to:
                    in_output.add(Path(parent, name))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        for path in filter(_is_input, paths):
            if parent != root and is_picture_of_output(path):
                continue
            if _is_special(path):
                problems.append(InputError(f"{path}: not read: it is a pipe, socket or device"))
            elif not inside:
                yield path
            elif not is_output(path):
                problems.append(InputError(f"{path}: not read: it lies in the output folder"))


def _is_special(path: Path) -> bool:
    """Opening such a file can wait for ever."""
    with suppress(OSError):  # reading it will report the error
        return not stat.S_ISREG(path.stat().st_mode)
    return False


def _is_input(path: Path) -> bool:
    return bool(
        INPUT_EXTENSION.search(path.name) or (not RAW_EXTENSION.search(path.name) and _kind(path))
    )


def _kind(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():  # reading a pipe would consume it
            with path.open("rb") as file:
                return kind_of(file)
    return None


def _natural_order(path: Path) -> list[int | str]:
    """Page 2 comes before page 10."""
    parts = re.split("([0-9]+)", path.as_posix())
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(parts)]


def _with_unique_names(jobs: list[InputFile]) -> list[InputFile]:
    """Drops duplicates. If names clash, makes all names relative to the common parent folder."""
    by_path: dict[str, InputFile] = {}
    for job in jobs:
        by_path.setdefault(os.path.abspath(job.name if job.source == STDIN else job.source), job)  # noqa: PTH100
    # Some file systems ignore case, and that of macOS also how accents are encoded.
    names = {unicodedata.normalize("NFD", str(job.name)).casefold() for job in by_path.values()}
    if len(names) == len(by_path):
        return list(by_path.values())
    by_path = {_with_drive_as_folder(path): job for path, job in by_path.items()}
    shared = os.path.commonpath(list(by_path))
    return [InputFile(job.source, Path(path).relative_to(shared)) for path, job in by_path.items()]


def _with_drive_as_folder(path: str) -> str:
    """On Windows, files on different drives share no folder."""
    drive, rest = os.path.splitdrive(path)
    return re.sub(r"[\\:?]+", "_", drive).strip("_") + rest
