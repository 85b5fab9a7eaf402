"""Keeps several files under way, each with a thread that waits for it."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from inkread.system.ordered_map import Job, Outcome, in_order

BACKLOG = 4  # jobs in hand per thread, so that one slow file does not stall the others


class _Impatient(ThreadPoolExecutor):
    """An interrupted run does not wait for the files that are under way."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


def as_given(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], at_once: int
) -> Generator[Outcome]:
    return in_order(_Impatient(at_once), work, jobs, BACKLOG * at_once)


def as_finished(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], at_once: int
) -> Generator[Outcome]:
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    jobs, in_hand = iter(jobs), 0
    with _Impatient(at_once) as pool:
        while True:
            for job in islice(jobs, at_once - in_hand):
                pool.submit(work, job).add_done_callback(finished.put)
                in_hand += 1
            if not in_hand:
                return
            yield finished.get().result()
            in_hand -= 1
