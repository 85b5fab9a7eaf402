"""Makes tagged PDFs: of Office files with LibreOffice, and of HTML with Chromium."""

import base64
import mimetypes
import random
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import journal
from playwright.sync_api import Playwright

from inkread.core.characters import is_hanzi

OFFICE = {".doc", ".docx", ".odt", ".rtf"}
EXCERPT = 14_000  # characters of a document that are set
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
PREPARE = Path(__file__).with_name("prepare.js")


def from_office(file: Path, folder: Path) -> Path:
    tagged = 'pdf:writer_pdf_Export:{"UseTaggedPDF":{"type":"boolean","value":"true"}}'
    profile = f"-env:UserInstallation={(folder / 'profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", tagged, "--outdir", str(folder)]
    subprocess.run([*command, str(file)], check=True, capture_output=True, timeout=120)
    return folder / f"{file.stem}.pdf"


class Browser:
    """Runs no script of a document, and loads nothing. `pictures` stand in for its images."""

    def __init__(self, playwright: Playwright, pictures: Sequence[Path]) -> None:
        path, self._pictures = shutil.which("chromium"), pictures
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS.split())
        self._page = browser.new_page(java_script_enabled=False, offline=True)
        self._page.route("**/*", lambda route: route.abort())
        self._page.set_viewport_size({"width": 630, "height": 1000})

    def as_written(self, html: str, pdf: Path, dice: random.Random) -> None:
        style = f"<style>@page {{ size: letter; margin: {dice.randint(12, 22)}mm }}</style>"
        self._print(re.sub(r"(?i)<img\b[^>]*>", "", html) + style, pdf, EXCERPT, dice)

    def as_article(self, front: str, blocks: list[str], pdf: Path, dice: random.Random) -> None:
        """Sets a run of the blocks, if possible around a table, in a random style."""
        tables = [index for index, block in enumerate(blocks) if "<table" in block]
        start = max(dice.choice(tables or range(len(blocks))) - dice.randint(2, 8), 0)
        start *= not (front and dice.random() < 0.25)
        body, room = "", EXCERPT
        for block in blocks[start:]:
            body, room = body + block, room - len(words := re.sub("<[^>]*>", "", block))
            if (room := room - sum(map(is_hanzi, words))) < 0:
                break
        title = re.search(r"<h\d[^>]*>([^<]*)", front + body)
        style = journal.style(dice, title[1] if title else "", _is_chinese(body))
        body = re.sub(r"<img\b(?![^>]*data:)[^>]*>", lambda _: self._picture(dice), body)
        html = f"<style>{style}</style><header>{front * (not start)}</header><main>{body}</main>"
        self._print(f"<!doctype html>{html}", pdf, 0, dice)

    def _picture(self, dice: random.Random) -> str:
        if not self._pictures:
            return ""
        file = dice.choice(self._pictures)
        content = base64.b64encode(file.read_bytes()).decode()
        return f"<img src='data:{mimetypes.guess_type(file)[0]};base64,{content}'>"

    def _print(self, html: str, pdf: Path, limit: int, dice: random.Random) -> None:
        language = "zh" if _is_chinese(html) else "en"
        self._page.set_content(html)
        script = PREPARE.read_text().rstrip(";\n")
        self._page.evaluate(script, {"limit": limit, "start": dice.random(), "language": language})
        self._page.pdf(path=pdf, tagged=True, print_background=True, prefer_css_page_size=True)


def _is_chinese(html: str) -> bool:
    return len(re.findall("[\u4e00-\u9fff]", html)) > 100
