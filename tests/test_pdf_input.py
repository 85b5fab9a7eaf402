import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import drawing
import pdfs
import pikepdf
import pytest
from drawing import NOTICE, bounds
from pdfs import TYPED, saved
from pikepdf import Dictionary, Name
from PIL import Image

import inkread
from inkread import InkreadError, InputError, inputs

GARBAGE = {
    "private use": lambda code: chr(0xE000 + code),
    "shifted letters": lambda code: chr(33 + (code - 4) % 94),
    "accents": lambda code: chr(0xC0 + code % 60),
    "hanzi": lambda code: chr(0x4E00 + 37 * code),
    "many scripts": lambda code: chr(0x400 + 43 * code),
    "one letter": lambda code: "x",
}


def lines(document):
    return [(line.text, line.embedded) for page in document.pages for line in page.lines]


@pytest.mark.parametrize("dpi", [72, 200, 600])
@pytest.mark.parametrize("wrap", [lambda pdf: pdf, pdfs.into_form])
def test_a_scan_is_read_at_its_own_resolution(reader, notice, dpi, wrap):
    (page,) = reader.read(saved(wrap(pdfs.scan(notice, dpi=dpi)))).pages
    assert (page.width, page.height, page.dpi) == (*notice.size, dpi)
    assert page.blocks == reader.read(notice).pages[0].blocks


@pytest.mark.parametrize("rotate", [0, 90, 180, 270, -90])
def test_rotation_and_boxes(reader, notice, rotate):
    stored, pdf = notice.rotate(rotate, expand=True), pdfs.blank((10, 10))
    page = pdf.pages[0]
    pdfs.paste(pdf, page, stored, 300, -200)
    pdfs.type_on(pdf, page, ["Cropped away"], 110, -280)
    page.MediaBox, page.Rotate = [100, -300, 900, 500], rotate
    page.CropBox = [300, -200, 300 + stored.width / 2, -200 + stored.height / 2]
    (read,) = reader.read(saved(pdf)).pages
    assert (read.width, read.height, read.angle) == (*notice.size, 0)
    assert read.text.splitlines() == NOTICE


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_own_text_is_kept_where_it_stands(reader, rotate):
    pdf = pdfs.typed()
    pdf.pages[0].Rotate = rotate
    document = reader.read(data := saved(pdf))
    (page,) = document.pages
    assert (lines(document), page.angle) == ([(text, True) for text in TYPED], rotate)
    corners = [point for line in page.lines for word in line.words for point in word.polygon]
    ink = drawing.ink_box(Image.fromarray(inputs.first_page(data)))
    assert bounds(corners) == pytest.approx(ink, abs=7)


def test_a_line_that_is_drawn_font_by_font(reader):
    pdf = pdfs.blank((400, 200))
    for text, x in ("he", 48.55), ("end", 67.9), ("T", 40):
        pdfs.type_on(pdf, pdf.pages[0], [text], x, 150)
    assert lines(reader.read(saved(pdf))) == [("The end", True)]


def test_only_the_rest_of_a_page_is_read(reader, notice):
    pdf = pdfs.blank((400, 400))
    pdfs.type_on(pdf, pdf.pages[0], TYPED[:1], 30, 370)
    pdfs.paste(pdf, pdf.pages[0], notice, 10, 190)
    pdfs.type_on(pdf, pdf.pages[0], TYPED[1:], 30, 160)
    wanted = [
        (TYPED[0], True),
        *((text, False) for text in NOTICE),
        *((t, True) for t in TYPED[1:]),
    ]
    assert lines(reader.read(saved(pdf))) == wanted
    assert lines(reader.read(saved(pdf), force=True)) == [(text, False) for text, _ in wanted]


def test_what_is_drawn_around_own_text_is_no_text_but_may_be_a_bullet(reader):
    pdf = pdfs.blank((400, 500))
    pdfs.type_on(pdf, pdf.pages[0], TYPED, 60, 450)
    dots = " ".join(f"42 {452.5 - 25.2 * k} 4 4 re" for k in range(3))
    pdfs.draw(pdf, pdf.pages[0], f"{dots} f 16 w 100 100 200 200 re 100 200 m 300 200 l S")
    assert reader.read(saved(pdf)).text.splitlines() == [f"• {text}" for text in TYPED]


def test_what_was_filled_in_is_read(reader):
    pdf = pdfs.typed()
    field = pdf.make_indirect(Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="a", V="Entry 4711"))
    field.Rect, field.DA = [40, 30, 250, 55], "/F0 14 Tf 0 g"
    pdf.pages[0].Annots = [field]
    pdf.Root.AcroForm = Dictionary(Fields=[field], DR=pdf.pages[0].Resources, NeedAppearances=True)
    assert reader.read(saved(pdf)).text.splitlines() == [*TYPED, "Entry 4711"]


def test_a_watermark_does_not_hide_the_scan(reader, notice):
    pdf = pdfs.scan(notice)
    pdfs.draw(pdf, pdf.pages[0], "0.7 g")
    pdfs.type_on(pdf, pdf.pages[0], ["DRAFT COPY"], 30, 5, 40, turn="0.9 0.4 -0.4 0.9")
    wanted = {("DRAFT COPY", True), *((text, False) for text in NOTICE)}
    assert set(lines(reader.read(saved(pdf)))) == wanted


