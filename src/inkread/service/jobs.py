"""What runs inside a worker process of the service."""

import gc
import logging
import signal
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import psutil

from inkread.core.errors import ErrorCode, InkreadError, OutputError
from inkread.core.results import Page
from inkread.outputs.result import one_line
from inkread.service.messages import BUG, Failure, Job, JobEnd, ReadJob, WriteJob
from inkread.service.settings import ServiceSettings
from inkread.system import out_of_memory, process
from inkread.system.memory import MemoryTrimmer

if TYPE_CHECKING:
    from inkread.reader import Reader

# The signals that Uvicorn handles. SIGBREAK is Ctrl+Break, and exists only on Windows.
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
REMEDIES: dict[ErrorCode | None, str] = {
    "signed": "discard_signature=true accepts that",
    "needs_source": "give the file that was read in the field `file`",
}


def run_jobs(settings: ServiceSettings, server: Connection) -> None:
    """The main loop. A first `JobEnd` says that the worker is ready, or why it cannot start."""
    try:
        process.silence_libtiff()
        from inkread.reader import Reader

        # A reader's own trimmer misses uploads, replies, and the pages that reference cycles keep.
        trimmer = MemoryTrimmer(settings.threads_per_worker, gc.collect)
        reader_with = cache(lambda threads: Reader(threads=threads, **settings.reader))
        _warm_up(reader_with(settings.threads_per_worker))
    except Exception as error:
        server.send(JobEnd(failure=_failed(error).failure))
        return
    process.prepare_serving()
    end = JobEnd()
    while True:
        trimmer.trim()
        server.send(end._replace(memory=psutil.Process().memory_info().rss))
        job, threads, fields = server.recv()
        end = _run_job(partial(reader_with, threads), job, fields, settings, server)


def _warm_up(reader: "Reader") -> None:
    """Networks load on first use. Load them now, so that a bad model fails at startup."""
    from PIL import Image, ImageDraw

    sample = Image.new("L", (320, 128), "white")
    ImageDraw.Draw(sample).text((24, 30), "Ready to read\nand lay out", font_size=30, spacing=12)
    reader.read(sample)


def _uploads(fields: list[str], server: Connection) -> dict[str, bytes]:
    chunks = {field: iter(server.recv, b"") for field in fields}
    try:
        return {field: b"".join(own) for field, own in chunks.items()}
    except MemoryError:
        for _ in chain(*chunks.values()):  # the server listens only once it has sent them all
            pass
        raise


def _run_job(
    reader: Callable[[], "Reader"],
    job: Job,
    fields: list[str],
    settings: ServiceSettings,
    server: Connection,
) -> JobEnd:
    from inkread.service import rendering  # loads NumPy

    count = 0

    def pages(job: ReadJob, upload: bytes) -> Iterator[Page]:
        nonlocal count
        read = reader().with_options(fast=job.fast, accurate=job.accurate, allow=job.allow).pages
        for page in read(upload, pages=job.pages, password=job.password, force=job.force):
            count += 1
            yield page

    try:
        given = _uploads(fields, server)
        if isinstance(job, WriteJob):
            result = rendering.unpacked(given.pop("result"), settings)
            rendering.convert_in_chunks(job, result, given.get("file"), server.send)
        else:
            rendering.render_in_chunks(job, given["file"], pages(job, given["file"]), server.send)
    except Exception as error:
        return _failed(error)._replace(pages=count)
    return JobEnd(count)


def _failed(error: Exception) -> JobEnd:
    if out_of_memory.caused(error):
        detail = str(error) if isinstance(error, InkreadError) else out_of_memory.MESSAGE
        return JobEnd(failure=Failure(detail, "out_of_memory"), crashed=True)
    if isinstance(error, OutputError) and isinstance(error.__cause__, OSError):
        # It is our disk that failed, not the client's file.
        return JobEnd(failure=Failure(str(error), "server_fault", status=500))
    if isinstance(error, InkreadError):
        detail = f"{error.cause}; {REMEDIES[error.code]}" if error.code in REMEDIES else str(error)
        return JobEnd(failure=Failure(one_line(detail), error.code, error.values))
    logging.getLogger(__name__).error("a worker failed", exc_info=error)
    return JobEnd(failure=BUG, crashed=True)
