"""Dynamic batching: groups the samples from several threads into batches of one shape each."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from inkread.core.arrays import Array
from inkread.runtime.networks import Network, padded

MAX_VALUES = 1 << 22  # in a batch's input: about 40 of the widest lines

QueuedSample = tuple[Array, Future[Array]]


class Batcher:
    """Never waits for a batch to fill. Samples queue up only while the device is busy."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._waiting: deque[QueuedSample] = deque()
        self._device = threading.Lock()

    def __call__(self, samples: Sequence[Array]) -> list[Array]:
        jobs = [(sample, Future[Array]()) for sample in samples]
        self._waiting.extend(jobs)
        with self._device:  # the thread that gets the lock also runs the others' jobs
            by_shape: dict[tuple[int, ...], list[QueuedSample]] = defaultdict(list)
            for _ in range(len(self._waiting)):
                job = self._waiting.popleft()
                by_shape[job[0].shape].append(job)
            try:
                for group in by_shape.values():
                    size = 1 << max((MAX_VALUES // group[0][0].size).bit_length() - 1, 0)
                    for start in range(0, len(group), size):
                        self._run(group[start : start + size])
            except BaseException as error:  # the other threads would wait for ever
                for _, future in (job for group in by_shape.values() for job in group):
                    if not future.done():
                        future.set_exception(error)
                raise
        return [future.result() for _, future in jobs]

    def _run(self, jobs: list[QueuedSample]) -> None:
        samples, futures = zip(*jobs, strict=True)
        outputs = self._network(padded(np.stack(samples)))[0]
        for future, output in zip(futures, outputs, strict=False):
            future.set_result(output)
