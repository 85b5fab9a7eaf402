"""Detects the format of a label file from its name and its first bytes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inkread.datasets import (
    corrected_results,
    icdar,
    json_labels,
    lmdb_crops,
    paddle,
    parquet,
    tables,
)
from inkread.datasets.delimited import DELIMITERS, NAMES_IMAGE
from inkread.datasets.rows import Rows, from_each

HEAD = 1 << 14
LISTS = (".txt", ".tsv", ".csv", ".tab", ".list")
SUFFIXES = (*LISTS, ".json", ".jsonl", ".parquet", ".mdb")
_REGIONS = re.compile(r"\[\s*\{.{0,500}(transcription|points)|\t\[\]\n.*\t\[\]\n")


@dataclass(frozen=True)
class LabelFormat:
    read: Callable[[Sequence[Path]], Rows]
    per_image: bool = False  # all such files of a folder are one set


ICDAR = LabelFormat(icdar.read, per_image=True)
RESULTS = LabelFormat(partial(from_each, corrected_results.read), per_image=True)
JSON_LABELS, LMDB, PADDLE, PARQUET, TABLE = (
    LabelFormat(partial(from_each, module.read))
    for module in (json_labels, lmdb_crops, paddle, parquet, tables)
)


def format_of(file: Path) -> LabelFormat | None:
    """None if it does not look like labels."""
    suffix = file.suffix.lower()
    if suffix in (".parquet", ".mdb"):
        return PARQUET if suffix == ".parquet" else LMDB
    with file.open("rb") as opened:
        # Only ASCII matters here. A wrong encoding is reported when the file is read.
        head = opened.read(HEAD).decode("ascii", "ignore").replace("\0", "").replace("\r", "\n")
    if re.match(r"\s*(\[\s*)?\{", head):
        if re.search(r'"(images?|regions|markdown)"\s*:', head):
            return JSON_LABELS
        return RESULTS if re.search(r'"pages"\s*:\s*\[', head) else None
    if _REGIONS.search(head):
        return PADDLE
    lines = head.split("\n")
    if any(icdar.CORNERS.fullmatch(line) or icdar.BOX.fullmatch(line) for line in lines):
        return ICDAR if suffix == ".txt" else None
    with_columns = (line for line in lines if re.search(f"[{DELIMITERS}]", line))
    return TABLE if any(map(NAMES_IMAGE.search, with_columns)) else None


def format_of_named(file: Path) -> LabelFormat:
    """Always gives a format, so that reading a file named by the user reports what is wrong."""
    if kind := format_of(file):
        return kind
    if file.name.startswith("gt_") and file.suffix == ".txt":
        return ICDAR
    return TABLE if file.suffix.lower() in LISTS else JSON_LABELS
