"""Encodes images for PDF. A JPEG, and most PNGs, are not compressed again."""

import io
import struct
from typing import IO, NamedTuple

import cv2
import numpy as np
from PIL import Image

from inkread.core.arrays import Rgb
from inkread.core.selection import Selection
from inkread.inputs import images
from inkread.outputs.pdf import jpeg

_COLOURS = {1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK"}
_PROFILED = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_ORIENTING_CHUNKS = b"eXIf", b"exif", b"XML:com.adobe.xmp"  # by their type or keyword
PHOTO_FORMATS = ("HEIF", "AVIF", "WEBP")
PHOTO_PIXELS, LONGEST_JPEG = 4_000_000, 65_000  # without loss, a phone's photo would take 20 MB


class EncodedImage(NamedTuple):
    """`entries` are the rest of the image's dictionary. `orientation` is the EXIF code."""

    data: bytes
    entries: str
    channels: int
    orientation: int = 1
    profile: bytes | None = None

    @property
    def colours(self) -> str:
        return _COLOURS[self.channels]


def of_file(image: Image.Image, file: IO[bytes]) -> EncodedImage:
    """Encodes `image`, a frame of `file` that is not decoded yet."""
    picture = None
    if image.format in ("JPEG", "PNG"):
        file.seek(0)
        data = file.read()
        if image.format == "JPEG":
            picture = _jpeg(bare, image) if (bare := jpeg.bare(data)) else None
        elif (picture := _png(data)) and any(each in data for each in _ORIENTING_CHUNKS):
            picture = picture._replace(orientation=images.orientation(image))  # which decodes it
    if picture is None:
        pixels = images.as_pixels(image)
        large = image.width * image.height > PHOTO_PIXELS and max(image.size) < LONGEST_JPEG
        if image.mode == "1":
            return _fax(pixels)
        picture = _photo(pixels) if large and image.format in PHOTO_FORMATS else of_pixels(pixels)
    profile = image.info.get("icc_profile") or b""
    return picture._replace(
        profile=profile if profile[16:20] == _PROFILED[picture.channels] else None
    )


def of_pixels(pixels: Rgb) -> EncodedImage:
    red, green, blue = cv2.split(pixels)
    grey = np.array_equal(red, green) and np.array_equal(red, blue)
    picture = _png(
        cv2.imencode(".png", red if grey else cv2.merge([blue, green, red]))[1].tobytes()
    )
    assert picture
    return picture


def _photo(pixels: Rgb) -> EncodedImage:
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.save(file, "JPEG", quality=92)
    return _jpeg(file.getvalue(), image)


def _jpeg(data: bytes, image: Image.Image) -> EncodedImage:
    entries = _size(*image.size, 8) + "/Filter/DCTDecode"
    if image.mode == "CMYK":  # stored inverted, as Photoshop began doing
        entries += "/Decode[1 0 1 0 1 0 1 0]"
    return EncodedImage(data, entries, len(image.getbands()), images.orientation(image))


def _png(data: bytes) -> EncodedImage | None:
    """PDF can take the compressed rows of a plain grey or RGB image."""
    width, height, depth, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if colour not in (0, 2) or depth > 8 or interlaced:
        return None
    parts, start = [], 8
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"tRNS":
            return None
        if kind == b"IDAT":
            parts.append(data[start + 8 : start + 8 + length])
        start += length + 12
    channels = colour + 1
    rows = f"/Predictor 15/Colors {channels}/BitsPerComponent {depth}/Columns {width}"
    entries = f"{_size(width, height, depth)}/Filter/FlateDecode/DecodeParms<<{rows}>>"
    return EncodedImage(b"".join(parts), entries, channels)


def _fax(pixels: Rgb) -> EncodedImage:
    """Group 4, as the one strip of a TIFF."""
    (height, width, _), file = pixels.shape, io.BytesIO()
    inked = Image.fromarray(pixels[..., 0] < 128)
    inked.save(file, "TIFF", compression="group4", strip_size=pixels.size)
    _, saved = next(images.frames(file, Selection()))
    start, length = (saved.getexif()[tag] for tag in (images.STRIP_STARTS, images.STRIP_LENGTHS))
    coding = f"/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns {width}/Rows {height}>>"
    return EncodedImage(
        file.getvalue()[start : start + length], _size(width, height, 1) + coding, 1
    )


def _size(width: int, height: int, depth: int) -> str:
    return f"/Width {width}/Height {height}/BitsPerComponent {depth}"
