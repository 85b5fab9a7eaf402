"""Labelled pages and crops: folders with a `labels.jsonl`, and Parquet files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from inkread.arrays import Array
from inkread.errors import InputError

LABELS = "labels.jsonl"
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Label:
    """`ignore` marks text that nobody could read: finding or missing it does not count."""

    points: Array
    text: str
    ignore: bool = False


@dataclass(frozen=True)
class LabelledPage:
    image: Path
    regions: list[Label]
    lines: list[Label]  # the regions themselves, unless those are words and lines are given too


@dataclass(frozen=True)
class LabelledCrop:
    image: Path | bytes
    text: str
    name: str


@dataclass(frozen=True)
class Dataset:
    name: str
    pages: list[LabelledPage]
    crops: list[LabelledCrop]

    def sample(self, most: int | None) -> "Dataset":
        return Dataset(self.name, spread(self.pages, most), spread(self.crops, most))


def spread(items: Sequence[Item], most: int | None) -> list[Item]:
    """At most `most` items, at even steps."""
    if most is None or len(items) <= most:
        return list(items)
    return [items[index * len(items) // most] for index in range(most)]


def load(path: Path) -> Dataset:
    """`path` is a Parquet file, a JSON Lines file, or a folder that holds `labels.jsonl`."""
    file = path / LABELS if path.is_dir() else path
    try:
        pages, crops = ([], _parquet(file)) if file.suffix == ".parquet" else _json_lines(file)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    if not pages and not crops:
        raise InputError(f"{file}: holds no labels")
    return Dataset(str(path), pages, crops)


def _json_lines(file: Path) -> tuple[list[LabelledPage], list[LabelledCrop]]:
    try:
        lines = file.read_text("utf-8-sig").split("\n")
    except UnicodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save it as UTF-8") from error
    pages, crops = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            image = file.parent / _field(row, "image", str).replace("\\", "/")
            if "text" in row and "regions" not in row:
                crops.append(LabelledCrop(image, _field(row, "text", str), row["image"]))
            else:
                regions = [_label(region) for region in _field(row, "regions", list)]
                whole = [_label(region) for region in _field(row, "lines", list, [])]
                pages.append(LabelledPage(image, regions, whole or regions))
        except json.JSONDecodeError as error:
            raise InputError(f"{file}:{number}: not one JSON object: {error.msg}") from error
        except ValueError as error:
            raise InputError(f"{file}:{number}: {error}") from error
    return pages, crops


def _label(region: Any) -> Label:
    try:
        points = np.array(_field(region, "points", list), float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
        raise ValueError('a region needs "points": three or more [x, y] pairs')
    ignore = _field(region, "ignore", bool, False)
    return Label(points, _field(region, "text", str, "" if ignore else None), ignore)


def _field(row: Any, name: str, kind: type[Item], default: Item | None = None) -> Item:
    if not isinstance(row, dict):
        raise ValueError("expected a JSON object")
    value = default if row.get(name) is None else row[name]
    if not isinstance(value, kind):
        wanted = {str: "text", list: "a list", bool: "true or false"}[kind]
        raise ValueError(f'"{name}" must be {wanted}' if name in row else f'"{name}" is missing')
    return value


def _parquet(file: Path) -> list[LabelledCrop]:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise InputError(f"{file}: reading Parquet needs pyarrow: pip install pyarrow") from error
    try:
        with file.open("rb") as opened:
            rows = pyarrow.parquet.read_table(opened).to_pylist()
    except pyarrow.ArrowException as error:
        raise InputError(f"{file}: not a Parquet file, or damaged") from error
    for number, row in enumerate(rows, 1):
        if not (isinstance(row.get("image"), bytes) and isinstance(row.get("text"), str)):
            raise InputError(f'{file}: row {number} needs "image" (encoded bytes) and "text"')
    return [LabelledCrop(row["image"], row["text"], f"row {k}") for k, row in enumerate(rows, 1)]
