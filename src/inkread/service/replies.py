"""Sends a result: whole, with its length, or page by page once there are several."""

import asyncio
import json
import logging
import re
import time
from email.utils import encode_rfc2231
from pathlib import PureWindowsPath
from typing import IO

from starlette.types import Message, Send

from inkread.outputs.formats import Format
from inkread.outputs.result import one_line
from inkread.service.messages import CHUNK, Failure, Job, ReplyChunk
from inkread.service.refusal import Refusal

PREVIEW_TYPE = "application/x-ndjson"

log = logging.getLogger(__name__)


class Reply:
    """Collects the result in `buffer` and sends it from there, so no worker waits for a client."""

    def __init__(self, job: Job, send: Send, buffer: IO[bytes], may_stream: bool) -> None:
        self._job, self._to_client, self._buffer, self._may_stream = job, send, buffer, may_stream
        self._size = 0
        self._is_streamed = self._is_complete = False
        self._failure: Refusal | None = None
        self._changed = asyncio.Event()
        self._sending_since: float | None = None

    @property
    def stalled(self) -> float:
        """The seconds for which the client has not taken the chunk that is being sent."""
        return 0 if self._sending_since is None else time.monotonic() - self._sending_since

    def append(self, chunk: ReplyChunk) -> None:
        try:
            self._buffer.seek(self._size)
            self._buffer.write(chunk.content)
            self._buffer.flush()
        except OSError as error:
            cause = f"the result cannot be held: {error.strerror}"
            raise Refusal(Failure(cause, "server_fault", status=500)) from error
        self._size += len(chunk.content)
        self._is_streamed |= chunk.early and self._may_stream
        if self._is_streamed:
            self._changed.set()

    def end(self, failure: Refusal | None = None) -> None:
        self._is_complete, self._failure = True, failure
        self._changed.set()

    async def send_all(self) -> None:
        """Runs concurrently with `append` and `end`. Raises a failure if no status is sent yet."""
        await self._changed.wait()
        if self._is_streamed:
            await self._begin({"x-accel-buffering": "no"})  # or nginx holds the pages back
        elif self._failure:
            raise self._failure
        else:
            await self._begin({"content-length": str(self._size)})
        sent = 0
        while sent < self._size or not self._is_complete:
            if sent < self._size:
                self._buffer.seek(sent)
                await self._write(chunk := self._buffer.read(min(CHUNK, self._size - sent)))
                sent += len(chunk)
            else:
                self._changed.clear()
                await self._changed.wait()
        if self._failure:
            await self._abort(self._failure)
        else:
            await self._write(b"", last=True)

    async def _abort(self, failure: Refusal) -> None:
        """The status is already sent, so omit the final chunk: clients report that as an error.

        Browsers drop the end of such a reply. So a preview ends properly, to show the cause.
        """
        log.warning("a stream broke off: %s", failure.detail)
        is_preview = self._job.format is None
        coded = {"code": failure.code, "values": failure.values} if is_preview else {}
        line = json.dumps({"detail": failure.detail, **coded}).encode()
        await self._write(b"\n" + line + b"\n", last=is_preview)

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
