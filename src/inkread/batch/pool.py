"""Reads in other processes, so that a decoder that crashes or hangs fails only its own file."""

import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue

from inkread.batch.conversion import Conversion, Converted, OnPage, ReadTask
from inkread.core.errors import InkreadError, InputError
from inkread.system import files, out_of_memory
from inkread.system.cores import processes_for
from inkread.system.supervisor import Supervisor, WorkerCrashError

Work = Callable[[OnPage], Converted]  # must be picklable
CHUNK = 1 << 20  # bytes of a result in one message
FILES_PER_WORKER = 3  # for fewer, starting a process costs more than it saves


class FileWorker(Supervisor):
    """Converts one file at a time. Its process starts when needed, and again after a crash."""

    def __init__(self) -> None:
        super().__init__(_run_jobs, quiet=True)  # the parent reports a crash, in one line

    def run(
        self, work: Work, name: str, timeout: int, on_page: OnPage = lambda _: None
    ) -> Converted:
        """`timeout` is the seconds that may pass without a page being finished."""
        for _ in range(2):  # the first crash may have another cause than this file
            try:
                return self._attempt(work, name, timeout, on_page)
            except TimeoutError:
                raise InputError(
                    f"{name}: given up after {timeout} s on one page; --timeout allows more"
                ) from None
            except WorkerCrashError as crash:
                status = crash.status
            except OSError:  # as when the process cannot be started
                status = self.stop()
        raise InputError(f"{name}: {_crash_message(status)}")

    def _attempt(self, work: Work, name: str, timeout: int, on_page: OnPage) -> Converted:
        self.start()
        content, pictures = streams = files.spool(), files.spool()
        try:
            self.send((work, name))
            while True:
                match self.receive(timeout):
                    case "page", number:
                        on_page(number)
                    case "part", stream, part:
                        with files.writing(f"{name}: the temporary folder"):
                            streams[stream].write(part)
                    case "error", error:
                        break
                    case "end", (pages, hidden, doubts):
                        content.seek(0)
                        packed = pictures if pictures.tell() else None
                        return Converted(content, pages, hidden, doubts, packed)
        except BaseException:
            self.stop()  # or the next file would get the rest of this one
            with suppress(OSError):
                content.close()
            raise
        content.close()
        raise error


class BatchPool:
    """Reads one file per process, as threads would wait for the interpreter lock. Thread-safe."""

    def __init__(self, conversion: Conversion, file_count: int, on_page: OnPage) -> None:
        most = processes_for(conversion.device, conversion.threads)
        count = max(min(most, file_count // FILES_PER_WORKER), 1)
        self.at_once = 2 * count  # one file is read while another is saved
        self._conversion = replace(conversion, threads=conversion.threads // count)
        self._on_page = on_page
        self._workers = [FileWorker() for _ in range(count)]
        self._idle: SimpleQueue[FileWorker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def convert(self, task: ReadTask) -> Converted:
        work = partial(self._conversion.convert, task)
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


def _crash_message(status: int | None) -> str:
    name = {-each: each.name for each in signal.Signals}.get(status or 0, f"status {status}")
    if name == "SIGKILL":
        return "reading it was killed twice, perhaps for lack of memory; try fewer --threads"
    return f"reading it crashed twice ({name}); the file may be damaged"


def _run_jobs(connection: Connection) -> None:
    """The main loop of a worker process."""
    while True:
        _run_job(connection, *connection.recv())


def _run_job(connection: Connection, work: Work, name: str) -> None:
    try:
        content, *counts, pictures = work(lambda number: connection.send(("page", number)))
        for index, stream in enumerate(filter(None, [content, pictures])):
            with stream:
                while part := stream.read(CHUNK):
                    connection.send(("part", index, part))
    except InkreadError as error:
        connection.send(("error", error))
    except Exception as error:  # a bug that one file triggers must not end the batch
        no_memory = out_of_memory.caused(error)
        cause = out_of_memory.MESSAGE if no_memory else f"reading it failed: {error!r}"
        connection.send(("error", InputError(f"{name}: {cause}")))
    else:
        connection.send(("end", counts))
