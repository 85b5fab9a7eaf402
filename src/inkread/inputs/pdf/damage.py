"""Checks the images of a page, because pdfium draws damaged ones without an error."""

import io
from contextlib import closing

import numpy as np
import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name, Object, Stream
from PIL.JpegImagePlugin import JpegImageFile

from inkread.core import arrays
from inkread.core.errors import InputError
from inkread.inputs.pdf.contents import MOST_UNPACKED, decoding_at_most, listed

UNDECODABLE = "the PDF is damaged: an image cannot be decoded"
CUT_SHORT = "the PDF is damaged: an image is cut short"
_JPEG, _FAX = ("/DCTDecode", "/DCT"), ("/CCITTFaxDecode", "/CCF")
_JPEG_2000, _JBIG2 = "/JPXDecode", "/JBIG2Decode"
_END_OF_JPEG, _END_OF_FAX = b"\xff\xd9", "000000000001" * 2
_PADDING = (
    bytes(range(0x51, 0xFF, 7)) * 40
)  # valid codes in JPEG and in a fax, at least for a while
_CHANNELS = {"/DeviceRGB": 3, "/CalRGB": 3, "/Lab": 3, "/DeviceCMYK": 4}


def size_of(image: Stream) -> tuple[int, int]:
    return image.get_int(Name.Width, 0), image.get_int(Name.Height, 0)


def masks_of(image: Stream) -> list[Stream]:
    return [mask for key in (Name.Mask, Name.SMask) if isinstance(mask := image.get(key), Stream)]


def check(image: Stream) -> None:
    """Raises an InputError if the image cannot be decoded to its last row."""
    filters = listed(image.get(Name.Filter))
    codec = str(filters[-1]) if filters else ""
    try:
        if codec in (*_JPEG, *_FAX, _JPEG_2000, _JBIG2):
            _check_coded(image, codec)
        else:
            _check_samples(image)
    except (pikepdf.PikepdfError, pypdfium2.PdfiumError, OverflowError) as error:
        raise InputError(UNDECODABLE, "damaged") from error


def _check_samples(image: Stream) -> None:
    space = listed(image.get(Name.ColorSpace)) or [Name.DeviceGray]
    profile = space[-1] if isinstance(space[-1], Stream) and space[0] == Name.ICCBased else None
    channels = profile.get_int(Name.N, 1) if profile else _CHANNELS.get(str(space[0]), 1)
    bits = 1 if image.get(Name.ImageMask) else image.get_int(Name.BitsPerComponent, 1) * channels
    width, height = size_of(image)
    wanted = (width * bits + 7) // 8 * (height - 1)  # some programs leave the last row unfinished
    try:
        with decoding_at_most(min(max(wanted + height, 1), MOST_UNPACKED)):
            size = len(image.get_stream_buffer(pikepdf.StreamDecodeLevel.specialized))
    except OverflowError:
        return
    if size < wanted:
        raise InputError(CUT_SHORT, "damaged")


def _check_coded(image: Stream, codec: str) -> None:
    """Detects missing data: appending bytes changes the picture only if the data was short."""
    with pikepdf.new() as scratch:
        copy = scratch.copy_foreign(image)
        data = _unpacked(copy)
        if codec in _JPEG and _is_whole_jpeg(data):
            return
        picture = _decoded(scratch, copy, data)

        def changes_with(other: bytes) -> bool:
            padded = _decoded(scratch, copy, other + _PADDING + _END_OF_JPEG)
            return not np.array_equal(picture[:-1], padded[:-1])

        if codec in _JPEG:
            short = changes_with(data.rstrip(b"\0\r\n ").removesuffix(_END_OF_JPEG))
        elif codec in _FAX:
            # After a bad code, the decoder fills all rows before it reaches the end of the data.
            if len(data) > len(_PADDING) and not changes_with(data[: len(data) * 3 // 4]):
                raise InputError(UNDECODABLE, "damaged")
            ended = _END_OF_FAX in f"{int.from_bytes(data[-8:]):064b}"
            short = not ended and changes_with(data)
        else:
            short = codec == _JPEG_2000 and _END_OF_JPEG not in data[-4096:]
        if short:
            raise InputError(CUT_SHORT, "damaged")


def _is_whole_jpeg(data: bytes) -> bool:
    """A quick test that most JPEGs pass. The missing part of a JPEG decodes as mid grey."""
    try:
        picture = JpegImageFile(io.BytesIO(data))
        picture.draft("L", (1, 1))
        corner = np.asarray(picture)[-1, -1]
    except (OSError, SyntaxError, ValueError):
        return False
    return not np.isin(corner, (127, 128)).all()


def _unpacked(copy: Object) -> bytes:
    """Undoes all filters but the last, returns the data, and updates the stream's entries."""
    *packing, codec = listed(copy.get(Name.Filter))
    if not packing:
        return copy.read_raw_bytes()
    settings = listed(copy.get(Name.DecodeParms))
    copy[Name.Filter], copy[Name.DecodeParms] = Array(packing), Array(settings[: len(packing)])
    with decoding_at_most(MOST_UNPACKED):
        data = copy.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    copy[Name.Filter], copy[Name.DecodeParms] = Array([codec]), Array(settings[len(packing) :])
    return data


def _decoded(scratch: pikepdf.Pdf, copy: Object, data: bytes) -> arrays.Array:
    """The image with this data, as pdfium decodes it."""
    entries = {key[1:]: value for key, value in copy.items() if key != "/Length"}
    page = scratch.add_blank_page()
    page.obj[Name.Resources] = Dictionary(
        XObject=Dictionary(Image=scratch.make_stream(data, **entries))
    )
    page.obj[Name.Contents] = scratch.make_stream(b"/Image Do")
    scratch.save(file := io.BytesIO(), compress_streams=False)
    with closing(pypdfium2.PdfDocument(file)) as document:
        for picture in document[len(document) - 1].get_objects():
            return np.array(picture.get_bitmap().to_numpy())
    raise InputError(UNDECODABLE, "damaged")
