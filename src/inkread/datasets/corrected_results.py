"""Reads inkread's JSON results as labels, after a person has corrected them."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import cv2

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.errors import InputError
from inkread.core.json_fields import field
from inkread.core.results import Page
from inkread.core.selection import Selection
from inkread.datasets.image_stores import ImageFinder, ImageStore, is_file
from inkread.datasets.labels import LabelledPage
from inkread.datasets.rows import Rows, points_in, region
from inkread.inputs.decoded_page import DecodeOptions
from inkread.inputs.limits import MOST_PIXELS
from inkread.outputs.json_lines import VERSION, from_json
from inkread.stored.line_texts import corrected_texts
from inkread.system.files import read_text

SAME_SHAPE = 0.02


@dataclass(frozen=True)
class PageOfFile(ImageStore):
    number: int
    width: int
    height: int
    packed: bytes  # the page's JSON, compressed, as thousands are held; empty if it has no layout

    def place(self, row: int) -> str:
        return f"{super().place(row)}: page {self.number}"

    def pixels(self, row: int, image: str) -> Rgb:
        with closing(inputs.decode(image, DecodeOptions(Selection.of(self.number)))) as sheets:
            pixels = next(sheets).pixels
        height, width = pixels.shape[:2]
        if (width, height) == (self.width, self.height):
            return pixels
        if abs(width * self.height / (height * self.width) - 1) > SAME_SHAPE:
            raise InputError(
                f"{image}: has {width}x{height} pixels, but was read at {self.width}x{self.height}"
            )
        size = self.width, self.height
        return cast(Rgb, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))

    def result(self, row: int) -> Page | None:
        if not self.packed:
            return None
        document = b'{"version":%d,"source":null,"pages":[%s]}'
        try:
            return from_json(document % (VERSION, zlib.decompress(self.packed))).pages[0]
        except InputError as error:
            raise InputError(f"{self.place(row)}: {error}") from error


def read(file: Path) -> Rows:
    # `source` is relative to the folder where `read` ran, which is often above the results.
    images = ImageFinder([Path(), file.parent, *file.resolve().parents[1:4]])
    for row, text in _documents(read_text(file)):
        try:
            content = json.loads(text)
            for document in content if isinstance(content, list) else [content]:
                yield from _pages(document, file, row, images)
        except json.JSONDecodeError as error:
            yield InputError(f"{file}:{row + error.lineno - 1}: not JSON: {error.msg}")
        except (ValueError, RecursionError) as error:
            yield InputError(f"{file}:{row}: {error}")


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Each JSON document with its first line's number. An editor may have re-indented it."""
    row = 1
    for document in re.split(r"(?<![,\[])\n(?=\{)", text):
        if document.strip():
            yield row, document.rstrip()
        row += document.count("\n") + 1


def _pages(document: Any, file: Path, row: int, images: ImageFinder) -> Rows:
    if field(document, "version", int) != VERSION:
        raise ValueError(f"has format version {document['version']}; update inkread")
    if document.get("source") is None:
        raise ValueError('"source" must be the path of the file that was read')
    image = images.find(field(document, "source", str))
    if not is_file(image) and is_file(beside := file.parent / Path(image).name):
        image = str(beside)
    for place, page in enumerate(field(document, "pages", list), 1):
        number = field(page, "number", int, place)
        size = field(page, "width", int), field(page, "height", int)
        packed = zlib.compress(json.dumps(page).encode(), 1) if _has_layout(page) else b""
        store = PageOfFile(file, number, *size, packed)
        try:
            yield from _page(page, store, row, image)
        except ValueError as error:
            yield InputError(f"{store.place(row)}: {error}")


def _has_layout(page: Any) -> bool:
    """Whether its blocks hold all of its lines. They do not after lines were added or deleted."""
    blocks, lines = field(page, "blocks", list, []), field(page, "lines", list, [])
    held = sum(len(field(block, "lines", list, [])) for block in blocks)
    return bool(blocks) and held == len(lines)


def _page(page: Any, store: PageOfFile, row: int, image: str) -> Rows:
    if min(store.width, store.height) < 1 or store.width * store.height > MOST_PIXELS:
        raise ValueError(f"no page has {store.width}x{store.height} pixels")
    labels = []
    for line, found in zip(field(page, "lines", list), corrected_texts(page), strict=True):
        labels.append(region(points_in(line, "polygon"), "" if found.uncertain else found.text))
        if found.uncertain:
            yield InputError(
                f"{store.place(row)}: the line {found.text!r} differs from its block or cell; "
                'correct the line\'s own "text"'
            )
    yield LabelledPage(store, row, image, labels, labels)
