"""Lets a worker reuse its freed memory, but returns it to the system after a large page."""

import gc

import psutil

from inkread.system.process import M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, call_glibc

SLACK = 64 << 20  # bytes of growth that the next pages are likely to need again


class MemoryTrimmer:
    def __init__(self) -> None:
        gc.freeze()  # modules and networks stay anyway, and would slow every collection
        # Keep freed blocks. Faulting them in again would take 5% of the time of each page.
        call_glibc("mallopt", M_MMAP_THRESHOLD, 32 << 20)
        call_glibc("mallopt", M_TRIM_THRESHOLD, 1 << 30)
        self._process = psutil.Process()
        self._baseline = self._resident()

    def trim(self) -> int:
        """Call between jobs. Returns the bytes that the process still holds."""
        if self._resident() > self._baseline + SLACK:
            gc.collect()  # reference cycles keep decoded pages
            call_glibc("malloc_trim", 0)
            self._baseline = self._resident()
        return self._resident()

    def _resident(self) -> int:
        return int(self._process.memory_info().rss)
