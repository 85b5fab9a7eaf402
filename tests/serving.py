"""Runs `inkread serve` on a free port."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pdfs
import psutil
from prometheus_client.parser import text_string_to_metric_families


class Service:
    def __init__(self, process, log, token):
        self.process, self._log = process, log
        until(lambda: "listening on" in self.log or process.poll() is not None)
        assert process.poll() is None, self.log
        self.port = int(re.search(r"listening on .*:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @property
    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [each for each in children if "--multiprocessing-fork" in each.cmdline()]

    def read(self, content, name="upload", password=None, headers=None, **query):
        form = {"files": {"file": (name, content)}, "data": password and {"password": password}}
        return self.client.post("/v1/read", params=query, headers=headers, **form)

    def write(self, result, file=None, headers=None, **query):
        files = {"result": ("scan.json", result)} | ({"file": ("scan.png", file)} if file else {})
        return self.client.post("/v1/write", params=query, headers=headers, files=files)

    def stream(self, content, **query):
        return self.client.stream("POST", "/v1/read", params=query, files={"file": content})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if (s.name, s.labels) == (f"inkread_{name}", labels))

    def begin_upload(self, length, version="1.1", route="read"):
        """A connection on which only the head of a request has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(
            f"POST /v1/{route} HTTP/{version}\r\nHost: localhost\r\nContent-Length: {length}\r\n"
            "Content-Type: multipart/form-data; boundary=edge\r\n\r\n".encode()
        )
        return connection


@contextmanager
def running(folder, *options, token=None, setup=None, env=None):
    """`setup` is a statement that the server runs first."""
    env = {k: v for k, v in os.environ.items() if k != "INKREAD_TOKEN"} | (env or {})
    env |= {"INKREAD_TOKEN": token} if token else {}
    start = ["-c", f"{setup}; from inkread import cli; cli.main()"] if setup else ["-m", "inkread"]
    command = [sys.executable, *start, "serve", "--port", "0", *options]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, stderr=log, env=env)
    try:
        service = Service(process, folder / "log", token)
        with service.client:
            yield service
    finally:
        process.kill()
        process.wait()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def form(content):
    """The body that `begin_upload` announces."""
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    return head + content + b"\r\n--edge--\r\n"


def book(image, pages):
    """A small PDF that shows one scan on many pages."""
    pdf = pdfs.scan(image)
    for _ in range(pages - 1):
        pdf.pages.append(pdf.pages[0])
    return pdfs.saved(pdf)


def damaged_at_the_end(image):
    """Three pages, of which the last cannot be decoded."""
    pdf = pdfs.scan(image, image, image)
    pdf.pages[2].Resources.XObject.Im0.write(b"no JPEG", filter=pdfs.Name.DCTDecode)
    return pdfs.saved(pdf)
