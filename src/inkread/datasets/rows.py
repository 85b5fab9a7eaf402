"""Parsing shared by the label formats: lines, JSON fields, and errors that name their row."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import UNREAD
from inkread.core.errors import InputError
from inkread.core.json_fields import field
from inkread.datasets.image_stores import ImageStore
from inkread.datasets.labels import Label, LabelledCrop, LabelledDocument, LabelledPage, normalized
from inkread.system.files import read_text

Rows = Iterator[LabelledDocument | LabelledPage | LabelledCrop | InputError]
UNREADABLE = "###"
FARTHEST = 1e7  # pixels; no image is so large


def lines_of(file: Path) -> list[tuple[int, str]]:
    """The non-blank lines, with their numbers from 1."""
    return [row for row in enumerate(read_text(file).split("\n"), 1) if row[1].strip()]


def parsed[Item](
    store: ImageStore, rows: Iterable[tuple[int, Any]], parse: Callable[[int, Any], Item]
) -> Iterator[Item | InputError]:
    """Parses each row. If `parse` raises ValueError, yields an error for the row and goes on."""
    for number, row in rows:
        try:
            yield parse(number, row)
        except ValueError as error:
            yield InputError(f"{store.place(number)}: {error}")


def from_each(read: Callable[[Path], Rows], files: Iterable[Path]) -> Rows:
    """Reads each file. If one cannot be read, yields its error and goes on."""
    for file in files:
        try:
            yield from read(file)
        except InputError as error:
            yield error
        except OSError as error:
            yield InputError.of(error, file)


def region(points: Array, text: str, ignore: bool = False) -> Label:
    """A label, which is ignored if its text is ### or has inkread's mark for unread writing."""
    text = normalized(text)
    return Label(points, "", True) if is_unreadable(text) else Label(points, text, ignore)


def is_unreadable(text: str) -> bool:
    return text == UNREADABLE or UNREAD in text


def json_in(text: str, expected: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not {expected}: {getattr(error, 'msg', error)}") from error


def points_in(row: Any, name: str = "points") -> Array:
    given = field(row, name, list, [])
    try:
        points = np.array(given, float)
    except (TypeError, ValueError, OverflowError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or len(points) < 3 or not (np.abs(points) < FARTHEST).all():
        raise ValueError(f'a region needs "{name}": three or more [x, y] pairs')
    return points
