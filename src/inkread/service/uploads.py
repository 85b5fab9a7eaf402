"""Receives the form with the files, within limits of size and time."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any, NamedTuple

from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from inkread.service.messages import Failure
from inkread.service.refusal import Refusal
from inkread.service.settings import ServiceSettings
from inkread.system.memory import MEGABYTE

# An upload holds a place in the queue, so after a grace period it must keep up a minimum rate.
GRACE_PERIOD, MIN_RATE = 20, 10_000  # seconds; bytes per second
FORM = "multipart/form-data"
MOST_TEXT = 16 * MEGABYTE  # in a field that is no file, since those stay in memory
FIELDS = {
    "result": {"type": "string", "format": "binary", "description": "inkread's JSON, or its gzip."},
    "file": {"type": "string", "format": "binary", "description": "An image or a PDF."},
    "password": {"type": "string", "format": "password", "description": "For encrypted PDFs."},
}


class Form(NamedTuple):
    """The fields of a route that hold files. The first is required."""

    files: tuple[str, ...]

    @property
    def fields(self) -> tuple[str, ...]:
        return *self.files, "password"

    @property
    def openapi(self) -> dict[str, Any]:
        schema = {"type": "object", "required": [self.files[0]], "additionalProperties": False}
        schema["properties"] = {name: FIELDS[name] for name in self.fields}
        return {"requestBody": {"required": True, "content": {FORM: {"schema": schema}}}}


TO_READ, TO_WRITE = Form(("file",)), Form(("result", "file"))


class Upload(NamedTuple):
    """`files` are in memory or unnamed temporary files, so not even a kill leaves them behind.

    `name` is that of the image or PDF, or else of the result.
    """

    files: dict[str, IO[bytes]]
    name: str | None
    password: str | None


@asynccontextmanager
async def received(
    request: Request, expected: Form, settings: ServiceSettings
) -> AsyncIterator[Upload]:
    if not request.headers.get("content-type", "").lower().startswith(FORM):
        raise HTTPException(415, f"send the file as {FORM}, in the field `{expected.files[0]}`")
    limits = {"max_files": len(expected.files), "max_fields": 8}
    limits |= {"max_part_size": MOST_TEXT} if expected is TO_WRITE else {}
    try:
        form = await _limited(request, settings).form(**limits)
    except OSError as error:
        cause = f"the upload cannot be held: {error.strerror}"
        raise Refusal(Failure(cause, "server_fault", status=413)) from error
    except (ValueError, LookupError) as error:  # the parser's, and an unknown character set's
        raise HTTPException(400, "the form is damaged") from error
    try:
        yield _upload(form, expected)
    finally:
        await form.close()


def _upload(form: FormData, expected: Form) -> Upload:
    files: dict[str, IO[bytes]] = {}
    name, password = None, form.get("password")
    for field in expected.files:
        if isinstance(value := form.get(field), UploadFile):
            files[field], name = value.file, value.filename or name
        elif field == "result" and value:
            files[field] = io.BytesIO(value.encode(errors="replace"))
        elif value or field == expected.files[0]:
            raise HTTPException(422, f"the field `{field}` must hold an uploaded file")
    if isinstance(password, UploadFile):
        raise HTTPException(422, "the field `password` must hold text")
    if others := sorted(form.keys() - set(expected.fields)):
        raise HTTPException(422, f"{others[0]!r} is no field; options belong in the query")
    if len(form.getlist(expected.files[0])) > 1:
        raise HTTPException(422, f"the field `{expected.files[0]}` is given twice")
    return Upload(files, name, password or None)


def _limited(request: Request, settings: ServiceSettings) -> Request:
    size, started = 0, asyncio.get_running_loop().time()

    def check(size: int) -> None:
        if size > settings.upload_megabytes * MEGABYTE:
            limit = f"{settings.upload_megabytes} MB"
            cause = f"the upload is too large: the limit is {limit}"
            raise Refusal(Failure(cause, "too_large", {"limit": limit}, 413))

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
