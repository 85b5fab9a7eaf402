"""The queue, and the lives of the workers and of the server."""

import http.client
import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import httpx
import numpy as np
import pytest
import serving
from batches import with_faults
from drawing import NOTICE, encoded, page
from PIL import Image
from serving import until


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving.running(tmp_path_factory.mktemp("service"), "--threads=1", "--queue=1") as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def png(notice):
    return encoded(notice)


@pytest.fixture(scope="module")
def endless(notice):
    return serving.book(notice, 5000)


def wait_for(service, admitted, idle):
    until(lambda: service.metric("admitted_requests") == admitted)
    until(lambda: service.metric("idle_workers") == idle)


def test_a_full_queue_refuses_before_the_upload(service, png):
    with service.begin_upload(1000), service.begin_upload(1000):
        wait_for(service, admitted=2, idle=1)
        with service.begin_upload(1000) as third:
            assert third.recv(12) == b"HTTP/1.1 429"
        assert int(service.read(png).headers["retry-after"]) > 0
        assert service.client.get("/healthz").is_success
    wait_for(service, admitted=0, idle=1)
    assert service.read(png).is_success


def test_pages_come_as_they_are_read_and_leaving_stops_the_work(service, endless):
    (worker,) = service.workers
    with service.stream(endless, format="text") as response:
        assert next(response.iter_lines()).startswith(NOTICE[0])
    wait_for(service, admitted=0, idle=1)
    assert service.metric("replaced_workers_total", cause="abandoned") == 1
    assert not worker.is_running()


def test_a_crash_fails_only_its_own_request(service, endless, png):
    with ThreadPoolExecutor() as clients:
        wait_for(service, admitted=0, idle=1)
        doomed = clients.submit(service.read, endless, format="pdf")
        wait_for(service, admitted=1, idle=0)
        queued = clients.submit(service.read, png)
        wait_for(service, admitted=2, idle=0)
        service.workers[0].kill()
        assert doomed.result().status_code == 422
        assert "broke off" in doomed.result().text
        assert NOTICE[0] in queued.result().text


def test_a_worker_that_died_while_idle_fails_nobody(service, png):
    (worker,) = service.workers
    worker.kill()
    until(
        lambda: not worker.is_running() or (worker.status(), worker.num_threads()) == ("zombie", 1)
    )
    assert service.read(png).is_success


def test_time_is_limited(tmp_path, endless):
    with serving.running(tmp_path, "--threads=1", "--timeout=1") as service:
        with service.begin_upload(1000) as stalled:
            assert "limit of 1 s" in service.read(endless, format="pdf").text
            assert stalled.recv(12) == b"HTTP/1.1 408"
        wait_for(service, admitted=0, idle=1)
        assert service.metric("worker_memory_bytes") > 0


def test_a_fault_of_our_own_is_a_500(tmp_path, png):
    broken = "from inkread.service import app; app.generate_latest = None"
    env = with_faults(tmp_path / "faults")
    with serving.running(tmp_path, "--threads=1", setup=broken, env=env) as service:
        for response in service.read(png + b"FATE:raise"), service.client.get("/metrics"):
            assert (response.status_code, "log" in response.json()["detail"]) == (500, True)
        assert "ZeroDivisionError" in service.log
        response = service.read(png + b"FATE:greedy")
        assert (response.status_code, response.json()) == (422, {"detail": "ran out of memory"})
        assert service.read(png).is_success


@pytest.fixture(scope="module")
def grain():
    """A page without text, whose preview fills a socket's buffers in a few pages."""
    return Image.fromarray(np.random.default_rng(0).integers(200, 256, (1200, 1200), np.uint8))


def test_a_client_that_stops_reading_holds_no_worker(tmp_path, grain, png):
    patient = (
        "from inkread.service import handler as h; "
        "h.STALL_TIMEOUT, h.STALL_TIMEOUT_WHEN_BUSY = 1e9, 1"
    )
    with serving.running(tmp_path, "--threads=1", setup=patient) as service:
        with service.begin_upload(
            len(body := serving.form(serving.book(grain, 16))), route="preview"
        ) as paused:
            paused.sendall(body)
            until(lambda: service.metric("pages_total") == 16)
            wait_for(service, admitted=1, idle=1)
            reply = http.client.HTTPResponse(paused)
            reply.begin()
            pages = [json.loads(line)["result"]["pages"][0] for line in reply.read().splitlines()]
            assert [each["number"] for each in pages] == list(range(1, 17))
        with service.begin_upload(
            len(body := serving.form(serving.book(grain, 5000))), route="preview"
        ) as stalled:
            stalled.sendall(body)
            wait_for(service, admitted=1, idle=0)
            assert service.read(png).is_success


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_what_rests_on_the_internals_of_uvicorn(tmp_path, endless):
    impatient = "from inkread.service import server; server.IDLE_TIMEOUT = 0.5"
    with serving.running(tmp_path, "--threads=1", setup=impatient) as service:
        for sent in b"", b"GET / HTTP/1.1\r\nHo":
            with socket.create_connection(("127.0.0.1", service.port), timeout=60) as silent:
                silent.sendall(sent)
                with suppress(ConnectionResetError):
                    assert silent.recv(1) == b""
        with service.stream(endless, format="text") as response:
            lines = response.iter_lines()
            assert len(list(islice(lines, 60))) == 60  # a request under way is not idle

            def has_ended():
                service.process.send_signal(signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    return service.process.wait(2) == 0

            until(has_ended)
        assert "Traceback" not in service.log


def test_clients_at_once_get_their_own_results(tmp_path, reader):
    files = [encoded(page([line])) for line in NOTICE] * 4
    with serving.running(tmp_path, "--threads=2") as service, ThreadPoolExecutor(20) as clients:
        texts = list(clients.map(lambda file: service.read(file, format="text").text, files))
    assert texts == [f"{reader.read(file).text}\n" for file in files]


@pytest.mark.skipif(sys.platform == "win32", reason="there, terminating kills")
def test_a_token_guards_and_shutdown_drains(tmp_path, notice, png):
    with serving.running(tmp_path, "--threads=1", token="secret") as service:
        with httpx.Client(base_url=service.url, trust_env=False) as stranger:
            assert stranger.post("/v1/read", files={"file": png}).status_code == 401
            assert stranger.get("/metrics").status_code == 401
            assert stranger.get("/healthz").is_success
        for wrong in b"Bearer secre", b"Bearer \xff", b"Basic secret":
            assert service.read(png, headers={"Authorization": wrong}).status_code == 401
        assert service.read(png, headers={"Host": "ocr.example"}).is_success

        (worker,) = service.workers
        with service.stream(serving.book(notice, 30)) as response:
            worker.terminate()  # as a service manager signals the whole group
            service.process.terminate()
            assert len(json.loads(response.read())["pages"]) == 30
        assert service.process.wait(60) == 0
        until(lambda: not worker.is_running() or worker.status() == "zombie")
        assert "secret" not in service.log
