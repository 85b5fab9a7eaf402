import io
import shutil
import subprocess

import drawing
import numpy as np
import pdfs
import pikepdf
import pypdfium2
import pytest
from drawing import NOTICE, bounds, encoded
from pdfs import TYPED, saved
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageOps, PngImagePlugin

import inkread
from inkread import inputs

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdftotext") and shutil.which("qpdf")), reason="needs Poppler and qpdf"
)


@pytest.fixture
def searchable(reader, tmp_path):
    def make(source, name="out.pdf", password=None, discard_signature=False, **options):
        document, path = reader.read(source, password=password, **options), tmp_path / name
        inkread.write(
            document, path, source=source, password=password, discard_signature=discard_signature
        )
        check = ["qpdf", "--check", f"--password={password or ''}", path]
        subprocess.run(check, check=True, capture_output=True)
        return path, document

    return make


def assert_says(path, lines):
    for text in pdfs.poppler(path), pdfs.pdfium(path):
        assert text.split() == " ".join(lines).split()


def assert_on_the_ink(path, page):
    """Each character by pdfium, and each word by Poppler, is where it was read."""
    words = [word for line in page.lines for word in line.words]
    with pypdfium2.PdfDocument(path) as pdf:
        shown = pdf[0]
        text, scale = shown.get_textpage(), page.width / shown.get_width()
        convert = pypdfium2.PdfPosConv(shown, (0, 0, page.width, page.height, 0))
        places = [k for k, each in enumerate(text.get_text_range()) if not each.isspace()]
        for place, char in zip(
            places, (char for word in words for char in word.chars), strict=True
        ):
            left, bottom, right, top = text.get_charbox(place)
            middle = convert.to_bitmap((left + right) / 2, (top + bottom) / 2)
            assert middle == pytest.approx(np.mean(char.polygon, 0), abs=7)
        offset = shown.get_cropbox() != shown.get_mediabox()
    for word, (said, *box) in zip(
        words, [] if offset else pdfs.poppler_words(path), strict=not offset
    ):
        (left, top, right, bottom), (x, y) = np.array(box) * scale, np.mean(word.polygon, 0)
        assert (said, left < x < right, top < y < bottom) == (word.text, True, True)
        x0, y0, x1, y1 = bounds(word.polygon)
        assert (right - left) * (bottom - top) < 2.6 * (x1 - x0) * (y1 - y0)


@pytest.mark.parametrize("degrees", [0, 0.7, -3, 6, 90, 180, 270, 183, 94])
def test_text_lies_on_the_words(searchable, notice, degrees):
    image = notice.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    path, document = searchable(encoded(image))
    assert drawing.squeezed(document.text.splitlines()) == drawing.squeezed(NOTICE)
    assert_says(path, [document.text])
    assert_on_the_ink(path, document.pages[0])
    assert np.array_equal(inputs.first_page(path), image)


def test_vertical_chinese(searchable):
    characters = drawing.in_columns(drawing.POEM, 220, 60, pitch=60)
    path, document = searchable(drawing.placed((320, 340), characters))
    assert_says(path, drawing.POEM)
    assert_on_the_ink(path, document.pages[0])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_not_compressed_anew(searchable, notice, orientation):
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(notice, exif=exif))))
    exif[0x0112] = orientation
    data = encoded(stored, "JPEG", exif=exif, dpi=(200, 200))
    path, _ = searchable(data)
    assert data[data.index(b"\xff\xdb") :] in path.read_bytes()
    assert pdfs.rendered(path, 200 / 72)[0].shape[1] == pytest.approx(notice.width, abs=1)
    assert np.abs(inputs.first_page(path) - np.array(notice, int)).mean() < 2


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))


def without_text(source):
    height, width, _ = inputs.first_page(source).shape
    document, file = inkread.Document(None, (inkread.Page(width, height, 0, ()),)), io.BytesIO()
    inkread.write(document, file, "pdf", source=source)
    return file.getvalue()


def segment(kind, content):
    return bytes([0xFF, kind]) + (len(content) + 2).to_bytes(2) + content


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("L", {"restart_marker_blocks": 1}),
        ("RGB", {"progressive": True}),
        ("RGB", {"keep_rgb": True}),
        ("CMYK", {}),
    ],
)
def test_a_jpeg_loses_its_metadata_and_nothing_else(mode, options):
    exif, image = Image.Exif(), NOISE.convert(mode)
    exif.get_ifd(0x8825)[0x001C] = b"SECRET"
    profile = bytes(16) + {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}[mode] + bytes(108)
    told = {"exif": exif, "xmp": b"SECRET", "comment": "SECRET", "icc_profile": profile}
    data, plain = encoded(image, "JPEG", **told, **options), encoded(image, "JPEG", **options)
    thumbnail = encoded(NOISE, "JPEG", comment="SECRET")
    data = data.replace(plain[2:20], segment(0xE0, plain[6:18] + b"\2\1SECRET"), b"JFIF" in plain)
    data = data[:2] + segment(0xED, thumbnail) + b"\xff" + data[2:-2]
    data += segment(0xFE, b"SECRET") + b"\xff\xd9" + thumbnail
    written = without_text(data)
    assert b"SECRET" not in written
    with pikepdf.open(io.BytesIO(written)) as pdf:
        scan = pdf.pages[0].Resources.XObject.Scan
        assert (scan.read_raw_bytes(), scan.ColorSpace[1].read_bytes()) == (plain, profile)


