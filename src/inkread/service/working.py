"""The life of a worker process."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from inkread.core.errors import InkreadError, OutputError
from inkread.core.results import Page
from inkread.service.memory import Housekeeper
from inkread.service.messages import BUG, End, ReadJob
from inkread.service.settings import ServiceSettings
from inkread.system import out_of_memory

if TYPE_CHECKING:
    from inkread.reader import Reader

# Those that Uvicorn handles. Only Windows has the last, which is Ctrl+Break.
ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


def work(server: Connection, settings: ServiceSettings) -> None:
    """Sends an `End` once it is ready, or cannot be, and then does jobs."""
    for ending in ENDINGS:  # sent to the whole group, but the server drains
        signal.signal(ending, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    try:
        settings.prepare()
        from inkread.reader import Reader

        reader_with = cache(lambda threads: Reader(threads=threads, **settings.reader))
        _warm_up(reader_with(settings.threads_per_worker))
    except Exception as error:
        server.send(End(failure=_failed(error).failure))
        return
    housekeeper, end = Housekeeper(), End()
    with suppress(EOFError, OSError):
        while True:
            server.send(end._replace(held=housekeeper.tidy()))
            job, threads = server.recv()
            end = _do(partial(reader_with, threads), job, server)


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _warm_up(reader: "Reader") -> None:
    """Networks load on first use, and a model that cannot run is to stop the start."""
    from PIL import Image, ImageDraw

    sample = Image.new("L", (320, 96), "white")
    ImageDraw.Draw(sample).text((24, 30), "Ready to read", font_size=30)
    reader.read(sample)


def _do(reader: Callable[[], "Reader"], job: ReadJob, server: Connection) -> End:
    from inkread.service.rendering import render_in_pieces  # loads NumPy, so not before `prepare`

    count, chunks = 0, iter(server.recv_bytes, b"")

    def pages() -> Iterator[Page]:
        nonlocal count
        own = reader().with_options(accurate=job.accurate, allow=job.allow)
        for page in own.pages(upload, pages=job.pages, password=job.password, force=job.force):
            count += 1
            yield page

    try:
        upload = b"".join(chunks)
        render_in_pieces(job, upload, pages(), server.send)
    except Exception as error:
        for _ in chunks:  # the server listens only once it has sent them all
            pass
        return _failed(error)._replace(pages=count)
    return End(count)


def _failed(error: Exception) -> End:
    if out_of_memory.caused(error):
        known = isinstance(error, InkreadError)
        return End(failure=str(error) if known else out_of_memory.MESSAGE, crashed=True)
    if isinstance(error, OutputError) and isinstance(error.__cause__, OSError):
        return End(failure=str(error), status=500)  # our disk, not the client's file
    if isinstance(error, InkreadError):
        return End(failure=str(error).replace("--discard-signature", "discard_signature=true"))
    logging.getLogger(__name__).error("a worker failed", exc_info=error)
    return End(failure=BUG, crashed=True, status=500)
