"""Results go to standard output; messages and progress go to standard error."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO, Any, Self

from inkread.outputs.result import one_line
from inkread.system import files

BAR_DELAY = 0.7  # seconds of work before a progress bar appears
BAR_FORMAT = "{desc} {bar:30} {n:.0f}/{total} {remaining}{postfix}"


def print_message(problem: object) -> None:
    print(f"inkread: {one_line(str(problem))}", file=sys.stderr, flush=True)


def doubts_note(count: int) -> str:
    if count == 1:
        return "1 word or cell may be wrong, and is highlighted"
    return f"{count:,} words or cells may be wrong, and are highlighted"


def as_table(rows: Sequence[Sequence[str]]) -> str:
    """Plain aligned columns: the first to the left, the figures to the right."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in cells)
    return "".join(f"{line}\n" for line in lines)


def print_output(content: bytes | IO[bytes]) -> None:
    with files.writing("standard output"):
        files.copy_all(content, sys.stdout.buffer)
        sys.stdout.buffer.flush()


class ProgressBar:
    """Shown on a terminal only, once the work has lasted a moment. Threads may share it."""

    def __init__(self, description: str, total: int) -> None:
        self._bar: Any = None
        self._lock = threading.Lock()
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its default lock would leak at exit, with a warning
            self._bar = tqdm(
                desc=description,
                total=total,
                bar_format=BAR_FORMAT,
                delay=BAR_DELAY,
                miniters=0,
                leave=False,
                nrows=2,  # or a terminal that states no size gets no bar
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: float = 1, note: str = "") -> None:
        if self._bar is not None:
            with self._lock:
                self._bar.set_postfix_str(note, refresh=False)
                if self._bar.n + steps >= self._bar.total:  # the last step is always drawn
                    self._bar.mininterval = 0
                self._bar.update(steps)

    def print_message(self, message: object) -> None:
        with self._cleared():
            print_message(message)

    def print_output(self, content: IO[bytes]) -> None:
        with self._cleared() if sys.stdout.isatty() else nullcontext():
            print_output(content)

    @contextmanager
    def _cleared(self) -> Iterator[None]:
        """Erases the bar while something is printed. The next `advance` draws it again."""
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
            yield
