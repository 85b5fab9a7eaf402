import io
import os
import random
import struct
import sys
import weakref
import zlib

import numpy as np
import pillow_heif
import pytest
from drawing import NOTICE, encoded, page
from PIL import Image

from inkread import InkreadError, InputError, inputs
from inkread.inputs import images, limits
from inkread.inputs.decoded_page import DecodeOptions

GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)
RGB = np.dstack([GREY] * 3)
OPAQUE = np.full_like(GREY, 255)


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY[..., None],
        RGB[None],
        RGB.transpose(2, 0, 1),
        np.asfortranarray(RGB),
        np.dstack([GREY, OPAQUE]),
        np.dstack([RGB, OPAQUE]),
        np.dstack([RGB, OPAQUE]) / 255,
        RGB.astype(np.uint16) * 257,
        RGB.astype(">u2") * 16,
        RGB.astype(np.int64),
        RGB.astype(np.float32),
        (RGB / 255).astype(np.float16),
        RGB / 127.5 - 1,
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays_of_any_kind_give_the_same_pixels(array):
    before = array.copy()
    assert np.array_equal(inputs.first_page(array), RGB)
    assert np.array_equal(array, before)


def test_booleans_are_black_and_white():
    assert np.array_equal(inputs.first_page(GREY > 99), (RGB > 99) * 255)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros(9), "shape"),
        (np.zeros((9, 9, 9)), "shape"),
        (np.zeros((0, 9, 3)), "no pixels"),
        (np.full((9, 9), np.nan), "not finite"),
        (np.full((9, 9), "a"), "type"),
        (np.broadcast_to(np.uint8(0), (20000, 20000)), "limit"),
        (None, "cannot read a NoneType"),
        (io.StringIO("text"), "binary file"),
        (b"", "empty"),
        (b"plain words", "not an image"),
        (b"%PDF-1.7", "PDF is cut short"),
        ("missing.png", "missing.png: No such file"),
        ("a\0b", "file name"),
    ],
)
def test_bad_input_names_its_cause(reader, source, cause):
    with pytest.raises(InputError, match=cause):
        reader.read(source)


def test_a_huge_declared_size_is_refused():
    data = bytearray(encoded(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", 50_000, 50_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit"):
        inputs.first_page(data)


def test_every_kind_of_source_applies_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for kind in "PNG", "TIFF", "WEBP":
        data = encoded(Image.fromarray(np.rot90(RGB)), kind, exif=exif, lossless=True)
        path = tmp_path / "照片 1.jpg"
        path.write_bytes(data)
        for source in path, str(path), data, io.BytesIO(data), Image.open(io.BytesIO(data)):
            assert np.array_equal(inputs.first_page(source), RGB)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("1", "TIFF"), ("L", "BMP"), ("P", "GIF"), ("LA", "PNG"), ("CMYK", "JPEG"), ("RGB", "AVIF")],
)
def test_pixel_modes_and_formats(reader, mode, kind):
    image = page(NOTICE, 36).convert(mode, dither=Image.Dither.NONE)
    assert reader.read(encoded(image, kind)).text.splitlines() == NOTICE


def test_every_page_of_a_tiff_is_read(reader):
    first, *others = [page([line]) for line in NOTICE[:3]]
    data = encoded(first, "TIFF", save_all=True, append_images=others)
    assert [each.text for each in reader.pages(data)] == NOTICE[:3]
    assert reader.read(data).text == "\n\n".join(NOTICE[:3])


@pytest.mark.parametrize("single", [RGB, GREY, "crop.png", b"bytes", Image.fromarray(RGB)])
def test_recognize_refuses_a_crop_that_is_not_in_a_list(reader, single):
    with pytest.raises(InputError, match="list"):
        reader.recognize(single)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "AVIF"])
def test_damaged_files_raise_only_our_errors(kind):
    rng, whole, refused = random.Random(0), encoded(Image.fromarray(RGB), kind), 0
    for _ in range(100):
        data = bytearray(whole[: rng.choice([None, rng.randrange(1, len(whole))])])
        data[rng.randrange(min(len(data), 200))] = rng.randrange(256)
        try:
            assert all(each.pixels.shape[2] == 3 for each in inputs.decode(data, DecodeOptions()))
        except InkreadError:
            refused += 1
    assert refused > 20


def tiff_of(images, **options):
    return encoded(images[0], "TIFF", save_all=True, append_images=images[1:], **options)


def heic(image):
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, quality=90)
    return file.getvalue()


def test_heic_by_content_and_damaged(reader, notice):
    data = heic(notice)
    assert reader.read(data).text.splitlines() == NOTICE
    for length in 40, len(data) // 2:
        with pytest.raises(InputError, match="damaged or cut short"):
            reader.read(data[:length])
    with pytest.raises(Image.UnidentifiedImageError):  # the host's Pillow has gained no format
        Image.open(io.BytesIO(data))


