"""Writes samples as a labelled folder, atomically."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import OutputError
from inkread.core.geometry import as_polygon
from inkread.synthesis import contact_sheet
from inkread.synthesis.pages import Drawing
from inkread.synthesis.resources import Resources
from inkread.system.files import contents, replacing_folder, writing

IMAGES, LABELS, SHEET = "images", "labels.jsonl", "sheet.png"
IMAGE_NAME = re.compile(r"\d{6,}\.png")


class FolderItem(NamedTuple):
    rgb: Array
    label: dict[str, object]
    preview: Callable[[], Array]


def crop_entry(resources: Resources, rgb: Rgb, text: str) -> FolderItem:
    return FolderItem(rgb, {"text": text}, partial(contact_sheet.captioned, resources, rgb, text))


def page_entry(drawing: Drawing) -> FolderItem:
    height, width = drawing.rgb.shape[:2]
    regions = [
        {"points": as_polygon(band.outline, width, height), "text": text, "ignore": False}
        for band, text in drawing.lines
    ]
    regions += [
        {"points": as_polygon(outline, width, height), "text": "", "ignore": True}
        for outline in drawing.ignored
    ]
    return FolderItem(drawing.rgb, {"regions": regions}, partial(contact_sheet.outlined, drawing))


def check_replaceable(output: Path) -> None:
    """Refuses a folder that holds anything but an earlier set, since that would be lost."""
    with writing(output):
        if not output.exists():
            return
        if output.samefile(Path.cwd()):
            raise OutputError(f"{output}: is the current folder; choose a new folder")
        names = {each.name for each in contents(output)}
        if names and (names != {IMAGES, LABELS, SHEET} or not _only_samples(output / IMAGES)):
            raise OutputError(f"{output}: holds other things than samples; choose a new folder")


def write(output: Path, entries: Iterable[FolderItem], advance: Callable[[], None]) -> None:
    with replacing_folder(output) as new:
        _fill(new, entries, advance)
        check_replaceable(output)  # files may have been added during a long run


def _only_samples(images: Path) -> bool:
    return all(IMAGE_NAME.fullmatch(each.name) and each.is_file() for each in contents(images))


def _fill(folder: Path, entries: Iterable[FolderItem], advance: Callable[[], None]) -> None:
    (folder / IMAGES).mkdir(parents=True)
    previews: list[Array] = []
    with (folder / LABELS).open("w", encoding="utf-8", newline="\n") as labels:
        for number, entry in enumerate(entries):
            name = f"{IMAGES}/{number:06}.png"
            _save(entry.rgb, folder / name)
            labels.write(json.dumps({"image": name} | entry.label, ensure_ascii=False) + "\n")
            if number < (contact_sheet.CROPS if "text" in entry.label else contact_sheet.PAGES):
                previews.append(entry.preview())
            advance()
    _save(contact_sheet.sheet(previews), folder / SHEET)


def _save(rgb: Array, file: Path) -> None:
    Image.fromarray(rgb).save(file, compress_level=1)
