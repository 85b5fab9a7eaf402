"""Plans the pages of a split, renders and scans them, and writes them with their labels."""

import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from . import latex, office, screens
from .chromium import Chromium
from .content import Rendered, UnusableError, Writer
from .fonts import Fonts
from .packages import Packages
from .scanner import poor_scan
from .texts import Texts

ROUNDS = {"dev": 1, "test": 3}  # of ten slots in four languages
SLOTS = [  # the recipes of a slot take turns
    ["article chromium article"],
    ["article libreoffice article"],
    ["article latex article"],
    ["contents libreoffice contents", "contents latex contents", "article latex article"],
    ["slide chromium slide", "slide libreoffice slide"],
    ["spreadsheet libreoffice spreadsheet", "spreadsheet chromium spreadsheet"],
    ["code chromium editor", "code chromium terminal", "code chromium editor"],
    ["phone chromium chat", "phone chromium settings", "phone chromium feed"],
    ["phone chromium feed", "phone chromium chat", "phone chromium settings"],
    ["code chromium editor", "spreadsheet libreoffice spreadsheet", "slide libreoffice slide"],
]
EUROPEAN = "fr", "de", "es", "pt", "it"
ATTEMPTS = 8
META = {
    "credit": "Text and fonts from the packages listed; see docs/unseen.md",
    "unit": "line",
    "case_faithful": True,
    "keeps_spaces": True,
    "has_text": True,
}


@dataclass(frozen=True)
class Recipe:
    name: str
    language: str
    kind: str
    renderer: str
    layout: str


def recipes(split: str) -> Iterator[Recipe]:
    european, number = cycle(EUROPEAN), 0
    for turn in range(ROUNDS[split]):
        for slot in SLOTS:
            for place, language in enumerate(["en", "zh-cn", "zh-tw", next(european)]):
                kind, renderer, layout = slot[(turn + place) % len(slot)].split()
                number += 1
                yield Recipe(f"{number:03}-{kind}-{language}", language, kind, renderer, layout)
        next(european)  # or each slot would always get the same language


def build(folder: Path, split: str, renderers: list[str]) -> None:
    packages = Packages(folder / "packages")
    fonts, texts = Fonts(packages, folder / "fonts"), Texts(packages, split)
    fonts.latin("figtree")  # Chromium does not start without a font
    os.environ["FONTCONFIG_FILE"] = str(fonts.config)
    rows: dict[str, list[str]] = {"clean": [], "scanned": []}
    with tempfile.TemporaryDirectory() as scratch, closing(Chromium(Path(scratch))) as chromium:
        for recipe in (each for each in recipes(split) if each.renderer in renderers):
            writer, page = _draw(recipe, fonts, texts, chromium)
            boxes = np.array([box for _, box in page.lines])
            polygons = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
            rng = np.random.default_rng(list(f"{split} {recipe.name}".encode()))
            scan, moved = poor_scan(page.pixels, polygons, rng, chinese=len(writer.faces) > 1)
            for condition, suffix, file, corners in [
                ("clean", "png", cv2.imencode(".png", page.pixels)[1].tobytes(), polygons),
                ("scanned", "jpg", scan, moved),
            ]:
                image = folder / "pages" / condition / split / f"{recipe.name}.{suffix}"
                image.parent.mkdir(parents=True, exist_ok=True)
                image.write_bytes(file)
                rows[condition].append(_row(image.name, recipe, writer, page, corners))
    for condition, lines in rows.items():
        root = folder / "pages" / condition
        (root / split / "labels.jsonl").write_text("".join(lines), "utf-8")
        meta = {"name": f"unseen-{condition}", **META, "source": ", ".join(packages.versions())}
        (root / "meta.json").write_text(json.dumps(meta, indent=1))
    print(f"{split}: {len(rows['clean'])} pages; {dict(texts.counts)}")


def _draw(
    recipe: Recipe, fonts: Fonts, texts: Texts, chromium: Chromium
) -> tuple[Writer, Rendered]:
    web = recipe.renderer == "chromium"
    roles = {"code": ["mono"], "phone": ["sans"]}.get(recipe.kind, ["sans", "sans", "serif"])
    if recipe.kind in ("article", "contents"):
        roles = ["sans", "serif"] if web else ["sans", "serif", "serif", "serif"]
    for attempt in range(ATTEMPTS):
        rng = random.Random(f"{texts.split} {recipe.name} {attempt}")
        faces = fonts.choose(rng, texts.split, recipe.language, rng.choice(roles), web=web)
        writer = Writer(rng, texts, recipe.language, faces)
        try:
            if web:
                screen = getattr(screens, recipe.layout)(writer)
                page = chromium.render(screen, faces, recipe.language)
            else:
                module = latex if recipe.renderer == "latex" else office
                page = getattr(module, recipe.layout)(writer, chromium.folder)
            _check(writer, page)
        except UnusableError as error:
            print(f"{recipe.name}: drawing it anew: {error}", file=sys.stderr)
        else:
            return writer, page
    raise RuntimeError(f"{recipe.name} could not be drawn")


def _check(writer: Writer, page: Rendered) -> None:
    for text, box in page.lines:
        left, top, right, bottom = (max(0, round(edge)) for edge in box)
        patch = page.pixels[top:bottom, left:right]
        if not writer.can_draw(text):
            raise UnusableError(f"the fonts lack a character of {text!r}")
        if bottom > len(page.pixels) or not patch.size or np.ptp(patch.mean(axis=2)) < 40:
            raise UnusableError(f"{text!r} is not visible")


def _row(image: str, recipe: Recipe, writer: Writer, page: Rendered, corners: np.ndarray) -> str:
    regions = [
        {"points": points, "text": text, "ignore": False}
        for (text, _), points in zip(page.lines, corners.round(1).tolist(), strict=True)
    ]
    row = {
        "image": image,
        "kind": recipe.kind,
        "language": recipe.language,
        "renderer": recipe.renderer,
        "fonts": [face.name for face in writer.faces],
        "regions": regions,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"
