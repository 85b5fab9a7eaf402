"""Writes a job's result, and sends it to the server in chunks, as early as its format allows."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from inkread.core.results import Page
from inkread.outputs.result import Result
from inkread.outputs.saving import render
from inkread.service import preview
from inkread.service.messages import CHUNK, ReadJob, ReplyChunk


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