def test_a_jpeg_in_a_coding_that_pdf_lacks():
    frame = segment(0xC3, bytes([8, 0, 16, 0, 16, 1, 1, 0x11, 0]))  # lossless, 16x16
    table, scan = segment(0xC4, b"\0\1" + bytes(16)), segment(0xDA, bytes([1, 1, 0, 1, 0, 0]))
    written = without_text(b"\xff\xd8" + frame + table + scan + bytes(32) + b"\xff\xd9")
    assert b"DCTDecode" not in written
    assert (inputs.first_page(written) == 128).all()


@pytest.mark.parametrize("place", ["eXIf", "Raw profile type exif", "XML:com.adobe.xmp"])
def test_a_png_is_turned_wherever_it_says_so(place):
    exif, texts = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112] = 6
    said = 'tiff:Orientation="6"' if "xmp" in place else f"\nexif\n0\n{exif.tobytes().hex()}"
    texts.add_itxt(place, said, zip=True)
    data = encoded(NOISE, **({"exif": exif} if place == "eXIf" else {"pnginfo": texts}))
    assert np.array_equal(inputs.first_page(without_text(data)), np.rot90(NOISE, -1))


def test_a_field_outside_any_form_brings_no_warning(cli, tmp_path):
    pdf = pdfs.blank((20, 20))
    widget = Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="astray", Rect=[0, 0, 9, 9])
    pdf.pages[0].Annots = [pdf.make_indirect(widget)]
    with pytest.warns(pikepdf.PageCopyWarning):
        pdf.save(tmp_path / "a.pdf")
    done = cli("read", "a.pdf", "-o", "b.pdf")
    assert (done.returncode, done.err) == (0, "")


def test_the_host_programs_mode_of_pikepdf_does_not_matter(reader):
    pdf = pdfs.typed()
    pdf.pages[0].Rotate = 90
    document = reader.read(data := saved(pdf), force=True)
    inkread.write(document, usual := io.BytesIO(), "pdf", source=data)
    pikepdf.set_object_conversion_mode("explicit")
    try:
        inkread.write(document, other := io.BytesIO(), "pdf", source=data)
    finally:
        pikepdf.set_object_conversion_mode("implicit")
    assert other.getvalue() == usual.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("1", "TIFF"), ("1", "PNG"), ("P", "PNG"), ("LA", "PNG"), ("RGB", "BMP"), ("CMYK", "JPEG")],
)
def test_other_images_look_the_same(searchable, mode, kind):
    image = drawing.page(NOTICE, 36, ink="navy").convert(mode, dither=Image.Dither.NONE)
    path, _ = searchable(data := encoded(image, kind))
    assert_says(path, NOTICE)
    difference = np.abs(inputs.first_page(path).astype(int) - inputs.first_page(data))
    assert difference.mean() <= (4 if mode == "CMYK" else 0)


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_turned_and_cropped_pages(searchable, notice, rotate):
    stored, pdf = notice.rotate(rotate, expand=True), pdfs.blank((10, 10))
    page = pdf.pages[0]
    pdfs.paste(pdf, page, stored, 300, -200)
    pdfs.draw(pdf, page, "q 3 0 0 3 9 9 cm")
    page.MediaBox, page.Rotate = [900, 500, 100, -300], rotate
    page.CropBox = [300, -200, 300 + stored.width / 2, -200 + stored.height / 2]
    path, document = searchable(data := saved(pdf))
    assert_says(path, NOTICE)
    assert_on_the_ink(path, document.pages[0])
    assert np.array_equal(pdfs.rendered(path), pdfs.rendered(data))


def test_a_page_that_inherits_its_attributes(searchable, notice):
    pdf = pdfs.scan(notice.rotate(90, expand=True))
    page, tree = pdf.pages[0].obj, pdf.Root.Pages
    tree.Rotate, tree.MediaBox, tree.Resources = 90, page.MediaBox, page.Resources
    del page.MediaBox, page.Resources
    path, document = searchable(data := saved(pdf))
    assert_on_the_ink(path, document.pages[0])
    assert np.array_equal(pdfs.rendered(path), pdfs.rendered(data))


