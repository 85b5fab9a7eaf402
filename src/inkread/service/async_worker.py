"""Lets the server's event loop talk to a worker process."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import IO

from inkread.core.errors import InkreadError
from inkread.service.jobs import STOP_SIGNALS, run_jobs
from inkread.service.messages import CHUNK, CRASH, Job, JobEnd, ReplyChunk
from inkread.service.settings import ServiceSettings
from inkread.system.supervisor import Supervisor, WorkerCrashError


class AsyncWorker:
    """A thread uses the pipe, since an event loop cannot wait on a pipe on every system."""

    def __init__(self, settings: ServiceSettings, number: int) -> None:
        self.number = number
        self.memory = 0  # as of its last job
        self.end: JobEnd | None = None  # of the last job; None while one is running
        # A stop signal may go to the whole process group, but running requests must finish.
        self.process = Supervisor(partial(run_jobs, settings), STOP_SIGNALS)
        self._thread = ThreadPoolExecutor(1, "inkread-pipe")
        self._awaited: asyncio.Future[ReplyChunk | JobEnd] | None = None

    async def start(self) -> None:
        self.process.start()
        if failure := (end := await self.finish()).failure:
            died = end is CRASH
            raise InkreadError("a worker process died as it started" if died else failure.detail)

    def begin(self, job: Job, uploads: Mapping[str, IO[bytes]], threads: int) -> None:
        """If the job cannot be sent, `next` finds that the process is gone, or never returns."""

        def send() -> None:
            self.process.send((job, threads, list(uploads)))
            for upload in uploads.values():
                while chunk := upload.read(CHUNK):
                    self.process.send(chunk)
                self.process.send(b"")

        self.end = None
        self._thread.submit(send)

    async def next(self) -> ReplyChunk | JobEnd:
        """The next message. Cancelling the call loses none."""
        self._awaited = self._awaited or asyncio.wrap_future(self._thread.submit(self._receive))
        message = await asyncio.shield(self._awaited)
        self._awaited = None
        if isinstance(message, JobEnd):
            self.end, self.memory = message, message.memory
        return message

    async def finish(self) -> JobEnd:
        """Waits for the end of the job, and discards the rest of its result."""
        while self.end is None:
            await self.next()
        return self.end

    def kill(self) -> None:
        self.process.close(wait=False)
        self._thread.submit(self.process.stop)
        self._thread.shutdown(wait=False)

    def _receive(self) -> ReplyChunk | JobEnd:
        try:
            message: ReplyChunk | JobEnd = self.process.receive()
        except WorkerCrashError:
            return CRASH
        return message
