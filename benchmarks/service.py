"""Puts `inkread serve` under load, on a free port of this machine.

throughput  pages a second, beside the library's on the same cores
crowd       many clients at once: answers, refusals, and how soon /healthz replies
soak        a long mix of requests, one in ten broken: statuses and memory

The clients share the cores with the service, so they are kept as light as they can be.
"""

import argparse
import io
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

import psutil
from PIL import Image

import inkread
from inkread.outputs.formats import Format
from inkread.system import process

BOUNDARY = "7d1f0c4e9b2a48e6"
WARM_UP = 3  # rounds, so that each thread has seen nearly every input shape
SOAK_WARM_UP = 500  # requests before memory is compared
SHARES = {"small": 80.5, "page": 6, "pdf": 3, "large": 0.5}  # of 100; the rest are broken


class Service(NamedTuple):
    port: int
    process: psutil.Process

    def ask(self, path: str, file: bytes | None = None) -> tuple[int, bytes]:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=600)) as connection:
            if file is None:
                connection.request("GET", path)
            else:
                head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename=""'
                body = f"{head}\r\n\r\n".encode() + file + f"\r\n--{BOUNDARY}--\r\n".encode()
                kind = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
                connection.request("POST", path, body, kind)
            response = connection.getresponse()
            assert response.status != 429 or response.getheader("Retry-After")
            return response.status, response.read()

    def read(self, file: bytes) -> bytes:
        status, body = self.ask("/v1/read", file)
        assert status == 200, body
        return body

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children()]