@pytest.mark.parametrize("under", [False, True])
def test_an_earlier_layer_is_kept_and_not_doubled(reader, under):
    picture, pdf = (
        Image.fromarray(pdfs.rendered(saved(pdfs.typed()))[0]),
        pdfs.typed(mode=3 * (not under)),
    )
    pdfs.paste(pdf, pdf.pages[0], picture, 0, 0)
    assert lines(reader.read(saved(pdf))) == [(text, True) for text in TYPED]


@pytest.mark.parametrize("kind", GARBAGE)
@pytest.mark.parametrize("invisible", [False, True])
def test_garbage_is_not_trusted(reader, kind, invisible):
    pdf = pdfs.typed(mapping=GARBAGE[kind], mode=3 * invisible)
    if invisible:
        pdfs.paste(pdf, pdf.pages[0], Image.fromarray(pdfs.rendered(saved(pdfs.typed()))[0]), 0, 0)
    pdfs.type_on(pdf, pdf.pages[0], ["A sound footer"], 40, 30)
    document = reader.read(saved(pdf))
    assert lines(document) == [*((text, False) for text in TYPED), ("A sound footer", True)]
    assert document.pages[0].text_replaced


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("日本語の文章を正確に表示します", True),
        ("Цена товара 2500000 рублей", True),
        ("本 馆 自 三 月 起 延 长 开 放", False),
    ],
)
def test_a_layer_in_another_script_is_kept_and_one_with_stray_spaces_is_not(reader, text, kept):
    ((read, embedded),) = lines(reader.read(pdfs.layered(text, drawing.page([text], 30))))
    assert (drawing.squeezed([read]), embedded) == (drawing.squeezed([text]), kept)


def test_hidden_text_on_no_ink_is_dropped(reader, notice):
    pdf = pdfs.scan(notice)
    pdfs.type_on(pdf, pdf.pages[0], ["xq zzkj wvv 0O0 lll"], 10, 3, 8, mode=3)
    assert reader.read(saved(pdf)).text.splitlines() == NOTICE


def test_a_program_may_exit_in_the_middle_of_a_file(tmp_path):
    pdfs.typed().save(path := tmp_path / "typed.pdf")
    program = (
        "import inkread, sys; pages = inkread.Reader(threads=1).pages(sys.argv[1]); next(pages)"
    )
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_pages_are_chosen_across_reopenings(reader):
    pdf = pdfs.blank(*[(200, 100)] * 20)
    for number, page in enumerate(pdf.pages, 1):
        pdfs.type_on(pdf, page, [f"Sheet {number}"], 20, 50)
    pdfs.paste(pdf, pdf.pages[8], Image.new("L", (8, 8), 255), 5, 5)  # text alone is not reopened
    found = [(page.number, page.text) for page in reader.pages(saved(pdf), pages="2,8-")]
    assert found == [(number, f"Sheet {number}") for number in (2, *range(8, 21))]


@pytest.mark.parametrize("revision", [3, 4, 6])
def test_passwords(reader, revision):
    def locked(user):
        options = {"R": revision, "aes": revision > 3, "metadata": revision > 3}
        return saved(pdfs.typed(), encryption=pikepdf.Encryption(owner="o", user=user, **options))

    for user, given in ("clé", "clé"), ("", None), ("", "for another file"):
        assert reader.read(locked(user), password=given).text.splitlines() == TYPED
    for given, cause in (None, "needs its password"), ("guess", "password is wrong"):
        with pytest.raises(InputError, match=cause):
            reader.read(locked("secret"), password=given)


@pytest.mark.parametrize("linearize", [False, True])
def test_a_cut_file_is_refused(reader, notice, linearize):
    data = saved(pdfs.scan(notice, notice), linearize=linearize)
    for share in 0.1, 0.5, 0.9, 0.99:
        with pytest.raises(InputError, match="cut short"):
            reader.read(data[: int(share * len(data))])
    assert len(reader.read(b"junk\n" + data + bytes(3000)).pages) == 2


def test_what_cannot_be_shown_is_named(reader, notice):
    with pytest.raises(InputError, match="no pages"):
        reader.read(saved(pdfs.blank()))
    pdf = pdfs.scan(notice)
    image = pdf.pages[0].Resources.XObject.Im0
    image.write(b"no JPEG", filter=pikepdf.Name.DCTDecode)
    with pytest.raises(InputError, match=r"page 1: .*cannot be decoded"):
        reader.read(saved(pdf))
    image.Width = image.Height = 60_000
    with pytest.raises(InputError, match="megapixels"):
        reader.read(saved(pdf))


def test_a_huge_empty_page_stays_small():
    assert inputs.first_page(saved(pdfs.blank((14_400, 14_400)))).shape == (6000, 6000, 3)


def test_threads_share_pdfium(reader):
    data = saved(pdfs.typed())
    with ThreadPoolExecutor(4) as pool:
        texts = {each.text for each in pool.map(reader.read, [data] * 24)}
    assert texts == {"\n".join(TYPED)}


def test_damaged_files_raise_only_our_errors(reader):
    pdf = pdfs.typed()
    pdfs.paste(pdf, pdf.pages[0], Image.new("L", (16, 16), 99), 5, 5)
    whole, rng, refused = saved(pdf, compress_streams=False), random.Random(0), 0
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice(b"0159 -/[<\xff")
        try:
            inkread.write(reader.pages(data), io.BytesIO(), "pdf", source=data)
        except InkreadError:
            refused += 1
    assert 0 < refused < 70
