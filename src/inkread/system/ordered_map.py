"""A parallel `map` that keeps the order, and reads only a few items ahead."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future


def in_order[Job, Outcome](
    pool: Executor, work: Callable[[Job], Outcome], jobs: Iterable[Job], pending: int
) -> Generator[Outcome]:
    """Shuts the pool down at the end. If `jobs` raises, the earlier outcomes are yielded first."""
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
            if len(waiting) >= pending:
                yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
