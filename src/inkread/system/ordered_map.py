"""Works on a few items of a stream at once, and hands the outcomes on in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def in_order[Job, Outcome](
    pool: Executor, work: Callable[[Job], Outcome], jobs: Iterable[Job], in_hand: int
) -> Generator[Outcome]:
    """Shuts the pool down at the end. If `jobs` fails, the outcomes before that still come."""
    waiting: deque[Future[Outcome]] = deque()
    jobs = iter(jobs)
    try:
        while True:
            try:
                waiting.append(pool.submit(work, next(jobs)))
            except Exception as end:
                while waiting:
                    yield waiting.popleft().result()
                if isinstance(end, StopIteration):
                    return
                raise
            if len(waiting) >= in_hand:
                yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
