"""Labelled pages rendered by Chromium, with its ligatures, kerning and hinting.

python recipes/browser_pages.py ASSETS OUTPUT [--pages N] [--seed N]
"""

import argparse
import html
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from inkread.core.characters import is_wide, usual_width
from inkread.core.geometry import Band
from inkread.models import model_folder
from inkread.synthesis import folder
from inkread.synthesis.font_files import Font
from inkread.synthesis.line_styles import CODE
from inkread.synthesis.pages import Drawing
from inkread.synthesis.random_values import chance, seed_all, weighted
from inkread.synthesis.resources import Resources
from inkread.synthesis.texts import LEADER, ROW_OF_DOTS, ROW_OF_UNDERSCORES
from inkread.synthesis.typesetting import MINUS

WIDTH, HEIGHT, PAGES_AT_ONCE = 1024, 1280, 12
EMS = {(11, 16): 25, (16, 24): 35, (24, 40): 40}  # px
LENGTHS = {(2, 6): 25, (6, 13): 35, (13, 24): 40}  # ems
TEXT_FACES = "sans", "serif", "mono", "kai", "fangsong", "round"
FONTCONFIG = """<fontconfig><cachedir>{folder}</cachedir><dir>{fonts}</dir><match target="font">
<edit name="rgba"><const>{subpixels}</const></edit>
<edit name="lcdfilter"><const>lcddefault</const></edit>
<edit name="hintstyle"><const>hint{hinting}</const></edit></match></fontconfig>"""


class Row(NamedTuple):
    top: int
    pitch: int
    text: str
    markup: str


class HtmlPages:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.used: dict[Font, str] = {}

    def page(self) -> tuple[list[Row], str]:
        """The rows, and the page's colours as CSS."""
        rows, top, em = [], 20, random.uniform(*weighted(EMS))
        chinese_font = self._font("cjk")
        while top + (pitch := round(em * random.uniform(1.35, 1.7))) < HEIGHT - 20:
            rows.append(self._row(top, pitch, em, chinese_font))
            top += pitch
        paper, ink = random.randint(235, 255), random.choice([0, 0, 30, 60, 110])
        paper, ink = (random.randint(10, 60), 230) if chance(0.15) else (paper, ink)
        return rows, f"background:rgb({paper},{paper},{paper});color:rgb({ink},{ink},{ink})"

    def _row(self, top: int, pitch: int, em: float, chinese_font: Font) -> Row:
        fonts, text = self._resources.fonts, self._text(random.uniform(*weighted(LENGTHS)))
        latin = self._font("latin", mono=chance(0.6 if CODE.search(text) else 0.08))
        faces = [latin, chinese_font]
        if any(map(is_wide, text)) and chance(0.5):
            faces.reverse()
        kept = (c for c in text if c in (" ", LEADER) or any(fonts.has(f, c) for f in faces))
        text = re.sub(" +", " ", "".join(kept)).strip(" ")
        leader = random.choice([".", ". "]) * random.randint(8, 16)
        shown = text.replace(LEADER, random.choice(["", " "]) + leader)
        label = " ".join(ROW_OF_DOTS.sub(" ... ", shown).split())
        if fonts.has(latin, "–") and chance(0.3):  # subset fonts lack the minus sign
            shown = MINUS.sub("–", shown)
        words = (self._styled(html.escape(word)) for word in shown.split(" "))
        justified = 0 if chance(0.6) else random.uniform(-0.05, 0.3)
        style = (
            f"top:{top}px;left:{random.uniform(30, 60):.2f}px;height:{pitch}px;"
            f"font:{em:.2f}px/{pitch}px {','.join(map(self._family, faces))};"
            f"word-spacing:{justified:.2f}em"
        )
        return Row(top, pitch, label, f'<p style="{style}">{" ".join(words)}</p>')

    def _text(self, ems: float) -> str:
        texts = self._resources.texts
        text = texts.sample("line", ems, plain=True)
        if chance(0.3):
            text = texts.passage(chance(0.3), int(ems) + 4)
        text = ROW_OF_UNDERSCORES.sub(" ", text)
        if LEADER in text:
            return text[-int(2 * ems) :]
        count = int(np.searchsorted(np.cumsum([usual_width(c) for c in text]), ems)) + 1
        start, _, _ = text[: count + 1].rpartition(" ")
        return start if len(text) > count and len(start) > count / 2 else text[:count]

    def _styled(self, word: str) -> str:
        style = weighted({"": 92, "font-weight:bold": 3, "font-style:italic": 3, "color:#27c": 2})
        return f'<span style="{style}">{word}</span>' if style else word

    def _font(self, script: str, mono: bool = False) -> Font:
        fonts = self._resources.fonts
        while True:
            font = (
                random.choice(fonts.of_kind("latin", "mono"))
                if mono
                else fonts.pick(script, scene=False)
            )
            if font.kind in TEXT_FACES and not font.caps_only:
                return font

    def _family(self, font: Font) -> str:
        return self.used.setdefault(font, f"f{len(self.used)}")


