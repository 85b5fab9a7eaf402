"""Drives the web page in Chromium, and gives it stored results where reading is not the point."""

import base64
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import drawing
import numpy as np
import results
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from inkread.service import preview

CHROMIUM = shutil.which("chromium")
# The address bar's pop-ups cost each window a second. Naming them replaces Playwright's own list.
UNWANTED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,HttpsUpgrades,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch"
)
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-software-rasterizer",
    "--enable-features=NetworkServiceInProcess2",
    "--in-process-gpu",
    f"--disable-features={UNWANTED}",
]
PHONE = {"viewport": {"width": 340, "height": 640}, "is_mobile": True, "has_touch": True}

# A file whose name is in `stored` gets those lines as its preview. If pages are missing, the reply
# stays open, as while they are being read. `sent` lists the address of each request.
STORED_PREVIEWS = """
const send = fetch;
Object.assign(window, { stored: new Map(), sent: [] });
window.fetch = async (address, request) => {
  sent.push(decodeURIComponent(address));
  const lines = address.includes("preview") && stored.get(request.body.get("file").name);
  if (!lines) return send(address, request);
  return new Response(new ReadableStream({
    start(stream) {
      stream.enqueue(new TextEncoder().encode(lines.join("")));
      request.signal.onabort = () => stream.error(new TypeError("network error"));
      if (lines.length === JSON.parse(lines[0]).count) stream.close();
    },
  }));
};
"""
# On a slow machine, a notice could be gone before the test looks at it.
LASTING_NOTICES = """
const later = setTimeout;
window.setTimeout = (work, delay) => (delay >= 2500 ? 0 : later(work, delay));
"""
HAND_OVER = """([kind, files]) => {
  const data = new DataTransfer();
  for (const [name, text] of files) data.items.add(new File([Uint8Array.fromBase64(text)], name));
  dispatchEvent(kind === "drop" ? new DragEvent(kind, { dataTransfer: data })
                                : new ClipboardEvent(kind, { clipboardData: data }));
}"""
ON_SCREEN = """([x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(outlines.getScreenCTM());
  return [point.x, point.y];
}"""
INK = """(id) => {
  const canvas = document.getElementById(id), { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const dark = [...Array(width * height).keys()].filter((k) => data[4 * k + 3] - data[4 * k] > 127);
  const [xs, ys] = [dark.map((k) => k % width), dark.map((k) => k / width)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}"""
CLIPBOARD = """async (type) => {
  const [item] = await navigator.clipboard.read({ unsanitized: ["text/html"] });
  return (await item.getType(type)).text();
}"""


@cache
def picture_of(page):
    """Each character in its box."""
    image = Image.new("L", (page.width, page.height), "white")
    for char in (char for line in page.lines for char in line.chars):
        ImageDraw.Draw(image).text(char.polygon[0], char.text, 0, drawing.font(16))
    return image


@cache
def preview_of(page, count, picture=None):
    pixels = np.asarray((picture() if picture else picture_of(page)).convert("RGB"))
    return preview.line(None, page, pixels, count).decode()


@cache
def source_of(*pages):
    first, *rest = map(picture_of, pages)
    several = {"format": "TIFF", "compression": "packbits", "append_images": rest}
    return drawing.encoded(first, **several if rest else {"compress_level": 1})


def context_of(browser, **device):
    """Tabs in one context share their storage. A spinner that turns would keep a core busy."""
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(permissions=permissions, reduced_motion="reduce", **device)


class Tab:
    """Collects in `faults` each script that fails, and each request that the policy blocks."""

    def __init__(self, context, url):
        self.faults, self.page = [], context.new_page()
        self.page.add_init_script(STORED_PREVIEWS + LASTING_NOTICES)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda line: "Policy" in line.text and self.faults.append(line))
        self.press, self.type = self.page.keyboard.press, self.page.keyboard.insert_text
        self.page.goto(url)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def give(self, **contents):
        """Chooses files, by name."""
        files = [{"name": k, "mimeType": "image/png", "buffer": v} for k, v in contents.items()]
        self.page.set_input_files("#file", files)

    def hand_over(self, kind, **contents):
        """Drops or pastes files."""
        files = [(name, base64.b64encode(each).decode()) for name, each in contents.items()]
        self.page.evaluate(HAND_OVER, [kind, files])

    def store(self, name, pages, count=None, picture=None):
        lines = [preview_of(page, count or len(pages), picture) for page in pages]
        self.page.evaluate("([name, lines]) => { stored.set(name, lines) }", [name, lines])

    def open(self, pages, name="scan.png", **how):
        """Opens a file as if it had been read as these pages."""
        self.store(name, pages, **how)
        self.give(**{name: source_of(*pages)})
        expect(self["#name"]).to_have_text(name)
        expect(self[".file[aria-current=true] small"]).to_contain_text(str(len(pages)))
        self.wait_for_picture(pages[0].number)

    def wait_for_picture(self, number):
        self.page.wait_for_selector(f"#picture[data-page='{number}']")

    def at(self, x, y):
        """Where a point of the page is on the screen, once the picture has been drawn."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return self.page.evaluate(ON_SCREEN, [x, y])

    def drag(self, start, end):
        start, end = self.at(*start), self.at(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def answer(self, question, text):
        self.page.get_by_role("textbox", name=question).fill(text)
        self.press("Enter")

    def clipboard(self, type="text/plain"):
        return self.page.evaluate(CLIPBOARD, type)

    def copied(self):
        self.press("Control+c")
        return self.clipboard()

    def download(self, format, opener="#download"):
        """The name and the content."""
        self[opener].press("Enter")
        with self.page.expect_download() as coming:
            self[f"#formats [value={format}]"].press("Enter")
        return coming.value.suggested_filename, Path(coming.value.path()).read_bytes()

    @property
    def sent(self):
        return self.page.evaluate("sent")


def running_down(text):
    """A block of one word, turned clockwise by a quarter."""

    def turned(part, **more):
        return replace(part, polygon=tuple((700 - y, x) for x, y in part.polygon), **more)

    block = results.text(text)
    [line], [word] = block.lines, block.lines[0].words
    word = turned(word, chars=tuple(map(turned, word.chars)))
    return replace(block, lines=(turned(line, words=(word,)),))


def report():
    """Three pages. The doubtful words are `0ver`, `刮` and `l2` on the first, and `5ix` later."""
    return results.pages(
        [
            results.text("Annual report", kind="heading", y=140, level=1),
            results.text("Sales rose 0ver the year and the govern-", "ment agreed", doubtful="0"),
            results.text("全年刮润增长，", "成本保持不变。", y=290, doubtful="刮"),
            results.table([["Item", "Sum"], ["Tea", "l2"], ["Rice", ""]], 400, doubtful="l"),
        ],
        [],
        [results.text("Sales in 5ix towns. SALES abroad.", "利润增长。", doubtful="5")],
    )