@contextmanager
def serving(*options: str) -> Iterator[Service]:
    command = [sys.executable, "-m", "inkread", "serve", "--port=0", *options]
    env = os.environ | {"INKREAD_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as server:

        def print_unusual() -> None:
            sys.stderr.writelines(line for line in server.stderr if " POST " not in line)

        try:
            first = server.stderr.readline()
            port = re.search(r"listening on .*:(\d+)", first) or sys.exit(first)
            threading.Thread(target=print_unusual, daemon=True).start()
            yield Service(int(port[1]), psutil.Process(server.pid))
        finally:
            server.terminate()
            server.wait()


@cache
def reader(threads: int) -> "inkread.Reader":
    return inkread.Reader(threads=threads)


def read_as_json(file: bytes, threads: int = 1) -> bytes:
    inkread.write(reader(threads).read(file), result := io.BytesIO(), "json")
    return result.getvalue()


def read_only(file: bytes, threads: int = 1) -> None:
    reader(threads).read(file)


def throughput(files: list[bytes], given: argparse.Namespace) -> None:
    """The methods take turns, so that a busy machine slows them alike."""
    cores, spawn = given.threads, multiprocessing.get_context("spawn")
    with (
        serving(f"--threads={cores}") as service,
        serving(f"--threads={cores}") as quiet_service,
        ProcessPoolExecutor(cores, spawn, process.prepare) as processes,
        ThreadPoolExecutor(2 * cores) as clients,
    ):
        ways: dict[str, Callable[[], Iterator[object]]] = {
            "service": lambda: clients.map(service.read, files),
            "service, one client": lambda: map(quiet_service.read, files),
            "library, processes": lambda: processes.map(read_only, files),
            "library, threads": lambda: clients.map(partial(read_only, threads=cores), files),
            "library, one by one": lambda: map(partial(read_only, threads=cores), files),
        }
        rates: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(WARM_UP + given.rounds):
            for name, way in ways.items():
                started = time.perf_counter()
                rates[name].append(len(list(way())) / (time.perf_counter() - started))
    rates = {name: each[WARM_UP:] for name, each in rates.items()}
    middle = {name: median(each) for name, each in rates.items()}
    for name, each in rates.items():
        print(f"{name:20} {middle[name]:6.2f} pages/s ({min(each):.2f} to {max(each):.2f})")
    best = max(rate for name, rate in middle.items() if name.startswith("library"))
    print(
        f"the service reaches {middle['service'] / best:.0%} of the library, which writes no JSON"
    )


def crowd(files: list[bytes], given: argparse.Namespace) -> None:
    wanted, outcomes, delays = list(map(read_as_json, files)), [], []
    together = threading.Barrier(given.clients)

    def client(service: Service, number: int) -> None:
        together.wait()
        for turn in range(given.rounds):
            index = (number + turn) % len(files)
            status, body = service.ask("/v1/read", files[index])
            if status == 429 and json.loads(body)["detail"]:
                outcomes.append("refused")
            else:
                outcomes.append("right" if (status, body) == (200, wanted[index]) else "WRONG")

    with (
        serving(f"--threads={given.threads}", f"--queue={given.queue}") as service,
        ThreadPoolExecutor(given.clients) as clients,
    ):
        running = [clients.submit(client, service, number) for number in range(given.clients)]
        while not all(each.done() for each in running):
            started = time.perf_counter()
            assert service.ask("/healthz")[0] == 200
            delays.append(1000 * (time.perf_counter() - started))
            time.sleep(0.02)
        for each in running:
            each.result()
    middle, high = (quantiles(delays, n=100, method="inclusive")[k] for k in (49, 98))
    print(dict(Counter(outcomes)))
    print(f"/healthz, {len(delays)} times: median {middle:.0f} ms, 99% {high:.0f} ms, ", end="")
    print(f"most {max(delays):.0f} ms")


def soak(files: list[bytes], given: argparse.Namespace) -> None:
    pages = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
    outcomes: Counter[tuple[str, int]] = Counter()
    memory = []

    def request(service: Service, number: int) -> tuple[str, int]:
        rng = random.Random(number)
        kind = "broken" if number % 10 == 9 else rng.choices([*SHARES], [*SHARES.values()])[0]
        format = rng.choice([*Format, *[Format.JSON] * 6])
        path = f"/v1/read?format={format}&accurate={kind == 'small' and rng.random() < 0.05}"
        return kind, service.ask(path, generated_file(kind, pages, rng))[0]

    with serving(f"--threads={given.threads}") as service, ThreadPoolExecutor(4) as clients:
        for done, outcome in enumerate(
            clients.map(partial(request, service), range(given.requests)), 1
        ):
            outcomes[outcome] += 1
            memory.append(resident_megabytes(service))
            if done % SOAK_WARM_UP == 0:
                last = memory[-SOAK_WARM_UP:]
                print(
                    f"{done:6}: {last[-1]:5.0f} MB, mean {mean(last):5.0f}, peak {max(last):5.0f}"
                )
        spent = sum(sum(each.cpu_times()[:4]) for each in service.processes)
        replaced = re.findall(
            r"workers_total\S+?\"(\w+)\S+ (\d+)", service.ask("/metrics")[1].decode()
        )
    for (kind, status), count in sorted(outcomes.items()):
        print(f"{kind:7} {status} {count:6}")
    print(f"{spent:.0f} s of processor time; workers replaced: {dict(replaced)}")
    # Memory drops whenever a worker trims its heap, so two single readings would say little.
    if later := memory[SOAK_WARM_UP:]:
        peak, half = max(later) / max(memory[:SOAK_WARM_UP]), len(later) // 2
        print(f"after the first {SOAK_WARM_UP}, peak memory changes by {peak - 1:+.1%}")
        drift = mean(later[half:]) / mean(later[:half])
        print(f"from the first half of the rest to the second, its mean by {drift - 1:+.1%}")


def resident_megabytes(service: Service) -> float:
    try:
        return sum(each.memory_info().rss for each in service.processes) / 1e6
    except psutil.NoSuchProcess:  # a worker is being replaced
        return resident_megabytes(service)


def generated_file(kind: str, pages: list[Image.Image], rng: random.Random) -> bytes:
    """Nearly every file has its own size, because each new shape costs the networks memory."""

    def part() -> Image.Image:
        page = rng.choice(pages)
        width, height = min(rng.randint(60, 640), page.width), rng.randint(24, 200)
        x, y = rng.randint(0, page.width - width), rng.randint(0, max(page.height - height, 0))
        return page.crop((x, y, x + width, y + height))

    def whole(megapixels: float) -> Image.Image:
        page = rng.choice(pages)
        scale = (megapixels * 1e6 / (page.width * page.height)) ** 0.5
        return page.resize([round(side * scale) for side in page.size], Image.Resampling.BILINEAR)

    file = io.BytesIO()
    if kind == "pdf":
        part().save(file, "PDF", save_all=True, append_images=[part(), part()], resolution=150)
    elif kind == "page":
        whole(rng.uniform(0.5, 3)).save(file, "JPEG")
    elif kind == "large":
        whole(rng.uniform(8, 24)).save(file, "JPEG")
    else:
        part().save(file, rng.choice(["JPEG", "JPEG", "PNG", "TIFF", "BMP", "WEBP", "PDF"]))
    content = file.getvalue()
    if kind != "broken":
        return content
    cut, noise = rng.randrange(len(content) // 2), rng.randbytes(200)
    return rng.choice([b"", noise, content[:cut], content[:12] + noise + content[212:]])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for run, defaults in (
        (throughput, {"pages": 32, "rounds": 4}),
        (crowd, {"pages": 16, "rounds": 2, "clients": 64, "queue": 48}),
        (soak, {"pages": 60, "requests": 5000}),
    ):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("folders", nargs="+", type=Path, help="of JPEG, PNG or WebP pages")
        for name, default in {"threads": 2, **defaults}.items():
            command.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    given = parser.parse_args()
    process.prepare()  # so that the library runs as it does in the service
    inside = (path for folder in given.folders for path in folder.rglob("*"))
    found = sorted(path for path in inside if path.suffix in (".jpg", ".png", ".webp"))
    chosen = random.Random(0).sample(found, min(given.pages, len(found)))
    given.run([path.read_bytes() for path in chosen], given)


if __name__ == "__main__":
    main()
