"""Reads many files at once, a file per process, since threads would queue for the interpreter."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from inkread.cli import process
from inkread.errors import InkreadError
from inkread.overlapping import Job, Outcome, in_order

BACKLOG = 8  # jobs in hand per worker, so that one slow file does not stall the others


def in_processes(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], count: int
) -> Generator[Outcome]:
    """Outcomes in the order of the jobs."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield from in_order(pool, work, jobs, BACKLOG * count)
    except BrokenProcessPool as error:
        raise InkreadError(
            "a worker process was killed, perhaps for lack of memory; try fewer --threads"
        ) from error


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it
    process.prepare()
    atexit.register(process.leave, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