def drawings(resources: Resources) -> Iterator[Drawing]:
    """Pages share a screenshot, because Chromium is slow to start."""
    html_pages = HtmlPages(resources)
    pages = [html_pages.page() for _ in range(PAGES_AT_ONCE)]
    faces = "".join(
        f"@font-face{{font-family:{name};src:url({font.path.resolve().as_uri()})}}"
        for font, name in html_pages.used.items()
    )
    body = "".join(
        f'<div style="{colours}">{"".join(row.markup for row in rows)}</div>'
        for rows, colours in pages
    )
    shot = _screenshot(
        f"<!doctype html><meta charset=utf-8><style>{faces}*{{margin:0}}"
        f"div{{position:relative;height:{HEIGHT}px}}"
        f"p{{position:absolute;white-space:pre;overflow:hidden;padding:0 .4em}}</style>{body}",
        resources.fonts.plainest,
    )
    for number, (rows, _) in enumerate(pages):
        page = shot[number * HEIGHT : (number + 1) * HEIGHT]
        lines = [(band, row.text) for row in rows if (band := _band(page, row))]
        yield Drawing(page, lines, [])


def _screenshot(markup: str, fallback: Font) -> np.ndarray:
    with tempfile.TemporaryDirectory() as name:
        scratch, hinting = Path(name), random.choice(["none", "slight", "slight", "full"])
        (scratch / "fonts").mkdir()
        shutil.copy(fallback.path, scratch / "fonts")
        (scratch / "page.html").write_text(markup, "utf-8")
        subpixels = random.choice(["rgb", "none"])
        (scratch / "fonts.conf").write_text(
            FONTCONFIG.format(
                folder=scratch, fonts=scratch / "fonts", subpixels=subpixels, hinting=hinting
            )
        )
        command = [
            *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
            *("--hide-scrollbars", "--enable-lcd-text", f"--font-render-hinting={hinting}"),
            f"--user-data-dir={scratch / 'profile'}",
            f"--window-size={WIDTH},{HEIGHT * PAGES_AT_ONCE + 200}",
            f"--screenshot={scratch / 'shot.png'}",
            (scratch / "page.html").as_uri(),
        ]
        environment = os.environ | {"FONTCONFIG_FILE": str(scratch / "fonts.conf")}
        subprocess.run(command, env=environment, capture_output=True, check=True)
        return np.array(Image.open(scratch / "shot.png").convert("RGB"))


def _band(page: np.ndarray, row: Row) -> Band | None:
    """The box around a row's ink. None if it is too flat to be a line or leaves the page."""
    strip = page[row.top : row.top + row.pitch, :, 1]
    inked = np.abs(strip.astype(int) - page[0, 0, 1]) > 30
    x, y, width, height = cv2.boundingRect(inked.astype(np.uint8))
    if not row.text or height < row.pitch / 3 or x + width > WIDTH - 10:
        return None
    edges = [[(x, edge), (x + width, edge)] for edge in (row.top + y, row.top + y + height)]
    return Band(np.array(edges, float))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("assets", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pages", type=int, default=800)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder.check_replaceable(arguments.output)
    resources = Resources(model_folder.load(None, "recognizer").alphabet, assets=arguments.assets)
    seed_all(arguments.seed)
    pages = (page for _ in range(0, arguments.pages, PAGES_AT_ONCE) for page in drawings(resources))
    folder.write(arguments.output, map(folder.page_entry, pages), lambda: None)


if __name__ == "__main__":
    main()
