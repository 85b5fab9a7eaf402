"""From a path to labelled sets."""

from pathlib import Path

from inkread.datasets.kinds import JSON_LABELS, kind_of
from inkread.datasets.labels import Dataset, LabelledCrop, LabelledPage
from inkread.datasets.splits import Split, split_of
from inkread.datasets.stores import is_file
from inkread.datasets.traits import traits_of
from inkread.errors import InputError


def load(path: Path, keep_missing: bool = False) -> Dataset:
    """With `keep_missing`, a row whose image does not exist stays in, and fails when loaded."""
    file = path / "labels.jsonl" if path.is_dir() else path
    pages, crops, problems = [], [], []
    try:
        for row in (kind_of(file) or JSON_LABELS).read(file):
            if isinstance(row, InputError):
                problems.append(row)
            elif row.image and not keep_missing and not is_file(row.image):
                problems.append(InputError(f"{row.name}: {row.image}: no such file"))
            elif isinstance(row, LabelledPage):
                pages.append(row)
            elif isinstance(row, LabelledCrop):
                crops.append(row)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    if not pages and not crops:
        raise problems[0] if problems else InputError(f"{file}: holds no labels")
    return Dataset(str(path), pages, crops, problems, traits_of(file.parent, pages))


def find_training(path: Path) -> list[Dataset]:
    """The training split of each set at or below `path`."""
    if not path.is_dir():
        return [load(path)]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if kind_of(file) and split_of(str(file.relative_to(path))) is not Split.HELD_OUT
    ]
    if not files:
        raise InputError(f"{path}: holds no labels to train on")
    return [load(file) for file in files]
