"""The layout step, the costlier formats, `convert` and `/v1/write`, on small and large inputs."""

import io
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from unittest.mock import patch

import inkread
from benchmarks.service import BOUNDARY, Service, serving
from inkread import page_reader
from inkread.core.results import Document

from .clock import Table, processor_time, shown
from .samples import sample

INPUTS = "article.jpg", "20-pages.pdf", "20-page-table.pdf", "2000-lines.png"
FORMATS = "docx", "xlsx", "pdf"


def writing(work: Path) -> Table:
    """Processor time on one thread. `convert` and the service write Word files from the JSON."""
    reader = inkread.Reader(threads=1)
    reader.read(sample(work, INPUTS[0]))
    yield ["A page of", "Reading", "Its layout step", *FORMATS, "convert", "/v1/write"]
    with serving("--threads=1") as service:
        for path in (sample(work, name) for name in INPUTS):
            document, times = _read(reader, path)
            inkread.write(document, stored := io.BytesIO(), "json")
            result = stored.getvalue()
            methods = [partial(_to_memory, inkread.write, document, f, path) for f in FORMATS]
            methods += [partial(_to_memory, inkread.convert, result, "docx", path)]
            methods += [partial(_post, service.port, result=result, file=path.read_bytes())]
            for method in methods:
                times.append(median(_with_service(method, service) for _ in range(3)))
            yield [path.name, *(shown(taken / len(document.pages)) for taken in times)]


def _read(reader: inkread.Reader, path: Path) -> tuple[Document, list[float]]:
    """Also the seconds in all, and from lines to blocks."""
    spent = []

    def timed(step: Callable[..., object], *arguments: object, **options: object) -> object:
        started = time.process_time()
        found = step(*arguments, **options)
        spent.append(time.process_time() - started)
        return found

    with (
        patch.object(page_reader.evidence, "gather", partial(timed, page_reader.evidence.gather)),
        patch.object(page_reader, "arrange", partial(timed, page_reader.arrange)),
    ):
        document = timed(reader.read, path)
    return document, [spent.pop(), sum(spent)]


def _with_service(work: Callable[[], object], service: Service) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in service.processes)

    before = used()
    return processor_time(work) + used() - before


def _to_memory(write: Callable[..., object], given: object, format: str, source: Path) -> None:
    write(given, io.BytesIO(), format, source=source)


def _post(port: int, **files: bytes) -> None:
    head = '--{}\r\nContent-Disposition: form-data; name="{}"; filename="upload"\r\n\r\n'
    parts = (head.format(BOUNDARY, name).encode() + data + b"\r\n" for name, data in files.items())
    body = b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()
    kind = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    with closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        connection.request("POST", "/v1/write?format=docx", body, kind)
        response = connection.getresponse()
        reply = response.read()
        assert response.status == 200, reply
