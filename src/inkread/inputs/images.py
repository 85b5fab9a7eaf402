"""Decodes image files, by their content, into pages as a viewer shows them."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from operator import add
from pkgutil import resolve_name
from typing import IO, Any, cast

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.core.selection import Selection
from inkread.core.signatures import kind_of
from inkread.inputs import limits, pillow_limit, pixels
from inkread.inputs.decoded_page import DecodedPage

# `Image.open` would need HEIC registered for the whole host program.
_DECODERS = {
    "JPEG": "PIL.JpegImagePlugin:JpegImageFile",
    "PNG": "PIL.PngImagePlugin:PngImageFile",
    "TIFF": "PIL.TiffImagePlugin:TiffImageFile",
    "WEBP": "PIL.WebPImagePlugin:WebPImageFile",
    "AVIF": "PIL.AvifImagePlugin:AvifImageFile",
    "HEIC": "pillow_heif:HeifImageFile",
    "BMP": "PIL.BmpImagePlugin:BmpImageFile",
    "GIF": "PIL.GifImagePlugin:GifImageFile",
    "JPEG2000": "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
    "PPM": "PIL.PpmImagePlugin:PpmImageFile",
}
_DECODED_IN_COLOUR = "WEBP", "AVIF", "HEIF", "JPEG2000"  # or 32-bit, in any mode
_AS_ARRAY = ("L", "LA", "RGB", "RGBA", "F")
STRIP_STARTS, STRIP_LENGTHS = ExifTags.Base.StripOffsets, ExifTags.Base.StripByteCounts
AT_ONCE = 1 << 20  # pixels copied at a time: Pillow's own export needs twice the image's memory
LEAST_DPI = 10  # a lower value is an aspect ratio or a placeholder
SQUARE, MOST_OBLONG = 1.02, 8  # ratios of the two resolutions


def decode(file: IO[bytes], pages: Selection) -> Iterator[DecodedPage]:
    image, places = _open(file, pages)
    *earlier, last = places.items()
    for number, place in earlier:
        yield as_shown(_frame(image, place), number)
    decoded = as_shown(_frame(image, last[1]), last[0])
    del image  # otherwise a large photo is held twice while it is read
    yield decoded


def frames(file: IO[bytes], pages: Selection) -> Iterator[tuple[int, Image.Image]]:
    """The chosen pages with their numbers, not yet decoded. Only a TIFF has several pages."""
    image, places = _open(file, pages)
    for number, place in places.items():
        yield number, _frame(image, place)


def as_shown(image: Image.Image, number: int = 1) -> DecodedPage:
    with _decoding():
        dpi = resolution(image)  # before decoding, which rotates a TIFF and drops its EXIF tag
    shown = as_pixels(image)
    return (
        DecodedPage(_with_square_pixels(shown, *dpi), number, max(dpi))
        if dpi
        else DecodedPage(shown, number)
    )


def as_pixels(image: Image.Image) -> Rgb:
    """Decodes the image, rotated as its EXIF says and without transparency."""
    limits.check_page(*image.size)
    with _decoding():
        image.load()
        if orientation(image) != 1:
            image = ImageOps.exif_transpose(image)
        return pixels.from_array(_as_array(image))


def orientation(image: Image.Image) -> int:
    """The EXIF code, from 1 to 8."""
    code = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(code) if code in range(1, 9) else 1


def resolution(image: Image.Image) -> tuple[float, float] | None:
    """Pixels per inch, across and down the page as it is shown."""
    dpi = _stored_resolution(image)
    return (dpi[1], dpi[0]) if dpi and orientation(image) > 4 else dpi


def _stored_resolution(image: Image.Image) -> tuple[float, float] | None:
    from_exif = image.format in ("JPEG", "MPO") and image.info.get("jfif_unit") not in (1, 2)
    if from_exif and ExifTags.Base.XResolution not in image.getexif():  # Pillow makes up 72
        return None
    x, y = (round(float(each), 1) for each in image.info.get("dpi", (0, 0)))
    if not (math.isfinite(x + y) and LEAST_DPI <= min(x, y) >= max(x, y) / MOST_OBLONG):
        return None
    return x, y


def _open(file: IO[bytes], pages: Selection) -> tuple[Image.Image, dict[int, int]]:
    """Returns the image, and the frame index of each chosen page. Checks the limits."""
    size, decoder = file.seek(0, os.SEEK_END), _decoder(kind_of(file))
    with _decoding(partial(_check_allocation, size)):
        image = decoder(file)
        places = _tiff_pages(image, size) if image.format == "TIFF" else [image.tell()]
        chosen = {number: places[number - 1] for number in pages.among(len(places))}
        total = 0
        for place in chosen.values():
            image.seek(place)
            total += _checked_pixels(image, size)
    limits.check_unpacking(total, size, limits.ALL_PAGES)
    return image, chosen


def _decoder(kind: str | None) -> Callable[[IO[bytes]], Image.Image]:
    if kind not in _DECODERS:
        raise InputError(
            "not an image or PDF in a known format, or its start is damaged", "unknown_format"
        )
    try:
        return cast(Callable[[IO[bytes]], Image.Image], resolve_name(_DECODERS[kind]))
    except ModuleNotFoundError as error:  # some remove it for the GPL encoder in its wheel
        if error.name != "pillow_heif":
            raise
        raise InputError(
            "reading HEIC needs pillow-heif: install it with pip, or save the picture as JPEG",
            "needs_heic",
        ) from error


def _frame(image: Image.Image, place: int) -> Image.Image:
    with _decoding():
        image.seek(place)
    return image


def _check_allocation(size: int, width: int, height: int) -> None:
    """Checks a decoder's allocation before the image's mode is known. `size` is the file's."""
    limits.check_pixels(width, height)
    limits.check_unpacking(width * height, size, limits.GREY_PAGE)


