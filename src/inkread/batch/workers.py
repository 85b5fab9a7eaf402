"""Reads in other processes, so that a decoder that crashes or hangs fails only its own file."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue

from inkread.batch.conversion import Conversion, Converted, OnPage, ReadTask
from inkread.core.errors import InkreadError, InputError
from inkread.system import files, out_of_memory, process
from inkread.system.cores import processes_for

Work = Callable[[OnPage], Converted]  # is pickled
PART = 1 << 20  # bytes of a result in one message
FILES_PER_WORKER = 3  # for fewer, starting a process costs more than it saves
_SPAWN = multiprocessing.get_context("spawn")


class Worker:
    """A process for one file at a time. It starts when needed, and again after it has died."""

    def __init__(self) -> None:
        self._running: tuple[multiprocessing.process.BaseProcess, Connection] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(
        self, work: Work, name: str, timeout: int, on_page: OnPage = lambda _: None
    ) -> Converted:
        """`timeout` is the seconds that may pass without a page being finished."""
        for _ in range(2):  # the first death may be no fault of this file
            try:
                return self._attempt(work, name, timeout, on_page)
            except TimeoutError:
                self._stop()
                raise InputError(
                    f"{name}: given up after {timeout} s on one page; --timeout allows more"
                ) from None
            except MemoryError:
                self._stop()  # or the next file would get the rest of this one
                raise
            except (EOFError, OSError):
                status = self._stop()
        raise InputError(f"{name}: {_cause_of_death(status)}")

    def close(self) -> None:
        """From any thread, also during `run`."""
        with self._lock:
            self._closed = True
            if self._running:
                self._running[0].kill()
                self._running[0].join()

    def _attempt(self, work: Work, name: str, timeout: int, on_page: OnPage) -> Converted:
        connection = self._connection()
        connection.send((work, name))
        content = files.spool()
        try:
            # Counting seconds one by one leaves out the time that the run was suspended.
            while any(connection.poll(1) for _ in range(timeout)):
                match connection.recv():
                    case "page", number:
                        on_page(number)
                    case "part", part:
                        self._keep(part, content.write, name)
                    case "error", error:
                        raise error
                    case "end", facts:
                        content.seek(0)
                        return Converted(content, *facts)
            raise TimeoutError
        except BaseException:
            with suppress(OSError):
                content.close()
            raise

    def _keep(self, part: bytes, write: Callable[[bytes], int], name: str) -> None:
        with files.writing(f"{name}: the temporary folder"):
            try:
                write(part)
            except OSError:
                self._stop()  # or the next file would get the rest of this one
                raise

    def _connection(self) -> Connection:
        with self._lock:
            if self._closed:
                raise InkreadError("the run has ended")
            if not self._running:
                ours, theirs = _SPAWN.Pipe()
                child = _SPAWN.Process(target=_serve, args=[theirs], daemon=True)
                with theirs:
                    child.start()
                self._running = child, ours
            return self._running[1]

    def _stop(self) -> int | None:
        """Returns the exit status."""
        with self._lock:
            if not self._running:
                return None
            (child, connection), self._running = self._running, None
            child.kill()
            child.join()
            connection.close()
            return child.exitcode


class Pool:
    """A file per process, since threads would queue for the interpreter. Threads share it."""

    def __init__(self, conversion: Conversion, file_count: int, on_page: OnPage) -> None:
        most = processes_for(conversion.device, conversion.threads)
        count = max(min(most, file_count // FILES_PER_WORKER), 1)
        self.at_once = 2 * count  # one file is read while another is saved
        self._conversion = replace(conversion, threads=conversion.threads // count)
        self._on_page = on_page
        self._workers = [Worker() for _ in range(count)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def convert(self, task: ReadTask) -> Converted:
        work = partial(self._conversion.here, task)
        if task.copy or task.name.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/")):
            return work(self._on_page)  # only this process has it open
        worker = self._idle.get()
        try:
            return worker.run(work, task.name, self._conversion.timeout, self._on_page)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def _cause_of_death(status: int | None) -> str:
    name = {-each: each.name for each in signal.Signals}.get(status or 0, f"status {status}")
    if name == "SIGKILL":
        return "reading it was killed twice, perhaps for lack of memory; try fewer --threads"
    return f"reading it crashed twice ({name}); the file may be damaged"


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a crash gets one line, from the parent
    process.prepare()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            _answer(connection, *connection.recv())
    process.exit_now(0)


def _answer(connection: Connection, work: Work, name: str) -> None:
    try:
        content, *facts = work(lambda number: connection.send(("page", number)))
        with content:
            while part := content.read(PART):
                connection.send(("part", part))
    except InkreadError as error:
        connection.send(("error", error))
    except Exception as error:  # a fault that one file brings out must not end the batch
        short = out_of_memory.caused(error)
        cause = out_of_memory.MESSAGE if short else f"reading it failed: {error!r}"
        connection.send(("error", InputError(f"{name}: {cause}")))
    else:
        connection.send(("end", facts))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
