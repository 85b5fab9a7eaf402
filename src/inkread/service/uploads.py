"""Receives the form with the file, within limits of size and time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, NamedTuple

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from inkread.service.settings import MEGABYTE, ServiceSettings

# An upload holds a place in the queue, so after a grace period it must keep up a minimum rate.
GRACE_PERIOD, MIN_RATE = 20, 10_000  # seconds; bytes per second
FORM = "multipart/form-data"
FIELDS = {
    "file": {"type": "string", "format": "binary", "description": "An image or a PDF."},
    "password": {"type": "string", "format": "password", "description": "For encrypted PDFs."},
}
_SCHEMA = {"type": "object", "properties": FIELDS, "required": ["file"]}
OPENAPI = {
    "requestBody": {
        "required": True,
        "content": {FORM: {"schema": _SCHEMA | {"additionalProperties": False}}},
    }
}


class Upload(NamedTuple):
    """`file` is in memory or an unnamed temporary file, so not even a kill leaves it behind."""

    file: IO[bytes]
    name: str | None
    password: str | None


@asynccontextmanager
async def received(request: Request, settings: ServiceSettings) -> AsyncIterator[Upload]:
    if not request.headers.get("content-type", "").lower().startswith(FORM):
        raise HTTPException(415, f"send the file as {FORM}, in the field `file`")
    try:
        form = await _limited(request, settings).form(max_files=1, max_fields=8)
    except OSError as error:
        raise HTTPException(413, f"the upload cannot be held: {error.strerror}") from error
    except (ValueError, LookupError) as error:  # the parser's, and an unknown character set's
        raise HTTPException(400, "the form is damaged") from error
    try:
        file, password = form.get("file"), form.get("password")
        if not isinstance(file, UploadFile) or isinstance(password, UploadFile):
            raise HTTPException(422, "the field `file` must hold an uploaded file")
        if others := sorted(form.keys() - FIELDS.keys()):
            raise HTTPException(422, f"{others[0]!r} is no field; options belong in the query")
        yield Upload(file.file, file.filename or None, password or None)
    finally:
        await form.close()


def _limited(request: Request, settings: ServiceSettings) -> Request:
    size, started = 0, asyncio.get_running_loop().time()

    def check(size: int) -> None:
        if size > (limit := settings.upload_megabytes) * MEGABYTE:
            raise HTTPException(413, f"the upload is too large: the limit is {limit} MB")

    async def receive() -> Message:
        nonlocal size
        try:
            allowed = min(GRACE_PERIOD + size / MIN_RATE, settings.seconds)
            async with asyncio.timeout_at(started + allowed):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, "the upload is too slow", {"Connection": "close"}) from None
        check(size := size + len(message.get("body", b"")))
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
