"""Sends a result: whole, with its length, or page by page once there are several."""

import asyncio
import json
import logging
import re
import time
from email.utils import encode_rfc2231
from pathlib import PureWindowsPath
from typing import IO

from fastapi import HTTPException
from starlette.types import Message, Send

from inkread.outputs.formats import Format
from inkread.outputs.result import one_line
from inkread.service.messages import CHUNK, ReadJob, ReplyChunk

PREVIEW_TYPE = "application/x-ndjson"

log = logging.getLogger(__name__)


class Reply:
    """The result gathers in `held` and is sent from there, so no worker waits for a client."""

    def __init__(self, job: ReadJob, send: Send, held: IO[bytes], may_stream: bool) -> None:
        self._job, self._to_client, self._held, self._may_stream = job, send, held, may_stream
        self._size = 0
        self._is_streamed = self._is_complete = False
        self._failure: HTTPException | None = None
        self._news = asyncio.Event()
        self._sending_since: float | None = None

    @property
    def stalled(self) -> float:
        """The seconds for which the client has not taken the chunk that is being sent."""
        return 0 if self._sending_since is None else time.monotonic() - self._sending_since

    def take(self, piece: ReplyChunk) -> None:
        try:
            self._held.seek(self._size)
            self._held.write(piece.content)
            self._held.flush()
        except OSError as error:
            raise HTTPException(500, f"the result cannot be held: {error.strerror}") from error
        self._size += len(piece.content)
        self._is_streamed |= piece.early and self._may_stream
        if self._is_streamed:
            self._news.set()

    def end(self, failure: HTTPException | None = None) -> None:
        self._is_complete, self._failure = True, failure
        self._news.set()

    async def deliver(self) -> None:
        """Runs beside `take` and `end`. Raises a failure that can still have its status."""
        await self._news.wait()
        if self._is_streamed:
            await self._begin({"x-accel-buffering": "no"})  # or nginx holds the pages back
        elif self._failure:
            raise self._failure
        else:
            await self._begin({"content-length": str(self._size)})
        sent = 0
        while sent < self._size or not self._is_complete:
            if sent < self._size:
                self._held.seek(sent)
                await self._write(chunk := self._held.read(min(CHUNK, self._size - sent)))
                sent += len(chunk)
            else:
                self._news.clear()
                await self._news.wait()
        if self._failure:
            await self._break_off(self._failure.detail)
        else:
            await self._write(b"", last=True)

    async def _break_off(self, cause: str) -> None:
        """The status is sent already. Left without its last chunk, the reply fails in the client.

        Browsers drop the end of such a reply, so a preview is completed: its reader sees the cause.
        """
        log.warning("a stream broke off: %s", cause)
        line = json.dumps({"detail": cause}).encode()
        await self._write(b"\n" + line + b"\n", last=self._job.format is None)

    async def _begin(self, headers: dict[str, str]) -> None:
        headers |= {"content-type": PREVIEW_TYPE, "cache-control": "no-store"}
        if format := self._job.format:
            headers["content-type"] = format.spec.media_type
            headers["content-disposition"] = _attachment(self._job.name, format)
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": 200, "headers": encoded})

    async def _write(self, content: bytes, last: bool = False) -> None:
        await self._send({"type": "http.response.body", "body": content, "more_body": not last})

    async def _send(self, message: Message) -> None:
        self._sending_since = time.monotonic()
        await self._to_client(message)
        self._sending_since = None


def _attachment(uploaded: str | None, format: Format) -> str:
    """Named as the command would name it in a folder. Both kinds of slash end a path."""
    name = one_line(PureWindowsPath(uploaded or "").name[-150:] or "upload")
    name += format.spec.extensions[0]
    plain = re.sub(r"[^A-Za-z0-9.-]", "_", name)
    return f'attachment; filename="{plain}"; filename*={encode_rfc2231(name, "UTF-8")}'
