"""Tells the format of a label file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inkread.datasets import json_labels, parquet
from inkread.datasets.rows import Rows


@dataclass(frozen=True)
class Kind:
    read: Callable[[Path], Rows]


JSON_LABELS, PARQUET = Kind(json_labels.read), Kind(parquet.read)


def kind_of(file: Path) -> Kind | None:
    return {".jsonl": JSON_LABELS, ".parquet": PARQUET}.get(file.suffix)
