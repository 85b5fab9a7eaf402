"""Writes a job's result, and sends it to the server in chunks, as early as its format allows."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from inkread.core.errors import InputError
from inkread.core.results import Page
from inkread.outputs import json_lines
from inkread.outputs.result import Result
from inkread.outputs.saving import render
from inkread.service import preview
from inkread.service.messages import CHUNK, ReadJob, ReplyChunk, WriteJob
from inkread.service.settings import ServiceSettings
from inkread.stored.converting import convert
from inkread.system import files
from inkread.system.memory import MEGABYTE

MOST_UNPACKED = 4  # times the largest upload; a result in JSON takes about 0.3 MB a page


def render_in_chunks(
    job: ReadJob, upload: bytes, pages: Iterable[Page], send: Callable[[ReplyChunk], None]
) -> None:
    written = io.BytesIO()

    def result(pages: Iterable[Page]) -> Result:
        settings = job.password, job.discard_signature
        return Result(job.name, pages, upload, *settings, highlight=job.highlight)

    def flush(content: IO[bytes], early: bool) -> None:
        content.seek(0)
        while chunk := content.read(CHUNK):
            send(ReplyChunk(chunk, early))
        content.seek(0)
        content.truncate()

    def flushing() -> Iterator[Page]:
        for index, page in enumerate(pages):
            yield page
            if index:  # a lone page is better sent whole, with its length
                flush(written, early=True)

    if job.format is None:
        for line in preview.lines(result(pages), job.pages):
            flush(io.BytesIO(line), early=True)
    elif job.format.spec.streams:
        job.format.spec.write([result(flushing())], written)
        flush(written, early=False)
    else:
        with render([result(pages)], job.format) as whole:
            flush(whole, early=False)


def convert_in_chunks(
    job: WriteJob, result: bytes, source: bytes | None, send: Callable[[ReplyChunk], None]
) -> None:
    """Nothing is sent early, so a fault on any page of the result still gets its status."""
    # A value such as NaN can pass the checks of loading, and fail only in a writer.
    with files.spool() as written, json_lines.parsing():
        convert(
            result,
            written,
            job.format,
            source=source,
            password=job.password,
            discard_signature=job.discard_signature,
            highlight=job.highlight,
        )
        written.seek(0)
        while chunk := written.read(CHUNK):
            send(ReplyChunk(chunk, early=False))


def unpacked(result: bytes, settings: ServiceSettings) -> bytes:
    """The JSON of a result that may be compressed with gzip."""
    if not result.startswith(b"\x1f\x8b"):
        return result
    limit, content = MOST_UNPACKED * settings.upload_megabytes, io.BytesIO()
    try:
        with gzip.open(io.BytesIO(result)) as packed:
            while content.write(packed.read(CHUNK)):
                if content.tell() > limit * MEGABYTE:
                    cause = f"the result is too large: the limit is {limit} MB, unpacked"
                    raise InputError(cause, "too_large", limit=f"{limit} MB")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError("the result: its gzip is damaged or cut short", "damaged") from error
    return content.getvalue()
