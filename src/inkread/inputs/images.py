"""Decodes image files, by their content, into pages as a viewer shows them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from inkread.arrays import Rgb
from inkread.errors import InputError
from inkread.inputs import pixels

# Pillow knows more, some through outside programs that untrusted files should not reach.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "JPEG2000", "PPM")
_AS_ARRAY = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")


def pages(file: IO[bytes]) -> Iterator[Rgb]:
    """Every page of a TIFF; of other files the first frame, since the rest are not pages."""
    head = file.read(16)
    file.seek(0)
    with _decoding():
        try:
            image = Image.open(file, formats=FORMATS)
        except UnidentifiedImageError as error:
            raise InputError(_why_unknown(head)) from error
    for index in count() if image.format == "TIFF" else [0]:
        with _decoding():
            try:
                image.seek(index)
            except EOFError:
                return
        yield as_shown(image)


def as_shown(image: Image.Image) -> Rgb:
    pixels.check_size(*image.size)
    with _decoding():
        image.load()
        if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            image = ImageOps.exif_transpose(image)
        if image.mode not in _AS_ARRAY or "transparency" in image.info:
            image = _plain(image)
        return pixels.from_array(np.asarray(image))


def _plain(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # converting would clip it to 8 bits
        return image
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(pixels.TOO_LARGE) from error
    except MemoryError as error:
        raise InputError("too large for the memory that is free") from error
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise InputError(f"the image is damaged or cut short ({error})") from error


def _why_unknown(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head.startswith(b"%PDF"):
        return "PDF files are not supported; convert the pages to images"
    if head[4:10] == b"ftyphe":
        return "HEIC files are not supported; convert it to JPEG"
    return "not an image in a known format, or its start is damaged"
