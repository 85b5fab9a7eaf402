"""Handles one request: admits it, receives the upload, runs the job and sends the reply."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import IO

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from inkread.service import uploads
from inkread.service.messages import BUG, Job, ReadJob, WriteJob
from inkread.service.options import ReadingOptions, WritingOptions
from inkread.service.pool import ServicePool
from inkread.service.refusal import Refusal
from inkread.service.replies import Reply
from inkread.service.settings import ServiceSettings
from inkread.system import files

# Seconds for a client to accept a chunk. The second applies while others wait for its worker.
STALL_TIMEOUT, STALL_TIMEOUT_WHEN_BUSY = 30, 5
POLL_INTERVAL = 0.5  # seconds

log = logging.getLogger(__name__)


class JobHandler(Response):
    """Receives the upload itself, as FastAPI would buffer all of it before it could be refused."""

    def __init__(
        self, options: ReadingOptions | WritingOptions, pool: ServicePool, settings: ServiceSettings
    ) -> None:
        super().__init__()
        self._options, self._pool, self._settings = options, pool, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # In HTTP/1.0, a stream that breaks off looks like one that is complete.
        may_stream = scope["http_version"] != "1.0"
        form = uploads.TO_READ if isinstance(self._options, ReadingOptions) else uploads.TO_WRITE
        with suppress(ClientDisconnect), self._pool.admit(), files.spool() as buffer:
            async with uploads.received(Request(scope, receive), form, self._settings) as upload:
                job = self._job(upload)
                reply = Reply(job, send, buffer, may_stream)
                await self._answer(job, upload.files, reply, receive)

    def _job(self, upload: uploads.Upload) -> Job:
        if isinstance(self._options, ReadingOptions):
            return ReadJob(upload.name, upload.password, **self._options.model_dump())
        stem = PureWindowsPath(upload.name or "result").stem
        return WriteJob(stem, upload.password, **self._options.model_dump())

    async def _answer(
        self, job: Job, given: Mapping[str, IO[bytes]], reply: Reply, receive: Receive
    ) -> None:
        """Once the body is read, the only message left to receive is that the client is gone."""
        working = asyncio.create_task(self._work(job, given, reply))
        sending, disconnect = (
            asyncio.create_task(reply.send_all()),
            asyncio.ensure_future(receive()),
        )
        try:
            while not sending.done():
                blocks_others = not working.done() and self._pool.has_waiting
                timeout = STALL_TIMEOUT_WHEN_BUSY if blocks_others else STALL_TIMEOUT
                if disconnect.done() or reply.stalled > timeout:
                    raise ClientDisconnect
                await asyncio.wait(
                    [sending, disconnect],
                    timeout=POLL_INTERVAL,
                    return_when=asyncio.FIRST_COMPLETED,
                )
            sending.result()
        finally:
            for task in working, sending, disconnect:
                task.cancel()

    async def _work(self, job: Job, given: Mapping[str, IO[bytes]], reply: Reply) -> None:
        try:
            await self._pool.run(job, given, reply.append)
        except Refusal as failure:
            reply.end(failure)
        except Exception:
            log.exception("a request failed")
            reply.end(Refusal(BUG))
        else:
            reply.end()
