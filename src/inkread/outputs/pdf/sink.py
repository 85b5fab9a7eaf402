"""A file wrapper for pikepdf that defers write errors.

qpdf flushes in a destructor, where an exception would abort the process.
"""

import io
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast


class _Sink(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.failure: BaseException | None = None

    def write(self, content: Buffer) -> int:
        if self.failure is None:
            try:
                return self._file.write(content)
            except BaseException as error:
                self.failure = error
        return memoryview(content).nbytes


@contextmanager
def deferring_errors(file: IO[bytes]) -> Iterator[BinaryIO]:
    """After a failed write, drops the rest, and raises that error at the end of the block."""
    with _Sink(file) as sink:
        yield cast(BinaryIO, sink)
    if sink.failure is not None:
        raise sink.failure
    file.flush()
