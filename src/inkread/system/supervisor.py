"""Starts, watches and stops one worker process. Batches, Ray nodes and the service all use it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from inkread.core.errors import InkreadError
from inkread.system import process

_SPAWN = multiprocessing.get_context("spawn")


class WorkerCrashError(Exception):
    """The process is gone. `status` is its exit status, or the negated number of a signal."""

    def __init__(self, status: int | None) -> None:
        super().__init__(status)
        self.status = status


class Supervisor:
    """Runs `main` in a new process, and gives it the other end of a pipe.

    The process ignores the `signals` that its parent handles, and exits when its parent does.
    `quiet` discards its standard error. Use it from one thread at a time, except for `close`.
    """

    def __init__(
        self,
        main: Callable[[Connection], None],
        signals: Sequence[int] = (signal.SIGINT,),
        quiet: bool = False,
    ) -> None:
        self._arguments = main, signals, quiet
        self._running: tuple[BaseProcess, Connection] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def start(self) -> None:
        """Does nothing if it is started. After a crash, a timeout or `stop`, this restarts it."""
        with self._lock:
            if self._closed:
                raise InkreadError("the run has ended")
            if not self._running:
                ours, theirs = _SPAWN.Pipe()
                child = _SPAWN.Process(target=_run, args=[theirs, *self._arguments], daemon=True)
                with theirs:
                    child.start()
                self._running = child, ours

    def is_alive(self) -> bool:
        return self._running is not None and self._running[0].is_alive()

    def send(self, message: object) -> None:
        with self._pipe() as pipe:
            pipe.send(message)

    def receive(self, timeout: int | None = None) -> Any:
        """After `timeout` seconds without a message, stops the process and raises TimeoutError."""
        with self._pipe() as pipe:
            # Polling second by second leaves out any time for which this process was suspended.
            if timeout is None or any(pipe.poll(1) for _ in range(timeout)):
                return pipe.recv()
        self.stop()
        raise TimeoutError

    def stop(self) -> int | None:
        """Kills the process, waits for it and closes the pipe. Returns the exit status."""
        with self._lock:
            if not self._running:
                return None
            (child, pipe), self._running = self._running, None
            child.kill()
            child.join()
            pipe.close()
            return child.exitcode

    def close(self, wait: bool = True) -> None:
        """Kills the process for good. To a thread that is using it, this looks like a crash."""
        with self._lock:
            self._closed = True
            if self._running:
                self._running[0].kill()
                self._running[0].join(None if wait else 0)

    @contextmanager
    def _pipe(self) -> Iterator[Connection]:
        """Raises WorkerCrashError if the pipe is closed or breaks."""
        with suppress(EOFError, OSError):
            if self._running:
                yield self._running[1]
                return
        raise WorkerCrashError(self.stop())


def _run(
    pipe: Connection, main: Callable[[Connection], None], signals: Sequence[int], quiet: bool
) -> None:
    for each in signals:
        signal.signal(each, signal.SIG_IGN)
    if quiet:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    process.prepare()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has closed the pipe
        main(pipe)
    process.exit_now(0)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
