"""What the web page shows: each page's result with a picture, since browsers show few formats."""

import base64
import io
import math
from collections.abc import Iterator
from contextlib import closing

from PIL import Image

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.imaging import resize
from inkread.core.selection import Selection
from inkread.inputs.decoded_page import DecodeOptions
from inkread.outputs import json_lines
from inkread.outputs.result import Result

MOST_PIXELS, LONGEST_SIDE = 4_000_000, 16_000  # what a phone still shows


def lines(result: Result, selection: str | None) -> Iterator[bytes]:
    """A line of JSON for each page. `selection` is the one that the result was read with."""
    request = DecodeOptions(Selection.of(selection), result.password)
    # Decoded a second time: the reader's pixels lack the text that a PDF holds already.
    with closing(inputs.decode(result.original, request)) as sheets:
        for page, sheet in zip(result.pages, sheets, strict=True):
            alone = io.BytesIO()
            json_lines.write([Result(result.name, [page])], alone)
            picture = base64.b64encode(_jpeg(sheet.pixels))
            yield b'{"picture":"%s","result":%s}\n' % (picture, alone.getvalue().rstrip())


def _jpeg(pixels: Rgb) -> bytes:
    height, width = pixels.shape[:2]
    scale = min(1, math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))
    smaller = resize(pixels, math.ceil(width * scale), math.ceil(height * scale))
    Image.fromarray(smaller).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return jpeg.getvalue()
