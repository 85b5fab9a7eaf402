"""The server's handle on one worker process."""

import asyncio
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from inkread.core.errors import InkreadError
from inkread.service.messages import CHUNK, CRASH, End, ReadJob, ReplyChunk
from inkread.service.settings import ServiceSettings
from inkread.service.working import work


class ServiceWorker:
    """A thread tends its pipe, since event loops cannot wait on one on every system."""

    def __init__(self, settings: ServiceSettings, number: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.number = number
        self.threads, self.held = settings.threads_per_worker, 0  # as of its last job
        self.end: End | None = None  # of the last job; None while one is under way
        self._pipe, self._far_end = context.Pipe()
        self._process = context.Process(target=work, args=(self._far_end, settings))
        self._courier = ThreadPoolExecutor(1, "inkread-courier")
        self._awaited: asyncio.Future[ReplyChunk | End] | None = None

    async def start(self) -> None:
        with self._far_end:
            self._process.start()
        if failure := (end := await self.finish()).failure:
            raise InkreadError("a worker process died as it started" if end is CRASH else failure)

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def begin(self, job: ReadJob, upload: IO[bytes], threads: int) -> None:
        """If it cannot be sent, `next` finds that the process is gone, or never returns."""

        def send() -> None:
            self._pipe.send((job, threads))
            while chunk := upload.read(CHUNK):
                self._pipe.send_bytes(chunk)
            self._pipe.send_bytes(b"")

        self.end, self.threads = None, threads
        self._courier.submit(send)

    async def next(self) -> ReplyChunk | End:
        """Cancelling it loses no message."""
        self._awaited = self._awaited or asyncio.wrap_future(self._courier.submit(self._receive))
        message = await asyncio.shield(self._awaited)
        self._awaited = None
        if isinstance(message, End):
            self.end, self.held = message, message.held
        return message

    async def finish(self) -> End:
        """Drops what is left of the result."""
        while self.end is None:
            await self.next()
        return self.end

    def kill(self) -> None:
        if self._process.pid:
            self._process.kill()
            self._courier.submit(self._process.join)
        self._courier.submit(self._pipe.close)
        self._courier.shutdown(wait=False)

    def _receive(self) -> ReplyChunk | End:
        try:
            message: ReplyChunk | End = self._pipe.recv()
        except (EOFError, OSError):
            return CRASH
        return message
