"""Loads the labelled sets at a path."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from inkread.core.errors import InputError
from inkread.datasets.discovery import LabelFiles, only_set, training_sets
from inkread.datasets.formats import format_of_named
from inkread.datasets.image_stores import is_file
from inkread.datasets.labels import Dataset, LabelledDocument, LabelledPage
from inkread.datasets.meta import read_meta
from inkread.datasets.rows import Rows
from inkread.datasets.splits import DataSplit, split_of


def load(path: Path, for_scoring: bool = False) -> Dataset:
    """The set in a label file, or the only one in a folder.

    `for_scoring` keeps rows that nothing can train on: documents, and those whose image is missing.
    """
    with _opening(path):
        labels = (
            only_set(path) if path.is_dir() else LabelFiles(path, format_of_named(path), [path])
        )
        return _dataset(str(path), labels, labels.format.read(labels.files), for_scoring)


def find_training(path: Path) -> list[Dataset]:
    """The training split of each set at or below `path`. A file is taken whatever its name."""
    with _opening(path):
        if not path.is_dir():
            return [load(path)]
        return [
            _dataset(str(each.path), each, _training_rows(each)) for each in training_sets(path)
        ]


def _training_rows(labels: LabelFiles) -> Rows:
    """Skips images in test or validation folders, since one list may cover all splits."""
    folder = os.path.join(labels.files[0].parent, "").replace(os.sep, "/")  # noqa: PTH118
    is_held_out = cache(lambda inner: split_of(inner) is DataSplit.HELD_OUT)
    for row in labels.format.read(labels.files):
        image = (
            "" if isinstance(row, InputError) or labels.split is DataSplit.TRAINING else row.image
        )
        image = image.replace(os.sep, "/")
        if not (image.startswith(folder) and is_held_out(image[len(folder) :].rpartition("/")[0])):
            yield row


def _dataset(name: str, labels: LabelFiles, rows: Rows, for_scoring: bool = False) -> Dataset:
    documents, pages, crops, problems = [], [], [], []
    for row in rows:
        if isinstance(row, InputError):
            problems.append(InputError(str(row)))  # a copy, to free the traceback's frames
        elif isinstance(row, LabelledDocument):
            if for_scoring:
                documents.append(row)
            else:
                problems.append(
                    InputError(f'{row.name}: has no "regions", so only eval can use it')
                )
        elif row.image and not for_scoring and not is_file(row.image):
            problems.append(InputError(f"{row.name}: {row.image}: No such file"))
        elif isinstance(row, LabelledPage):
            pages.append(row)
        else:
            crops.append(row)
    if not (documents or pages or crops):
        others = f" (and {len(problems) - 1} more; no row is usable)" * (len(problems) > 1)
        raise InputError(
            f"{problems[0]}{others}" if problems else f"{labels.path}: holds no labels"
        )
    problems += [
        InputError(f"{file}: left out, since it is named as a test; rename it to train on it")
        for file in labels.set_aside
    ]
    return Dataset(
        name, pages, crops, problems, read_meta(labels.files[0].parent, pages), documents
    )


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError.of(error, error.filename or path) from error
