"""The time of calls and of commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

Table = Iterator[list[str]]  # headings first
ENOUGH_SECONDS, MOST_RUNS = 1.5, 7


def seconds(work: Callable[[], object]) -> float:
    """The median of a few runs, or the one run of something slow."""
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_RUNS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def processor_clock() -> float:
    """The seconds used by this process, and by those that it has started and waited for."""
    return time.process_time() + sum(os.times()[2:4])


def timed[T](
    work: Callable[[], T], clock: Callable[[], float] = processor_clock
) -> tuple[T, float]:
    before = clock()
    return work(), clock() - before


def processor_time(work: Callable[[], object]) -> float:
    return timed(work)[1]


def shown(taken: float) -> str:
    return f"{taken * 1000:.0f} ms" if taken < 1 else f"{taken:.1f} s"


def python(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())


def command(*arguments: object) -> None:
    python("-m", "inkread", *arguments)
