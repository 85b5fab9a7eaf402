"""Times the web page in Chromium with a long PDF, and measures its memory.

The PDF is made here: A4 pages with 50 lines of text, over a picture of grainy paper at 300 dpi.
So the browser gets what a scan gives it, but the real service, which reads it, needs no OCR.
A time runs from the key to the frame after the one that shows its effect. The processor time is
that of all of Chromium's processes until they are idle, so it includes loading the next page.
"""

import argparse
import io
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
import pikepdf
import psutil
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import inkread

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
LINES, WORDS, PAUSE = 50, 11, 0.4  # of a page; of a line; seconds between two keys
PAPER = 2480, 3508  # pixels
TIMER = """
const frame = () => new Promise(requestAnimationFrame);
addEventListener("keydown", ({ timeStamp }) => {
  window.answered = (async () => {
    do await frame(); while (picture.dataset.page !== place.value);
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - timeStamp;
  })();
}, true);
"""


def paper(pdf: pikepdf.Pdf) -> pikepdf.Stream:
    grain = np.random.default_rng(0).normal(240, 3, PAPER[::-1]).clip(0, 255).astype(np.uint8)
    Image.fromarray(grain).save(jpeg := io.BytesIO(), "JPEG")
    names = pikepdf.Name
    kind = {"Subtype": names.Image, "ColorSpace": names.DeviceGray, "Filter": names.DCTDecode}
    size = {"Width": PAPER[0], "Height": PAPER[1], "BitsPerComponent": 8}
    return pdf.make_stream(jpeg.getvalue(), **kind, **size)


def book(pages: int) -> bytes:
    prose = (Path(inkread.__file__).parent / "synthesis/corpus/en.txt").read_text("utf-8")
    words, chance, pdf = re.findall("[a-z]+", prose), random.Random(0), pikepdf.new()
    names = pikepdf.Name
    font = pikepdf.Dictionary(Type=names.Font, Subtype=names.Type1, BaseFont=names.Helvetica)
    resources = pikepdf.Dictionary(Font={"/F": font}, XObject={"/Paper": paper(pdf)})
    for _ in range(pages):
        page = pdf.add_blank_page(page_size=(595, 842))
        page.Resources = resources
        page.contents_add(pdf.make_stream(b"q 595 0 0 842 0 0 cm /Paper Do Q"))
        lines = "".join(f"({' '.join(chance.choices(words, k=WORDS))})'" for _ in range(LINES))
        page.contents_add(pdf.make_stream(f"BT /F 11 Tf 14 TL 70 780 Td {lines} ET".encode()))
    pdf.save(file := io.BytesIO())
    return file.getvalue()


@contextmanager
def service(port: int) -> Iterator[str]:
    options = f"--port={port}", "--threads=1", "--timeout=3600"
    command = [sys.executable, "-m", "inkread", "serve", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[-1]
        finally:
            server.kill()


class Chromium:
    """Its processes, whose `peaks` of memory are in bytes."""

    def __init__(self) -> None:
        self.peaks = {"the tab (resident)": 0, "all of Chromium (proportional)": 0}

    def _processes(self) -> list[psutil.Process]:
        return [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]

    def seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._processes())

    def note_memory(self) -> None:
        with suppress(psutil.NoSuchProcess):
            processes = self._processes()
            tabs = [each for each in processes if "--type=renderer" in " ".join(each.cmdline())]
            tab = max(each.memory_info().rss for each in tabs)
            whole = sum(each.memory_full_info().pss for each in processes)
            for name, size in zip(self.peaks, (tab, whole), strict=True):
                self.peaks[name] = max(self.peaks[name], size)


def measure(page: Page, chromium: Chromium, name: str, keys: list[str]) -> None:
    time.sleep(1)
    times, before = [], chromium.seconds()
    for key in keys:
        page.keyboard.press(key)
        times.append(page.evaluate("answered"))
        time.sleep(PAUSE)
        chromium.note_memory()
    busy = 1000 * (chromium.seconds() - before) / len(keys)
    print(f"{name}: median {median(times):.0f} ms, most {max(times):.0f}; processor {busy:.0f}")


def run(page: Page, address: str, pages: int) -> None:
    chromium = Chromium()
    page.add_init_script(TIMER)
    page.goto(address)
    if page.wait_for_selector("[data-view]").get_attribute("data-view") == "welcome":
        file = {"name": "book.pdf", "mimeType": "application/pdf", "buffer": book(pages)}
        page.set_input_files("#file", file)
    while (state := page.text_content(".file small")) != f"{pages} pages":
        assert state and state.startswith(("Reading", "Waiting")), state
        chromium.note_memory()
        time.sleep(2)
    page.fill("#place", "1")
    page.press("#place", "Enter")
    page.focus("#text")
    measure(page, chromium, "turning a page", ["PageDown"] * 30)
    page.keyboard.press("Enter")
    measure(page, chromium, "typing", [*"a correction of some length"])
    page.keyboard.press("Escape")
    page.keyboard.press("Control+f")
    measure(page, chromium, "searching", [*"the other", *["Backspace"] * 9] * 2)
    page.keyboard.press("Escape")
    for _ in range(pages):
        page.keyboard.press("PageDown")
        page.evaluate("answered")
        chromium.note_memory()
    page.click("#download")
    with page.expect_download(timeout=0) as download:
        page.click("#formats [value=text]")
        while page.locator("#work .toast").count():
            chromium.note_memory()
            time.sleep(0.2)
    print(f"downloaded {download.value.path().stat().st_size:,} bytes of text")
    for name, size in chromium.peaks.items():
        print(f"peak memory of {name}: {size / 1e6:.0f} MB")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--profile", help="keeps the pages for another run on the same --port")
    given = parser.parse_args()
    with (
        service(given.port) as address,
        sync_playwright() as driver,
        tempfile.TemporaryDirectory() as folder,
    ):
        browser = driver.chromium.launch_persistent_context(
            given.profile or folder,
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", *FLAGS],
            locale="en",
            viewport={"width": 1440, "height": 900},
        )
        run(browser.pages[0], address, given.pages)
        browser.close()


if __name__ == "__main__":
    main()
