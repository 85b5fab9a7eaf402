"""What a process of Ray's does with a file. It leaves the decoding to a worker of its own: if it
crashed itself, Ray would try the file again and again, and take others down with it."""

import io
import os
import pickle
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import ray

from inkread.batch import fingerprints
from inkread.batch.cluster import pieces
from inkread.batch.cluster.pieces import PageRun
from inkread.batch.conversion import Conversion, Converted, ReadTask
from inkread.batch.pool import FileWorker
from inkread.core.errors import ModelError
from inkread.core.signatures import kind_of
from inkread.models import model_folder
from inkread.system import files

NodeResult = tuple[bytes, int, tuple[int, ...]]  # a `Converted`, with its content as bytes


@dataclass(frozen=True)
class Order:
    """A conversion that can be sent to any node. `model` refers to the files of its model."""

    conversion: Conversion
    reader: str
    model: "ray.ObjectRef[dict[str, bytes]] | None"

    @classmethod
    def of(cls, conversion: Conversion) -> "Order":
        reader, model = fingerprints.of_reader(conversion.model), None
        if folder := conversion.model:
            paths = model_folder.files(folder)
            if not all(
                path.is_relative_to(folder) and ".." not in path.parts[len(folder.parts) :]
                for path in paths
            ):
                raise ModelError(f"{folder}: to be sent to other machines, it must hold its files")
            model = ray.put({p.relative_to(folder).as_posix(): p.read_bytes() for p in paths})
        return cls(replace(conversion, model=None, threads=1), reader, model)

    @property
    def resources(self) -> dict[str, Any]:
        """What one reader asks Ray for."""
        return {"num_cpus": 1, "num_gpus": int(self.conversion.device == "cuda")}


def cut(order: Order, task: ReadTask, data: bytes) -> list[PageRun]:
    """The runs of pages of a long PDF; nothing for a file that is read in one go."""
    if kind_of(io.BytesIO(data)) != "PDF":
        return []
    runs: list[PageRun] = pickle.loads(_apart(pieces.cut, order.conversion, task, data)[0])
    return runs if len(runs) > 1 else []


def convert_or_cut(order: Order, task: ReadTask, data: bytes) -> NodeResult | list[PageRun]:
    return cut(order, task, data) or _apart(Conversion.here, _unpacked(order), task, data)


def read(order: Order, task: ReadTask, data: bytes, run: PageRun) -> bytes:
    """A piece with the pages of `run`, or without one, with all that were asked for."""
    conversion = replace(_unpacked(order), pages=run or order.conversion.pages)
    return _apart(pieces.read, conversion, task, data)[0]


def join(order: Order, task: ReadTask, data: bytes, *read: bytes) -> NodeResult:
    return _apart(pieces.join, order.conversion, task, data, list(read))


def _apart(
    work: Callable[..., Converted],
    conversion: Conversion,
    task: ReadTask,
    data: bytes,
    *more: object,
) -> NodeResult:
    worker = _worker(os.environ.get("CUDA_VISIBLE_DEVICES"))
    bound = partial(work, conversion, task._replace(copy=io.BytesIO(data)), *more)
    content, pages, hidden = worker.run(bound, task.name, conversion.timeout)
    with content:
        return content.read(), pages, hidden


@lru_cache(1)
def _worker(_gpu: str | None) -> FileWorker:
    """Ray may give this process another GPU, which only a new worker can see."""
    return FileWorker()


def _unpacked(order: Order) -> Conversion:
    return replace(order.conversion, model=_model_here(order.reader, order.model))


@cache
def _model_here(reader: str, model: "ray.ObjectRef[dict[str, bytes]] | None") -> Path | None:
    context, folder = ray.get_runtime_context(), None
    if model is not None:
        folder = Path(context.get_temp_dir(), context.get_session_name(), "inkread", reader)
        for name, content in ray.get(model).items():
            if not (folder / name).exists():
                files.write_whole(folder / name, content)
    if fingerprints.of_reader(folder) != reader:
        raise ModelError(
            f"the Ray node {platform.node()} has another inkread or other weights; "
            "install the same on every node"
        )
    return folder
