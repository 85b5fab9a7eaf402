"""Makes tagged PDFs: of Office files with LibreOffice, and of HTML with Chromium."""

import base64
import mimetypes
import random
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import journal
import lxml.etree  # type: ignore[import-untyped]
import lxml.html  # type: ignore[import-untyped]
from parts import DoubtfulError
from playwright.sync_api import Playwright

from inkread.core.characters import is_hanzi

OFFICE = {".doc", ".docx", ".odt", ".rtf"}
EXCERPT = 9000  # characters of a document that are set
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

    def as_written(self, file: Path, pdf: Path, dice: random.Random) -> None:
        style = f"<style>@page {{ size: letter; margin: {dice.randint(12, 22)}mm }}</style>"
        self._print(_excerpt(file, dice) + style, pdf)

    def as_article(self, front: str, blocks: list[str], pdf: Path, dice: random.Random) -> None:
        """Sets a run of the blocks, if possible around a table, in a random style."""
        start = _start(["<table" in block for block in blocks], 5, dice)
        start *= not (front and dice.random() < 0.15)
        body, room = "", EXCERPT
        for block in blocks[start:]:
            body, room = body + block, room - len(words := re.sub("<[^>]*>", "", block))
            if (room := room - sum(map(is_hanzi, words))) < 0:
                break
        title = re.search(r"<h\d[^>]*>([^<]*)", front + body)
        style = journal.style(dice, title[1] if title else "", _is_chinese(body))
        body = re.sub(r"<img\b(?![^>]*data:)[^>]*>", lambda _: self._picture(dice), body)
        html = f"<style>{style}</style><header>{front * (not start)}</header><main>{body}</main>"
        self._print(f"<!doctype html>{html}", pdf)

    def _picture(self, dice: random.Random) -> str:
        if not self._pictures:
            return ""
        file = dice.choice(self._pictures)
        content = base64.b64encode(file.read_bytes()).decode()
        return f"<img src='data:{mimetypes.guess_type(file)[0]};base64,{content}'>"

    def _print(self, html: str, pdf: Path) -> None:
        language = "zh" if _is_chinese(html) else "en"
        self._page.set_content(html)
        self._page.evaluate(PREPARE.read_text().rstrip(";\n"), language)
        self._page.pdf(path=pdf, tagged=True, print_background=True, prefer_css_page_size=True)


def parsed(file: Path) -> Any:
    root = lxml.html.document_fromstring(file.read_bytes(), lxml.html.HTMLParser(encoding="utf-8"))
    if root.find("body") is None:
        raise DoubtfulError("too little text")
    return root


def _excerpt(file: Path, dice: random.Random) -> str:
    """The document without images, and with only a run of its blocks."""
    root = parsed(file)
    lxml.etree.strip_elements(root, "img", with_tail=False)
    holder, length = root.body, cache(lambda element: len(element.xpath("string()")))
    while inner := [
        each for each in holder.iterchildren("*") if length(each) > 0.7 * length(holder)
    ]:
        holder = inner[0]
    blocks = list(holder.iterchildren("*"))
    has_table = [length(block) > 200 and block.find(".//tr[4]") is not None for block in blocks]
    start, room = _start(has_table, 12, dice), EXCERPT
    for index, block in enumerate(blocks):
        if index < start or room < 0:
            holder.remove(block)
        else:
            room -= length(block)
    return str(lxml.html.tostring(root, encoding="unicode"))


def _start(has_table: list[bool], lead: int, dice: random.Random) -> int:
    """The index of a block that is up to `lead` before a table, if there is one."""
    tables = [index for index, has in enumerate(has_table) if has]
    return max(dice.choice(tables or range(len(has_table) + 1)) - dice.randint(1, lead), 0)


def _is_chinese(html: str) -> bool:
    return len(re.findall("[\u4e00-\u9fff]", html)) > 100
