"""The tasks that run on a Ray node.

They decode files in a separate worker process. If Ray's own process crashed, Ray would retry the
file many times, and other tasks would fail with it.
"""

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
from inkread.batch.cluster import splitting
from inkread.batch.cluster.splitting import PageRun
from inkread.batch.conversion import Conversion, Converted, ReadTask
from inkread.batch.pool import FileWorker
from inkread.core.errors import ModelError
from inkread.core.signatures import kind_of
from inkread.models import model_folder
from inkread.system import files
from inkread.system.cores import MOST_ON_A_GPU

NodeResult = tuple[bytes, int, tuple[int, ...], int, bytes]  # a `Converted`, with files as bytes


@dataclass(frozen=True)
class RemoteConversion:
    """A conversion that can be sent to any node. `model` refers to the files of its model."""

    conversion: Conversion
    reader: str
    model: "ray.ObjectRef[dict[str, bytes]] | None"

    @classmethod
    def of(cls, conversion: Conversion) -> "RemoteConversion":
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
        """What one reader asks Ray for. Several share a GPU: one core cannot keep it busy."""
        on_gpu = self.conversion.device == "cuda"
        return {"num_cpus": 1, "num_gpus": 1 / MOST_ON_A_GPU if on_gpu else 0}


def split(remote: RemoteConversion, task: ReadTask, data: bytes) -> list[PageRun]:
    """The runs of pages of a long PDF; empty for a file that is read whole."""
    if kind_of(io.BytesIO(data)) != "PDF":
        return []
    pickled, *_ = _in_worker(splitting.split, remote.conversion, task, data)
    runs: list[PageRun] = pickle.loads(pickled)
    return runs if len(runs) > 1 else []


def convert_or_split(
    remote: RemoteConversion, task: ReadTask, data: bytes
) -> NodeResult | list[PageRun]:
    return split(remote, task, data) or _in_worker(Conversion.convert, _local(remote), task, data)


def read(remote: RemoteConversion, task: ReadTask, data: bytes, run: PageRun) -> bytes:
    """The packed pages of `run`. An empty run stands for all the selected pages."""
    conversion = replace(_local(remote), pages=run or remote.conversion.pages)
    return _in_worker(splitting.read, conversion, task, data)[0]


def join(remote: RemoteConversion, task: ReadTask, data: bytes, *read: bytes) -> NodeResult:
    return _in_worker(splitting.join, remote.conversion, task, data, list(read))


def _in_worker(
    work: Callable[..., Converted], conversion: Conversion, task: ReadTask, data: bytes, *more: Any
) -> NodeResult:
    worker = _worker(os.environ.get("CUDA_VISIBLE_DEVICES"))
    bound = partial(work, conversion, task._replace(copy=io.BytesIO(data)), *more)
    content, pages, hidden, doubts, pictures = worker.run(bound, task.name, conversion.timeout)
    with content, pictures or io.BytesIO() as packed:
        packed.seek(0)
        return content.read(), pages, hidden, doubts, packed.read()


@lru_cache(1)
def _worker(_gpu: str | None) -> FileWorker:
    """Ray may give this process another GPU, which only a new worker can see."""
    return FileWorker()


def _local(remote: RemoteConversion) -> Conversion:
    """The conversion, with the model as a folder on this node."""
    return replace(remote.conversion, model=_local_model(remote.reader, remote.model))


@cache
def _local_model(reader: str, model: "ray.ObjectRef[dict[str, bytes]] | None") -> Path | None:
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