def test_a_mixed_page_gains_only_what_it_lacks(searchable, notice):
    pdf = pdfs.blank((400, 400))
    pdfs.type_on(pdf, pdf.pages[0], TYPED, 36, 370)
    pdfs.paste(pdf, pdf.pages[0], notice, 10, 130)
    pdfs.draw(pdf, pdf.pages[0], "q q 2 0 0 2 50 50 cm")
    path, document = searchable(saved(pdf))
    assert_says(path, TYPED + NOTICE)
    assert not document.pages[0].text_replaced


def test_the_rest_of_a_pdf_is_kept(searchable, notice):
    pdf = pdfs.scan(notice, notice)
    pdf.pages[1].Resources.XObject.Im0.write(notice.convert("L").tobytes())
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("第二页", 1))
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Dest=[pdf.pages[1].obj, Name.Fit])
    pdf.pages[0].Annots = Array([link])
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:
        metadata.update({"dc:title": "报告", "pdfaid:part": "1", "pdfaid:conformance": "B"})
    data = saved(pdf, compress_streams=False)
    path, _ = searchable(data, pages="2")
    before, after = pikepdf.open(io.BytesIO(data)), pikepdf.open(path)
    for old, new in zip(before.pages, after.pages, strict=True):
        assert (
            old.Resources.XObject.Im0.read_raw_bytes() == new.Resources.XObject.Im0.read_raw_bytes()
        )
    assert after.Root.Metadata.read_raw_bytes() == before.Root.Metadata.read_raw_bytes()
    assert (after.docinfo.Title, after.pdf_version) == ("报告", before.pdf_version)
    assert after.open_outline().root[0].title == "第二页"
    assert after.pages[0].Annots[0].Dest[0] == after.pages[1].obj
    assert_says(path, NOTICE)


@pytest.mark.parametrize("user", ["", "secret"])
def test_encryption_is_kept(searchable, notice, user):
    rights = pikepdf.Permissions(extract=False)
    data = saved(pdfs.scan(notice), encryption=pikepdf.Encryption("owner", user, allow=rights))
    path, _ = searchable(data, password=user)
    pdf = pikepdf.open(path, password="owner")
    assert (pdf.is_encrypted, pdf.owner_password_matched, pdf.allow.extract) == (True, True, False)
    assert pdfs.pdfium(path, user).split() == " ".join(NOTICE).split()


def test_a_signature_is_given_up_only_on_request(searchable, notice, tmp_path):
    pdf = pdfs.scan(notice)
    field = pdf.make_indirect(Dictionary(T="approval", Subtype=Name.Widget, Rect=[0, 0, 0, 0]))
    pdf.Root.AcroForm = Dictionary(
        Fields=[pdf.make_indirect(Dictionary(FT=Name.Sig, Kids=[field]))], SigFlags=3
    )
    searchable(saved(pdf), "unsigned.pdf")
    field.V = Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents="signed")
    with pytest.raises(inkread.OutputError, match="signed"):
        searchable(saved(pdf))
    assert not (tmp_path / "out.pdf").exists()
    path, _ = searchable(saved(pdf), discard_signature=True)
    assert b"ByteRange" not in path.read_bytes()
    assert_says(path, NOTICE)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("degrees", [0, 4, 90])
def test_running_again_does_not_double_the_text(searchable, notice, force, degrees):
    path, first = searchable(
        notice.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    )
    for name in "second.pdf", "third.pdf":
        path, again = searchable(path, name, force=force)
        assert_says(path, [first.text])
        assert again.text == first.text
        assert {line.embedded for line in again.pages[0].lines} == {not force}


@pytest.mark.parametrize("wrap", [lambda pdf: pdf, pdfs.into_form])
@pytest.mark.parametrize("force", [False, True])
def test_text_that_was_set_aside_is_not_found_any_more(searchable, wrap, force):
    pdf = pdfs.typed(mapping=None if force else lambda code: chr(0xC0 + code % 60))
    pdfs.type_on(pdf, pdf.pages[0], ["A sound footer"], 40, 30)
    path, _ = searchable(data := saved(wrap(pdf)), force=force)
    for each in path, searchable(path, "again.pdf")[0]:
        assert_says(each, [*TYPED, "A sound footer"])
        assert np.array_equal(pdfs.rendered(each), pdfs.rendered(data))


def test_pages_are_written_as_they_are_read_from_one_file(reader, notice, tmp_path):
    for data in (
        saved(pdfs.scan(*[notice] * 10)),
        encoded(notice, "TIFF", save_all=True, append_images=[notice] * 9),
    ):
        file = io.BytesIO(data)
        inkread.write(reader.pages(file), tmp_path / "out.pdf", source=file)
        assert_says(tmp_path / "out.pdf", NOTICE * 10)
