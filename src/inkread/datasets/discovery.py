"""Finds the labelled sets in a folder, and tells training splits from the others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inkread.core.errors import InputError
from inkread.datasets.formats import ICDAR, JSON_LABELS, RESULTS, SUFFIXES, LabelFormat, format_of
from inkread.datasets.image_stores import entries, subfolders
from inkread.datasets.paddle import PPOCRLABEL
from inkread.datasets.splits import DataSplit, split_of

MOST_LEVELS = 6  # folder depth; the limit also ends a loop of links
MOST_NAMED = 6
LABELS = "labels.jsonl"
NO_LABELS = ("fileState.txt", "lock.mdb")
_NOTES = re.compile("readme|licen[cs]e|classes|notes", re.IGNORECASE)
_SHARD = re.compile(r"-\d+-of-\d+.*|[-_]?\d+(?=\.parquet$)")


@dataclass(frozen=True)
class LabelFiles:
    """The label files of one set. `set_aside` are per-image files that are named as tests."""

    path: Path
    format: LabelFormat
    files: Sequence[Path]
    set_aside: Sequence[Path] = ()

    @property
    def split(self) -> DataSplit:
        return DataSplit.NONE if self.format.per_image else split_of(self.path.name)


def only_set(folder: Path) -> LabelFiles:
    found = _all_sets(folder, MOST_LEVELS)
    if not any(
        split_of(str(each.path.relative_to(folder))) is not DataSplit.NONE for each in found
    ):
        found = _with_results_joined(found, folder)
    if not found:
        raise InputError(f"{folder}: holds no labels in a known format")
    return _single_set(found, folder)


def training_sets(folder: Path) -> list[LabelFiles]:
    if found := _training_sets(folder, MOST_LEVELS):
        return _with_results_joined(found, folder)
    if held_out := _all_sets(folder, MOST_LEVELS):
        raise InputError(
            f"{folder}: holds only labels for testing or validation ({_names(held_out, folder)}); "
            "name one to train on it nevertheless"
        )
    raise InputError(f"{folder}: holds no labels in a known format")


def _all_sets(folder: Path, depth: int) -> list[LabelFiles]:
    own = _without_derived(_sets_in(folder))
    if depth and all(each.format is RESULTS for each in own):
        own += [each for inner in subfolders(folder) for each in _all_sets(inner, depth - 1)]
    return own


def _training_sets(folder: Path, depth: int) -> list[LabelFiles]:
    def below(split: DataSplit) -> list[LabelFiles]:
        folders = [inner for inner in subfolders(folder) if split_of(inner.name) is split]
        return [each for inner in folders if depth for each in _training_sets(inner, depth - 1)]

    # Beside named splits, labels with no split in their name likely include the test split.
    own = _sets_in(folder)
    if named := [each for each in own if each.split is DataSplit.TRAINING] or below(
        DataSplit.TRAINING
    ):
        return named
    own = [_without_tests(each) for each in own if each.split is DataSplit.NONE]
    own = _without_derived([each for each in own if each.files])
    if all(each.format is RESULTS for each in own):  # results mirror the folders that were read
        return own + below(DataSplit.NONE)
    return [_single_set(own, folder)]


def _sets_in(folder: Path) -> list[LabelFiles]:
    groups: dict[tuple[LabelFormat, str], list[Path]] = defaultdict(list)
    unknown = []
    for entry in entries(folder):
        name = entry.name
        if not name.lower().endswith(SUFFIXES) or name in NO_LABELS or not entry.is_file():
            continue
        file = folder / name
        if format := JSON_LABELS if name == LABELS else format_of(file):
            groups[format, "" if format.per_image else _SHARD.sub("", name)].append(file)
        elif name.endswith(".txt") and not _NOTES.match(name):
            unknown.append(file)
    if (ICDAR, "") in groups:  # images without text, and files of which every row is bad
        groups[ICDAR, ""] = sorted(groups[ICDAR, ""] + unknown)
    return [
        LabelFiles(folder if format.per_image else files[0], format, files)
        for (format, _), files in groups.items()
    ]


def _without_derived(sets: list[LabelFiles]) -> list[LabelFiles]:
    """Prefers labels.jsonl and Label.txt, since label files beside them are derived from them."""
    return [each for each in sets if each.path.name in (LABELS, PPOCRLABEL)] or sets


def _without_tests(labels: LabelFiles) -> LabelFiles:
    if not labels.format.per_image:
        return labels
    splits = {file: split_of(file.name) for file in labels.files}
    tests = [file for file, split in splits.items() if split is DataSplit.HELD_OUT]
    rest = [file for file, split in splits.items() if split is not DataSplit.HELD_OUT]
    return replace(
        labels, files=rest, set_aside=() if DataSplit.TRAINING in splits.values() else tests
    )


def _with_results_joined(sets: list[LabelFiles], folder: Path) -> list[LabelFiles]:
    results = [each for each in sets if each.format is RESULTS]
    if len(results) < 2:
        return sets
    files = [file for each in results for file in each.files]
    set_aside = [file for each in results for file in each.set_aside]
    others = [each for each in sets if each.format is not RESULTS]
    return [*others, LabelFiles(folder, RESULTS, files, set_aside)]


def _single_set(sets: list[LabelFiles], folder: Path) -> LabelFiles:
    if len(sets) > 1:
        raise InputError(
            f"{folder}: holds several sets of labels ({_names(sets, folder)}); name one"
        )
    return sets[0]


def _names(sets: list[LabelFiles], folder: Path) -> str:
    paths = [each.files[0] if each.path == folder else each.path for each in sets]
    names = [str(path.relative_to(folder)) for path in paths]
    return ", ".join(names[:MOST_NAMED] + ["..."] * (len(names) > MOST_NAMED))
