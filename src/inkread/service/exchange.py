"""The path of a request: admit, receive, read, reply."""

import asyncio
import logging
from contextlib import suppress
from typing import IO

from fastapi import HTTPException, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from inkread.service import uploads
from inkread.service.messages import BUG, ReadJob
from inkread.service.options import ReadingOptions
from inkread.service.pool import ServicePool
from inkread.service.replies import Reply
from inkread.service.settings import ServiceSettings
from inkread.system import files

# Seconds for a client to take a chunk, and the same while others wait for the worker that it has.
PATIENCE, PATIENCE_IN_A_CROWD = 30, 5
TICK = 0.5  # seconds

log = logging.getLogger(__name__)


class Exchange(Response):
    """A response that takes the upload itself: FastAPI would buffer it before any refusal."""

    def __init__(
        self, options: ReadingOptions, pool: ServicePool, settings: ServiceSettings
    ) -> None:
        super().__init__()
        self._options, self._pool, self._settings = options, pool, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # In HTTP/1.0, a stream that breaks off looks like one that is complete.
        may_stream = scope["http_version"] != "1.0"
        with suppress(ClientDisconnect), self._pool.place(), files.spool() as held:
            async with uploads.received(Request(scope, receive), self._settings) as upload:
                job = ReadJob(upload.name, upload.password, **self._options.model_dump())
                reply = Reply(job, send, held, may_stream)
                await self._answer(job, upload.file, reply, receive)

    async def _answer(
        self, job: ReadJob, upload: IO[bytes], reply: Reply, receive: Receive
    ) -> None:
        """Once the body is read, the only message left to receive is that the client is gone."""
        working = asyncio.create_task(self._work(job, upload, reply))
        sending, leaving = asyncio.create_task(reply.deliver()), asyncio.ensure_future(receive())
        try:
            while not sending.done():
                in_the_way = not working.done() and self._pool.has_waiting
                patience = PATIENCE_IN_A_CROWD if in_the_way else PATIENCE
                if leaving.done() or reply.stalled > patience:
                    raise ClientDisconnect
                await asyncio.wait(
                    [sending, leaving], timeout=TICK, return_when=asyncio.FIRST_COMPLETED
                )
            sending.result()
        finally:
            for task in working, sending, leaving:
                task.cancel()

    async def _work(self, job: ReadJob, upload: IO[bytes], reply: Reply) -> None:
        try:
            await self._pool.run(job, upload, reply.take)
        except HTTPException as failure:
            reply.end(failure)
        except Exception:
            log.exception("a request failed")
            reply.end(HTTPException(500, BUG))
        else:
            reply.end()
