"""Lets a process reuse its freed memory, but returns it to the system once there is much."""

import mmap
from collections.abc import Callable, Iterator
from pathlib import Path

from inkread.system.process import call_glibc

MEGABYTE = 10**6
# The growth from one trim to the next. It rises with the memory that a trim cannot give back, which
# is mostly the host program's: frequent trims would then cost time and gain little.
LEAST_SLACK, MOST_SLACK = 24 * MEGABYTE, 250 * MEGABYTE
# What the networks keep, and room for an ordinary page on each thread.
ALLOWANCE, ALLOWANCE_PER_THREAD = 330 * MEGABYTE, 70 * MEGABYTE


class MemoryTrimmer:
    """glibc keeps freed blocks that lie below one in use, so its heap stays at its largest size.

    Touching fresh memory takes time, so the process may first grow as a reader on `threads` does.
    `collect` runs before each trim. No setting is changed, so this is safe in a host program.
    """

    def __init__(self, threads: int, collect: Callable[[], object] | None = None) -> None:
        allowance = ALLOWANCE + ALLOWANCE_PER_THREAD * threads
        self._limit = self._least_limit = _resident_bytes() + allowance
        self._collect = collect

    def trim(self) -> None:
        """Call between pages or jobs."""
        if _resident_bytes() > self._limit:
            if self._collect:
                self._collect()
            call_glibc("malloc_trim", 0)
            held = _resident_bytes()
            slack = min(max(held - self._least_limit, LEAST_SLACK), MOST_SLACK)
            self._limit = max(self._least_limit, held + slack)

    def between[Result](self, pages: Iterator[Result]) -> Iterator[Result]:
        """Trims after each of `pages`. For the first, that waits until its pixels are freed."""
        try:
            for index, page in enumerate(pages):
                if index:
                    self.trim()
                yield page
        finally:
            self.trim()


def _resident_bytes() -> int:
    """0 outside Linux, where there is no glibc either."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
