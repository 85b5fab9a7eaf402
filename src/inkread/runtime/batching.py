"""Joins the samples that several threads want run into batches of one shape each."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from inkread.core.arrays import Array
from inkread.runtime.networks import Network, padded

MOST_VALUES = 1 << 22  # in a batch's input: about 40 of the widest lines

QueuedSample = tuple[Array, Future[Array]]


class Batcher:
    """Nothing waits for a batch to fill: samples gather only while the device is busy."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._waiting: deque[QueuedSample] = deque()
        self._device = threading.Lock()

    def __call__(self, samples: Sequence[Array]) -> list[Array]:
        jobs = [(sample, Future[Array]()) for sample in samples]
        self._waiting.extend(jobs)
        with self._device:  # whoever gets it does the others' jobs too
            by_shape: dict[tuple[int, ...], list[QueuedSample]] = defaultdict(list)
            for _ in range(len(self._waiting)):
                job = self._waiting.popleft()
                by_shape[job[0].shape].append(job)
            try:
                for alike in by_shape.values():
                    most = 1 << max((MOST_VALUES // alike[0][0].size).bit_length() - 1, 0)
                    for start in range(0, len(alike), most):
                        self._run(alike[start : start + most])
            except BaseException as error:  # the other threads would wait for ever
                for _, outcome in (job for alike in by_shape.values() for job in alike):
                    if not outcome.done():
                        outcome.set_exception(error)
                raise
        return [outcome.result() for _, outcome in jobs]

    def _run(self, jobs: list[QueuedSample]) -> None:
        samples, outcomes = zip(*jobs, strict=True)
        outputs = self._network(padded(np.stack(samples)))[0]
        for outcome, output in zip(outcomes, outputs, strict=False):
            outcome.set_result(output)
