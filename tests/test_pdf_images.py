"""The images inside a PDF: their resolution, their damage, and what a page may cost."""

import io
import zlib

import drawing
import numpy as np
import pdfs
import pytest
from drawing import NOTICE
from pdfs import draw, saved, type_on
from pikepdf import Dictionary, Name
from PIL import Image

from inkread import InputError, inputs


def coded(image, codec):
    """The image's data, and the entries that go with it."""
    grey = image.convert("L")
    if codec == "fax":
        tiff = Image.open(
            io.BytesIO(
                file := drawing.encoded(
                    grey.point(lambda v: 255 * (v < 160), "1"), "TIFF", compression="group4"
                )
            )
        )
        (start,), (length,) = tiff.tag_v2[273], tiff.tag_v2[279]
        settings = Dictionary(K=-1, Columns=image.width, Rows=image.height)
        entries = {"Filter": Name.CCITTFaxDecode, "DecodeParms": settings, "BitsPerComponent": 1}
        return file[start : start + length], entries
    return {
        "jpeg": lambda: (drawing.encoded(grey, "JPEG"), {"Filter": Name.DCTDecode}),
        "progressive": lambda: (
            drawing.encoded(grey, "JPEG", progressive=True),
            {"Filter": Name.DCTDecode},
        ),
        "jpeg2000": lambda: (drawing.encoded(grey, "JPEG2000"), {"Filter": Name.JPXDecode}),
        "flate": lambda: (zlib.compress(grey.tobytes()), {"Filter": Name.FlateDecode}),
        "raw": lambda: (grey.tobytes(), {}),
    }[codec]()


def with_second_page(image, codec, change=lambda data: data, packed=False):
    """Two scans, of which the second has this codec and a stamp."""
    pdf, (data, entries) = pdfs.scan(image, image), coded(image, codec)
    data = change(data)
    if packed:
        data, entries = zlib.compress(data), {"Filter": [Name.FlateDecode, entries["Filter"]]}
    facts = {"Width": image.width, "Height": image.height, "BitsPerComponent": 8}
    facts |= {"Subtype": Name.Image, "ColorSpace": Name.DeviceGray}
    pdf.pages[1].Resources.XObject.Im0 = pdf.make_stream(data, **facts | entries)
    type_on(pdf, pdf.pages[1], ["Scanned"], 200, 4, 8)
    return saved(pdf, compress_streams=False)


CODECS = ["jpeg", "progressive", "jpeg2000", "fax", "flate", "raw"]


@pytest.mark.parametrize("codec", CODECS)
def test_a_whole_scan_is_read(reader, notice, codec):
    text = reader.read(with_second_page(notice, codec), pages="2").text
    assert text.splitlines() == [*NOTICE, "Scanned"]


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
def test_a_scan_that_is_cut_short_fails_with_its_page(reader, notice, codec, share):
    data = with_second_page(notice, codec, lambda data: data[: int(share * len(data))])
    with pytest.raises(InputError, match="page 2: the PDF is damaged: an image"):
        reader.read(data, pages="2")


@pytest.mark.parametrize("codec", ["jpeg", "jpeg2000", "fax", "flate"])
def test_a_scan_that_cannot_be_decoded(reader, notice, codec):
    data = with_second_page(notice, codec, lambda data: bytes(200) + data[200:])
    with pytest.raises(InputError, match="page 2: the PDF is damaged: an image"):
        reader.read(data, pages="2")


@pytest.mark.parametrize("packed", [False, True])
def test_a_jpeg_is_judged_by_its_rows_and_not_by_its_end_mark(reader, notice, packed):
    grey_corner = notice.copy()
    grey_corner.paste((128, 128, 128), (0, notice.height - 25, *notice.size))
    for image, change in (notice, lambda data: data[:-2]), (grey_corner, lambda data: data):
        assert (
            NOTICE[3]
            in reader.read(with_second_page(image, "jpeg", change, packed), pages="2").text
        )
    closed = with_second_page(notice, "jpeg", lambda data: data[:9000] + data[-2:], packed)
    with pytest.raises(InputError, match="cut short"):
        reader.read(closed, pages="2")


def test_a_scan_that_is_missing(reader, notice):
    pdf = pdfs.scan(notice)
    del pdf.pages[0].Resources.XObject.Im0
    with pytest.raises(InputError, match=r"page 1: .*missing"):
        reader.read(saved(pdf))


def test_a_damaged_logo_fails_no_file(reader):
    pdf = pdfs.typed()
    pdfs.paste(pdf, pdf.pages[0], Image.new("L", (60, 60)), 340, 10)
    pdf.pages[0].Resources.XObject.Im0.write(b"no JPEG", filter=Name.DCTDecode)
    assert reader.read(saved(pdf)).text.splitlines() == pdfs.TYPED