def _checked_pixels(image: Image.Image, size: int) -> int:
    """The current frame's pixel count once its pixels are square. Checks the limits."""
    limits.check_page(*image.size)
    dpi = _stored_resolution(image) or (1, 1)
    area = round(image.width * image.height * max(dpi) / min(dpi))
    grey = image.mode in ("1", "L", "P") and not image.has_transparency_data
    cheap = grey and image.format not in _DECODED_IN_COLOUR
    limits.check_unpacking(area, size, limits.GREY_PAGE if cheap else limits.COLOUR_PAGE)
    return area


def _with_square_pixels(page: Rgb, across: float, down: float) -> Rgb:
    finer = max(across, down)
    if finer < SQUARE * min(across, down):
        return page
    size = round(page.shape[1] * finer / across), round(page.shape[0] * finer / down)
    limits.check_page(*size)
    return cast(Rgb, cv2.resize(page, size, interpolation=cv2.INTER_LINEAR))


def _tiff_pages(image: Any, size: int) -> list[int]:
    """The indices of the frames that are not thumbnails or masks. `size` is the file's."""
    places = []
    for place in count():
        try:
            image.seek(place)
        except EOFError:
            break
        # Pillow treats a truncated directory as the last one.
        tags = image.tag_v2
        ends = map(add, tags.get(STRIP_STARTS, ()), tags.get(STRIP_LENGTHS, ()))
        if tags.next == tags.offset or max(ends, default=0) > size:
            raise InputError("the image is damaged or cut short (its end is missing)", "damaged")
        limits.check_pages(place + 1)
        if not tags.get(ExifTags.Base.NewSubfileType, 0) & 0b101:
            places.append(place)
    if not places:
        raise InputError(
            "the file shows only a preview; camera raw files are not read", "unknown_format"
        )
    return places


def _plain(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # converting would clip it to 8 bits
        return image
    if image.mode in _AS_ARRAY and "transparency" not in image.info:
        return image
    return image.convert(
        "RGBA" if image.has_transparency_data else "L" if image.mode == "1" else "RGB"
    )


def _as_array(image: Image.Image) -> Array:
    rows = max(AT_ONCE // image.width, 1)
    if image.height <= rows:
        return np.asarray(_plain(image))
    for top in range(0, image.height, rows):
        box = 0, top, image.width, min(top + rows, image.height)
        strip = np.asarray(_plain(image.crop(box)))
        if not top:
            whole = np.empty((image.height, *strip.shape[1:]), strip.dtype)
        whole[top : top + rows] = strip
    return whole


@contextmanager
def _decoding(check: pillow_limit.SizeCheck = limits.check_pixels) -> Iterator[None]:
    try:
        with pillow_limit.replaced_by(check):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the decoders raise many kinds for a damaged file
        detail = " ".join(str(error).split())
        raise InputError(f"the image is damaged or cut short ({detail})", "damaged") from error
