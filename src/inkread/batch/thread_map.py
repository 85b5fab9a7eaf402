"""Runs several jobs at once. Each has a thread, which waits for a worker process or Ray."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from inkread.system.ordered_map import in_order

BACKLOG = 4  # pending jobs per thread, so that one slow file does not stall the others


class _NoWaitExecutor(ThreadPoolExecutor):
    """Does not wait for running jobs at shutdown, so that an interrupted run ends at once."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


def map_ordered[Job, Outcome](
    work: Callable[[Job], Outcome], jobs: Iterable[Job], at_once: int
) -> Generator[Outcome]:
    return in_order(_NoWaitExecutor(at_once), work, jobs, BACKLOG * at_once)


def map_unordered[Job, Outcome](
    work: Callable[[Job], Outcome], jobs: Iterable[Job], at_once: int
) -> Generator[Outcome]:
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    jobs, pending = iter(jobs), 0
    with _NoWaitExecutor(at_once) as pool:
        while True:
            for job in islice(jobs, at_once - pending):
                pool.submit(work, job).add_done_callback(finished.put)
                pending += 1
            if not pending:
                return
            yield finished.get().result()
            pending -= 1