@pytest.mark.parametrize("kind", ["/Mask", "/SMask"])
@pytest.mark.parametrize("coarse", [(52, 28), (1, 1)])
def test_a_fine_mask_over_a_coarse_picture(reader, notice, kind, coarse):
    pdf, ink = pdfs.scan(notice), 255 - np.asarray(notice.convert("L"))
    picture = pdf.pages[0].Resources.XObject.Im0
    facts = {"Subtype": Name.Image, "Width": notice.width, "Height": notice.height}
    if kind == "/Mask":
        mask = pdf.make_stream(np.packbits(ink < 100, 1).tobytes(), ImageMask=True, **facts)
    else:
        mask = pdf.make_stream(
            ink.tobytes(), BitsPerComponent=8, ColorSpace=Name.DeviceGray, **facts
        )
    picture.write(bytes(coarse[0] * coarse[1]))
    (picture.Width, picture.Height), picture[kind] = coarse, mask
    assert reader.read(saved(pdf)).text.splitlines() == NOTICE


def test_a_small_fine_picture_on_a_coarse_scan(reader, notice):
    pdf = pdfs.scan(Image.new("L", (240, 340), 240), dpi=30)
    pdfs.paste(pdf, pdf.pages[0], notice, 100, 500, 250)
    assert reader.read(saved(pdf)).text.splitlines() == NOTICE


def test_a_typed_note_on_a_coarse_scan(reader):
    pdf = pdfs.scan(Image.new("L", (60, 85), 240), dpi=10)
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    look = pdf.make_stream(b"BT /F 8 Tf 2 6 Td (Approved on 3 May) Tj ET", BBox=[0, 0, 200, 20])
    look.Subtype, look.Resources = Name.Form, Dictionary(Font=Dictionary(F=font))
    note = Dictionary(Subtype=Name.FreeText, Rect=[50, 500, 250, 520], AP=Dictionary(N=look))
    pdf.pages[0].Annots = [pdf.make_indirect(note)]
    assert reader.read(saved(pdf)).text == "Approved on 3 May"


@pytest.mark.parametrize("size", [(20_000, 1), (1, 20_000), (20_000, 30)])
def test_a_stripe_does_not_set_the_resolution(size):
    pdf = pdfs.blank((595, 842))
    draw(pdf, pdf.pages[0], f"{595 / size[0]:f} 0 0 {842 / size[1]:f} 0 0 cm")
    pdfs.paste(pdf, pdf.pages[0], Image.new("L", size), 0, 0, 72)
    assert inputs.first_page(saved(pdf)).size <= 3 * 4_000_000


def fan(pdf, depth, commands=b"0 0 1 1 re f"):
    """A form that draws the next one twice, and so on."""
    facts = {"Subtype": Name.Form, "BBox": [0, 0, 99, 99]}
    form = pdf.make_stream(commands, **facts)
    for _ in range(depth):
        form = pdf.make_stream(
            b"/X Do/#58 Do", Resources=Dictionary(XObject=Dictionary(X=form)), **facts
        )
    return form


@pytest.mark.parametrize("where", ["page", "annotation", "pattern", "mask"])
def test_forms_that_multiply_are_refused(reader, where):
    pdf = pdfs.typed()
    page, form = pdf.pages[0], fan(pdf, 25)
    if where == "page":
        page.Resources.XObject.X = form
        draw(pdf, page, "/X Do")
    elif where == "annotation":
        page.Annots = [Dictionary(Subtype=Name.Stamp, Rect=[0, 0, 9, 9], AP=Dictionary(N=form))]
    elif where == "pattern":
        page.Resources.Pattern = Dictionary(P=form)
    else:
        page.Resources.ExtGState = Dictionary(G=Dictionary(SMask=Dictionary(S=Name.Alpha, G=form)))
    with pytest.raises(InputError, match="page 1: it draws too much: the limit is"):
        reader.read(saved(pdf))


@pytest.mark.parametrize(
    ("part", "times"),
    [
        (b"0 0 1 1 re f ", 1_100_000),
        (b"q ", 1_100_000),
        (b" ", 140 << 20),
        (b"/F0 1 Tf 0 5 Td (%s) Tj " % (b"a" * 9999), 11),
        (b"/F0 1 Tf 0 5 Td (%s) Tj " % (b"a" * 9999), 1000),
    ],
    ids=["paths", "states", "bytes", "text", "much text"],
)
def test_commands_that_unpack_past_the_limit_are_refused(reader, part, times):
    pdf = pdfs.typed()
    pdf.pages[0].Contents = pdf.make_stream(zlib.compress(part * times, 1), Filter=Name.FlateDecode)
    with pytest.raises(InputError, match=r"page 1: .*the limit is"):
        reader.read(saved(pdf, compress_streams=False))


def test_forms_within_the_limit_are_read(reader):
    pdf = pdfs.typed()
    pdf.pages[0].Resources.XObject.X = fan(pdf, 10)
    draw(pdf, pdf.pages[0], "/X Do /Removed Do" + " BT /F0 9 Tf ( ) Tj ET" * 8)
    assert reader.read(saved(pdf)).text.splitlines() == pdfs.TYPED


@pytest.mark.parametrize("key", ["/Width", "/Height", "/BitsPerComponent"])
def test_a_mask_of_negative_size_raises_only_our_error(reader, notice, key):
    pdf = pdfs.scan(notice)
    facts = {"Subtype": Name.Image, "Width": 8, "Height": 8, "BitsPerComponent": 8, key[1:]: -8}
    pdf.pages[0].Resources.XObject.Im0.SMask = pdf.make_stream(b"\xff" * 64, **facts)
    try:
        assert reader.read(saved(pdf)).text.splitlines() == NOTICE
    except InputError as error:
        assert "page 1" in str(error)
