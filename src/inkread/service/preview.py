"""What the web page shows: each page's result with a picture, since browsers show few formats."""

import base64
import io
import json
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, product

from PIL import Image

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.imaging import resize
from inkread.core.results import Block, Cell, Page
from inkread.core.selection import Selection
from inkread.core.signatures import kind_of
from inkread.inputs import images
from inkread.inputs.decoded_page import DecodeOptions
from inkread.inputs.pdf.document import PdfFile
from inkread.outputs import doubts, json_lines
from inkread.outputs.result import Result

MOST_PIXELS = 2_100_000  # enough to fill a screen; decoding them is most of turning a page
LONGEST_SIDE = 16_000  # what a phone still shows as one picture
TILE = 1024  # pixels a side


def lines(result: Result, selection: str | None) -> Iterator[bytes]:
    """A line of JSON for each page. `selection` is the one that the result was read with."""
    request, count = DecodeOptions(Selection.of(selection), result.password), 0
    # Decoded a second time: the reader's pixels lack the text that a PDF holds already.
    with closing(inputs.decode(result.original, request)) as sheets:
        for page, sheet in zip(result.pages, sheets, strict=True):
            count = count or _count(result, request)
            yield line(result.name, page, sheet.pixels, count)


def line(name: str | None, page: Page, pixels: Rgb, count: int) -> bytes:
    """`count` is the number of pages that were asked for.

    A page that is larger than its `picture` also comes in `tiles`, at its full resolution.
    `doubts` has, for each block or for each cell of a table, the ranges of its text that Word and
    Excel files highlight.
    """
    height, width = pixels.shape[:2]
    scale = min(1, math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))
    corners = product(range(0, height, TILE), range(0, width, TILE)) if scale < 1 else ()
    parts = (part for b in page.blocks for part in (b.table.cells if b.table else [b]))
    shown = {
        "count": count,
        "picture": _jpeg(resize(pixels, math.ceil(width * scale), math.ceil(height * scale))),
        "tiles": [_tile(pixels[y : y + TILE, x : x + TILE], x, y) for y, x in corners],
        "doubts": [*map(_doubtful_ranges, parts)],
    }
    json_lines.write([Result(name, [page])], alone := io.BytesIO())
    return b'%s,"result":%s}\n' % (json.dumps(shown).encode()[:-1], alone.getvalue().rstrip())


def _count(result: Result, request: DecodeOptions) -> int:
    source = result.original
    assert isinstance(source, bytes)
    if kind_of(file := io.BytesIO(source)) != "PDF":
        return sum(1 for _ in images.frames(file, request.pages))
    with closing(PdfFile(file, request.password)) as document:
        return len(request.pages.among(document.count))


def _doubtful_ranges(part: Block | Cell) -> list[tuple[int, int]]:
    runs = doubts.runs(part)
    ends = accumulate(len(text) for text, _ in runs)
    return [
        (end - len(text), end) for (text, marked), end in zip(runs, ends, strict=True) if marked
    ]


def _tile(pixels: Rgb, x: int, y: int) -> dict[str, object]:
    return {"box": (x, y, pixels.shape[1], pixels.shape[0]), "picture": _jpeg(pixels)}


def _jpeg(pixels: Rgb) -> str:
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return base64.b64encode(jpeg.getvalue()).decode()
