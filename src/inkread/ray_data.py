"""A stage for Ray Data pipelines. It needs the `ray` extra."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ray.data import ActorPoolStrategy, Dataset

from inkread.batch.cluster import node, splitting
from inkread.batch.conversion import TIMEOUT, Conversion, ReadTask
from inkread.core.errors import InputError
from inkread.core.modes import check_mode
from inkread.core.results import Page
from inkread.core.selection import Pages, Selection
from inkread.outputs.formats import Format
from inkread.outputs.result import Result
from inkread.outputs.saving import render

__all__ = ["read_pages"]

DatasetRow = dict[str, Any]
_RUN, _TASK = "_inkread_run", ReadTask("the file", None, None)


def read_pages(
    dataset: Dataset,
    *,
    column: str = "bytes",
    model: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    fast: bool = False,
    accurate: bool = False,
    allow: str | None = None,
    lexicon: Iterable[str] | None = None,
    pages: Pages = None,
    password: str | None = None,
    force: bool = False,
    timeout: int = TIMEOUT,
    compute: ActorPoolStrategy | None = None,
) -> Dataset:
    """From rows with an image or PDF in `column`, a row for each page, in any remote.

    `page`, `text`, `json` and `error` take the place of `column`. `json` is a document of that one
    page, for `inkread.from_json`. A failure is a row with page 0 and an `error`, which is empty
    in the others. `compute` sets the number of actors, each of which holds a reader.
    """
    if isinstance(lexicon, str):
        raise TypeError("lexicon takes a list of words, not one text or a path")
    check_mode(fast, accurate)
    if isinstance(pages, Iterator):
        pages = tuple(pages)
    Selection.of(pages)  # fails here, and not once for each file
    conversion = Conversion(
        Format.JSON,
        model=None if model is None else Path(model),
        device=device,
        fast=fast,
        accurate=accurate,
        allow=allow,
        lexicon=None if lexicon is None else tuple(lexicon),
        threads=1,
        pages=pages,
        password=password,
        force=force,
        discard_signature=False,
        timeout=timeout,
    )
    remote = node.RemoteConversion.of(conversion)
    runs = dataset.flat_map(partial(_split, remote=remote, column=column))
    # Actors are given whole blocks, so one would get all the runs of a long file.
    read: Dataset = runs.repartition(target_num_rows_per_block=1).flat_map(
        _ReaderActor,
        fn_constructor_args=(remote, column),
        compute=compute or ActorPoolStrategy(),
        **remote.resources,
    )
    return read


def _split(row: DatasetRow, remote: node.RemoteConversion, column: str) -> Iterator[DatasetRow]:
    try:
        runs = node.split(remote, _TASK, row[column] or b"")
    except InputError:  # reading it will report the error
        runs = []
    for run in runs or [()]:
        yield row | {_RUN: " ".join(map(str, run))}  # an empty list would have no Arrow type


class _ReaderActor:
    def __init__(self, remote: node.RemoteConversion, column: str) -> None:
        self._conversion, self._column = remote, column

    def __call__(self, row: DatasetRow) -> Iterator[DatasetRow]:
        kept = dict(row)
        data, run = kept.pop(self._column) or b"", tuple(map(int, kept.pop(_RUN).split()))
        try:
            for page in splitting.unpack([node.read(self._conversion, _TASK, data, run)]):
                yield kept | {
                    "page": page.number,
                    "text": page.text,
                    "json": _json(page),
                    "error": "",
                }
        except InputError as error:
            cause = str(error).removeprefix(f"{_TASK.name}: ")
            yield kept | {"page": 0, "text": "", "json": "", "error": cause}


def _json(page: Page) -> str:
    with render([Result(None, [page])], Format.JSON) as content:
        return content.read().decode()