def test_only_heic_needs_pillow_heif(monkeypatch):
    data = heic(Image.fromarray(RGB))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert np.array_equal(inputs.first_page(encoded(Image.fromarray(RGB))), RGB)
    with pytest.raises(InputError, match=r"^reading HEIC needs pillow-heif: install it"):
        inputs.first_page(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
def test_the_decoder_is_freed_before_its_page_is_read(monkeypatch, kind):
    image, decoders, as_shown = Image.fromarray(RGB), [], images.as_shown

    def watched(image, number):
        decoders.append(weakref.ref(image))
        return as_shown(image, number)

    monkeypatch.setattr(images, "as_shown", watched)
    pages = inputs.decode(heic(image) if kind == "HEIC" else encoded(image, kind), DecodeOptions())
    next(pages)
    assert [each() for each in decoders] == [None]


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG"])
@pytest.mark.parametrize("turned", [False, True])
def test_oblong_pixels_are_made_square(reader, kind, turned):
    whole, exif = page(NOTICE, 40), Image.Exif()
    fax, dpi = whole.resize((whole.width, whole.height // 2), Image.Resampling.BOX), (200, 100)
    if turned:
        fax, dpi, exif[0x0112] = fax.rotate(90, expand=True), dpi[::-1], 6
    (read,) = reader.read(encoded(fax, kind, dpi=dpi, exif=exif)).pages
    assert (read.width, read.height, read.dpi) == (*whole.size, 200)
    assert read.text.splitlines() == NOTICE


@pytest.mark.parametrize(
    ("pages", "numbers"),
    [
        ("2", [2]),
        (2, [2]),
        ("4, 1-2,2", [1, 2, 4]),
        ("3-", [3, 4]),
        ("3-9", [3, 4]),
        ([4, 1], [1, 4]),
    ],
)
def test_choosing_pages(reader, pages, numbers):
    data = tiff_of([Image.new("L", (10 * number, 10)) for number in range(1, 5)])
    found = [(each.number, each.width) for each in reader.pages(data, pages=pages)]
    assert found == [(number, 10 * number) for number in numbers]


@pytest.mark.parametrize(("pages", "cause"), [("1,2", "no page 2"), ("a", "1-3,7"), ([0], "1-3,7")])
def test_pages_that_cannot_be_chosen(reader, pages, cause):
    for source in RGB, encoded(Image.fromarray(RGB)):
        with pytest.raises(InputError, match=cause):
            reader.read(source, pages=pages)


def test_a_thumbnail_is_no_page(reader):
    small = Image.new("L", (8, 8))
    small.encoderinfo = {"tiffinfo": {254: 1}}
    data = tiff_of([Image.new("L", (80, 80)), small, Image.new("L", (90, 90))])
    assert [(each.number, each.width) for each in reader.pages(data)] == [(1, 80), (2, 90)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "group4"])
def test_a_cut_tiff_never_loses_pages_quietly(compression):
    data = tiff_of([Image.fromarray(GREY > 99)] * 3, compression=compression)
    for length in range(1, len(data)):
        try:
            found = [each.pixels for each in inputs.decode(data[:length], DecodeOptions())]
        except InputError:
            continue
        assert np.array_equal(found, [(RGB > 99) * 255] * 3), length


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP"])
def test_pillows_own_limit_neither_applies_nor_changes(monkeypatch, kind):
    data = encoded(Image.new("L", (200, 200), 7), kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 15_000)
    assert inputs.first_page(data).shape == (200, 200, 3)
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(data))
    monkeypatch.setattr(limits, "MOST_PIXELS", 39_999)
    with pytest.raises(InputError, match="200x200 pixels is over the limit"):
        inputs.first_page(data)


@pytest.mark.parametrize("dpi", [None, 72, 300])
def test_a_jpeg_has_only_the_resolution_that_it_states(dpi):
    exif = Image.Exif()
    exif.update({0x0112: 1} | ({0x011A: dpi, 0x011B: dpi, 0x0128: 2} if dpi else {}))
    (sheet,) = inputs.decode(encoded(Image.fromarray(RGB), "JPEG", exif=exif), DecodeOptions())
    assert sheet.dpi == dpi


def test_a_pipe_that_claims_to_be_seekable_as_on_windows():
    class Pipe(io.FileIO):
        def seekable(self):
            return True

        def seek(self, *_):
            return 0

        tell = seek

    ours, theirs = os.pipe()
    with os.fdopen(theirs, "wb") as writer:
        writer.write(encoded(Image.fromarray(RGB)))
    with io.BufferedReader(Pipe(ours)) as pipe:
        assert np.array_equal(inputs.first_page(pipe), RGB)


def test_limits_on_pages_and_bytes(monkeypatch):
    data = tiff_of([Image.fromarray(GREY)] * 3)
    monkeypatch.setattr(limits, "MOST_PAGES", 2)
    with pytest.raises(InputError, match="too many pages"):
        inputs.first_page(data)
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    stream = io.BytesIO(b"." + data)
    stream.read(1)
    for source in data, io.BytesIO(data), stream:
        with pytest.raises(InputError, match="file is too large"):
            inputs.first_page(source)
