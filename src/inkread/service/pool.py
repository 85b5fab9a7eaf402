"""A pool of worker processes. Replaces one that crashes or times out."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import IO, Any

from inkread.core.errors import InkreadError
from inkread.service.async_worker import AsyncWorker
from inkread.service.messages import Failure, Job, ReplyChunk, WriteJob
from inkread.service.metrics import ABANDONED, CRASHED, Metrics
from inkread.service.refusal import Refusal
from inkread.service.settings import ServiceSettings

THREADS_WHEN_ALONE = 4  # for the only request; more gain little on one file
ALONE_AFTER = 5  # seconds without concurrent requests, before one counts as alone
GRACE_PERIOD = 1  # seconds for an abandoned job to end: about the cost of a new worker
RETRY_AFTER = 2  # seconds

log = logging.getLogger(__name__)


class ServicePool:
    def __init__(self, settings: ServiceSettings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._workers: set[AsyncWorker] = set()
        self._idle: set[AsyncWorker] = set()
        self._free = asyncio.Semaphore(0)  # counts idle workers; first come, first served
        self._background: set[asyncio.Task[None]] = set()
        self._failing: set[int] = set()  # the numbers of workers that would not start
        self._admitted, self._waiting, self._last_concurrent = 0, 0, -math.inf
        metrics.admitted.set_function(lambda: self._admitted)
        metrics.idle.set_function(lambda: len(self._idle))
        metrics.memory.set_function(lambda: sum(worker.memory for worker in self._workers))

    @property
    def is_healthy(self) -> bool:
        """False while every worker is gone, and has failed to restart."""
        return len(self._failing) < self._settings.workers

    @property
    def has_waiting(self) -> bool:
        """Whether a request waits for a worker."""
        return self._waiting > 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await asyncio.gather(*map(self._add, range(self._settings.workers)))
            yield
        finally:
            for task in self._background:
                task.cancel()
            while self._workers:
                self._workers.pop().kill()

    @contextmanager
    def admit(self) -> Iterator[None]:
        """Holds a place in the queue from upload to reply, so that those are limited too."""
        if self._admitted >= self._settings.workers + self._settings.queue:
            raise _busy("the queue is full")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1
            if self._admitted:
                self._last_concurrent = time.monotonic()

    async def run(
        self, job: Job, uploads: Mapping[str, IO[bytes]], on_chunk: Callable[[ReplyChunk], None]
    ) -> None:
        """Cancelling it stops the work."""
        worker, seconds = await self._acquire(), self._settings.seconds
        try:
            worker.begin(job, uploads, self._threads_for(worker))
            async with asyncio.timeout(seconds):
                while isinstance(message := await worker.next(), ReplyChunk):
                    on_chunk(message)
        except TimeoutError:
            work = "writing" if isinstance(job, WriteJob) else "reading"
            problem = f"{work} took over the limit of {seconds:g} s; choose fewer pages"
            raise Refusal(Failure(problem, "timeout", {"seconds": f"{seconds:g}"})) from None
        finally:
            self._in_background(self._release(worker))
        self._metrics.pages.inc(message.pages)
        if message.failure:
            raise Refusal(message.failure)

    async def _acquire(self) -> AsyncWorker:
        self._waiting += 1
        try:
            async with asyncio.timeout(self._settings.seconds):
                while True:
                    await self._free.acquire()
                    self._idle.remove(worker := min(self._idle, key=lambda each: each.number))
                    if worker.process.is_alive():
                        return worker
                    self._replace(worker, CRASHED)
        except TimeoutError:
            raise _busy("no worker became free in time") from None
        finally:
            self._waiting -= 1

    def _threads_for(self, worker: AsyncWorker) -> int:
        """Only the first worker gets extra threads, since each thread costs memory."""
        alone = self._admitted == 1 and time.monotonic() > self._last_concurrent + ALONE_AFTER
        most = THREADS_WHEN_ALONE if alone and not worker.number else 1
        return max(self._settings.threads_per_worker, min(self._settings.threads, most))

    async def _release(self, worker: AsyncWorker) -> None:
        try:
            async with asyncio.timeout(GRACE_PERIOD):
                end = await worker.finish()
        except TimeoutError:
            return self._replace(worker, ABANDONED)
        if end.crashed:
            return self._replace(worker, CRASHED)
        return self._mark_idle(worker)

    def _mark_idle(self, worker: AsyncWorker) -> None:
        self._idle.add(worker)
        self._free.release()

    def _replace(self, worker: AsyncWorker, cause: str) -> None:
        log.info("replacing a worker: %s", cause)
        self._metrics.replaced.labels(cause).inc()
        self._remove(worker)
        self._in_background(self._add_with_retries(worker.number))

    async def _add_with_retries(self, number: int) -> None:
        while True:
            try:
                return await self._add(number)
            except (InkreadError, OSError) as error:
                log.error("a worker cannot be replaced: %s", error)
            self._failing.add(number)
            await asyncio.sleep(RETRY_AFTER)

    async def _add(self, number: int) -> None:
        self._workers.add(worker := AsyncWorker(self._settings, number))
        try:
            await worker.start()
        except Exception:
            self._remove(worker)
            raise
        self._failing.discard(number)
        self._mark_idle(worker)

    def _remove(self, worker: AsyncWorker) -> None:
        if worker in self._workers:
            self._workers.remove(worker)
            worker.kill()

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(self._background.discard)


def _busy(cause: str) -> Refusal:
    failure = Failure(f"{cause}; try again shortly", "busy", status=429)
    return Refusal(failure, {"Retry-After": str(RETRY_AFTER)})
