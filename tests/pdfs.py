"""Builds the PDFs that the tests read, and looks into the ones that they write."""

import io
import re
import subprocess
import zlib

import drawing
import numpy as np
import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name

import inkread
from inkread.core.geometry import Band
from inkread.core.transcript import EmbeddedText
from inkread.layout.words import embedded_line

TYPED = ["Quarterly report for the board", "Sales rose in every region", "Costs stayed level"]


def blank(*sizes):
    pdf = pikepdf.new()
    for size in sizes:
        page = pdf.add_blank_page(page_size=size)
        page.Resources = Dictionary(Font=Dictionary(), XObject=Dictionary())
    return pdf


def scan(*images, dpi=144):
    pdf = blank(*((image.width * 72 / dpi, image.height * 72 / dpi) for image in images))
    for page, image in zip(pdf.pages, images, strict=True):
        paste(pdf, page, image, 0, 0, dpi)
    return pdf


def paste(pdf, page, image, x, y, dpi=144):
    facts = {"Width": image.width, "Height": image.height, "BitsPerComponent": 8}
    facts |= {"Subtype": Name.Image, "ColorSpace": Name.DeviceGray, "Filter": Name.FlateDecode}
    name = f"/Im{len(page.Resources.XObject)}"
    page.Resources.XObject[name] = pdf.make_stream(
        zlib.compress(image.convert("L").tobytes()), **facts
    )
    width, height = (side * 72 / dpi for side in image.size)
    draw(pdf, page, f"q {width} 0 0 {height} {x} {y} cm {name} Do Q")


def draw(pdf, page, content):
    page.contents_add(pdf.make_stream(f"\n{content}\n".encode("latin-1")))


def type_on(
    pdf, page, lines, x, y, size=14, mode=0, mapping=None, turn="1 0 0 1", face="Helvetica"
):
    """`mapping` gives the character that the file claims for each code."""
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{face}"))
    if mapping:
        pairs = (f"<{k:02x}><{mapping(k).encode('utf-16-be').hex()}>" for k in range(33, 127))
        table = "1 begincodespacerange <00><ff> endcodespacerange 94 beginbfchar"
        font.ToUnicode = pdf.make_stream(
            f"begincmap {table} {' '.join(pairs)} endbfchar endcmap".encode()
        )
    name = f"/F{len(page.Resources.Font)}"
    page.Resources.Font[name] = pdf.make_indirect(font)
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    draw(
        pdf, page, f"q BT {mode} Tr {name} {size} Tf {1.8 * size} TL {turn} {x} {y} Tm {shown} ET Q"
    )


def typed(**options):
    pdf = blank((400, 200))
    type_on(pdf, pdf.pages[0], TYPED, 40, 150, **options)
    return pdf


def into_form(pdf):
    """The same page, drawn through a form that halves what is twice the size."""
    page = pdf.pages[0]
    form = page.as_form_xobject()
    form = pdf.make_stream(
        form.read_bytes(), **{key[1:]: form[key] for key in ("/Subtype", "/BBox", "/Resources")}
    )
    form.Matrix = [2, 0, 0, 2, 0, 0]
    page.Resources = Dictionary(XObject=Dictionary(Whole=form))
    page.Contents = pdf.make_stream(b"0.5 0 0 0.5 0 0 cm /Whole Do")
    return pdf


def layered(text, picture):
    """A PDF of `picture`, with `text` laid invisibly where `drawing.page` would put it."""
    image = drawing.page([text], 30)
    left, top, right, bottom = drawing.ink_box(image)
    band = Band(np.array([[(left, top), (right, top)], [(left, bottom), (right, bottom)]], float))
    cuts = np.array([drawing.font(30).getlength(text[:k]) for k in range(len(text) + 1)])
    line = embedded_line(EmbeddedText(band, text, cuts[:-1], cuts[1:], False), *image.size)
    block = inkread.Block("paragraph", text, (line,))
    page, file = inkread.Page(*image.size, 0, (block,), text_replaced=True), io.BytesIO()
    inkread.write([page], file, "pdf", source=picture)
    return file.getvalue()


def signed(pdf):
    signature = pikepdf.Dictionary(ByteRange=[0, 1, 2, 3], Contents="signed")
    field = pdf.make_indirect(pikepdf.Dictionary(FT=pikepdf.Name.Sig, V=signature))
    pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[field], SigFlags=3)
    return pdf


def saved(pdf, **options):
    file = io.BytesIO()
    pdf.save(file, **options)
    return file.getvalue()


def poppler(path, *options):
    done = subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=True)
    assert not done.stderr
    return done.stdout.decode()


def poppler_words(path):
    """Text, left, top, right and bottom, in points."""
    pattern = r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<'
    found = re.findall(pattern, poppler(path, "-bbox"))
    return [(text, *map(float, box)) for *box, text in found]


def pdfium(source, password=None):
    with pypdfium2.PdfDocument(source, password) as pdf:
        return "\n".join(page.get_textpage().get_text_range() for page in pdf)


def rendered(source, scale=2):
    with pypdfium2.PdfDocument(source) as pdf:
        return [np.array(page.render(scale).to_pil().convert("RGB")) for page in pdf]
