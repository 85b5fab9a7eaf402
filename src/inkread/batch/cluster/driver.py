"""Submits files to Ray as tasks. Ray schedules them, and retries them if their node is lost."""

import io
import threading
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from inkread import inputs
from inkread.batch.cluster import node
from inkread.batch.conversion import Conversion, Converted, ReadTask
from inkread.core.errors import InkreadError, InputError, ModelError
from inkread.system import out_of_memory

RETRIES = 5
FILES_PER_CORE, LEAST_FILES = 3, 32  # in flight; an autoscaler adds nodes only if tasks wait


class Cluster:
    def __init__(self, conversion: Conversion) -> None:
        self._conversion = node.RemoteConversion.of(conversion)
        present, wanted = ray.cluster_resources(), self._conversion.resources
        if wanted["num_gpus"] and not present.get("GPU"):
            raise ModelError("--device cuda: the Ray cluster has no GPU")
        self.at_once = max(FILES_PER_CORE * int(present.get("CPU", 0)), LEAST_FILES)
        # Without `max_calls=0`, Ray ends a process that has used a GPU, and its reader is lost.
        as_task: Any = ray.remote(max_retries=RETRIES, max_calls=0, **wanted)
        self._convert_or_split, self._read, self._join = map(
            as_task, (node.convert_or_split, node.read, node.join)
        )
        self._upload_lock = threading.Lock()

    def convert(self, task: ReadTask) -> Converted:
        job = self._conversion, task._replace(copy=None), self._stored(task)
        result = _awaited(self._convert_or_split.remote(*job), task)
        if isinstance(result, list):
            read = [self._read.remote(*job, run) for run in result]
            result = _awaited(self._join.remote(*job, *read), task)
        content, pages, hidden, doubts, pictures = result
        packed = io.BytesIO(pictures) if pictures else None
        return Converted(io.BytesIO(content), pages, hidden, doubts, packed)

    def _stored(self, task: ReadTask) -> "ray.ObjectRef[bytes]":
        """Uploads one file at a time, to limit memory. Ray's object store can spill to disk."""
        try:
            with (
                self._upload_lock,
                inputs.naming_source(task.source),
                inputs.opened(task.source) as file,
            ):
                return ray.put(file.read())
        except InputError as error:
            raise InputError(f"{task.name}: {error}") if task.copy else error from None


def _awaited(result: "ray.ObjectRef[Any]", task: ReadTask) -> Any:
    try:
        return result.future().result()  # unlike `ray.get`, this may outlast the connection
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        if isinstance(cause, InkreadError):
            raise cause from None
        if isinstance(cause, ImportError) or "ModuleNotFoundError" in str(error):
            raise InkreadError("a Ray node lacks inkread; install the same on every node") from None
        if out_of_memory.caused(cause):
            raise InputError(f"{task.name}: {out_of_memory.MESSAGE} on its Ray node") from None
        detail = str(cause).strip().partition("\n")[0]
        raise InputError(f"{task.name}: Ray could not finish it: {detail}") from None
