"""A PDF's sound text comes out unharmed, and single broken glyphs are repaired."""

import numpy as np
import pdfs
import pytest
from pdfs import draw, saved, type_on

from inkread.inputs.pdf import code_points, lines
from inkread.inputs.pdf.glyphs import Glyph, Measures, Space


def set_in(*runs, mappings=()):
    """A line of runs (font, size, rise, text). Font 0 is Helvetica, and each mapping adds one."""
    pdf = pdfs.blank((500, 120))
    for face, mapping in ("Helvetica", None), *mappings:
        type_on(pdf, pdf.pages[0], [], 0, 0, mapping=mapping, face=face)
    shown = " ".join(f"/F{font} {size} Tf {rise} Ts ({text}) Tj" for font, size, rise, text in runs)
    draw(pdf, pdf.pages[0], f"BT 30 60 Td {shown} ET")
    return saved(pdf)


def marked(text):
    """Runs from a text in which ^ and _ raise and lower what follows, up to a |."""
    for part in text.replace("^", "|^").replace("_", "|_").split("|"):
        size, rise = {"^": (9, 5), "_": (9, -2.5)}.get(part[:1], (14, 0))
        yield 0, size, rise, part.lstrip("^_")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("A dose of 10^3| units", "A dose of 10³ units"),
        ("Revenue was 4,250^1,2| in all", "Revenue was 4,250¹,² in all"),
        ("Below 10^-12| m^2", "Below 10⁻¹² m²"),
        ("H_2|O and HCO_3^-| ions", "H₂O and HCO₃⁻ ions"),
        ("^14|C dating, by Lane^a", "¹⁴C dating, by Laneᵃ"),
        ("On the 21^st| as in Lane^[12]", "On the 21st as in Lane[12]"),
    ],
)
def test_raised_and_lowered_text(reader, text, wanted):
    assert reader.read(set_in(*marked(text))).text == wanted


def test_small_capitals_and_half_size_powers(reader):
    runs = (0, 14, 0, "C"), (0, 11, 0, "HAPTER 12"), (0, 14, 0, " has 10"), (0, 7, 6, "4")
    assert reader.read(set_in(*runs)).text == "CHAPTER 12 has 10⁴"


@pytest.mark.parametrize(
    ("above", "below", "joined"),
    [
        ("state-", "owned", "state-owned"),
        ("long-", "term", "long-term"),
        ("https://example.com/my-", "page", "https://example.com/my-page"),
        ("www.inter-", "national.org", "www.inter-national.org"),
        ("ann-", "marie@example.com", "ann-marie@example.com"),
        ("plan\xd0", "rightly", "plan—rightly"),
        ("plan \xb1", "rightly", "plan – rightly"),
        ("pub-", "lished", "published"),
        ("compensa-", "tion", "compensation"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(reader, above, below, joined):
    pdf, start, end = pdfs.blank((500, 120)), "We have all been told of the", "as it was"
    type_on(pdf, pdf.pages[0], [f"{start} {above}"], 30, 80, 12)
    type_on(pdf, pdf.pages[0], [f"{below} {end}"], 30, 66, 12)
    assert reader.read(saved(pdf)).text == f"{start} {joined} {end}"


def drawn(commands):
    pdf = pdfs.blank((500, 120))
    type_on(pdf, pdf.pages[0], [], 0, 0)
    draw(pdf, pdf.pages[0], f"BT /F0 14 Tf ET {commands}")
    return saved(pdf)


@pytest.mark.parametrize(
    ("shown", "wanted"),
    [
        (r"(We de\256 ) 278 (ne a wi\256 zone)", "We define a wifi zone"),
        (r"(Mr B) -111 (\310) 444 (orsch came)", "Mr Börsch came"),
        (r"(Mr Alumae) 1000 (\310) -667 ( came)", "Mr Alumäe came"),
        (r"(Mart) 27 (\302) 306 (\365n came)", "Martín came"),
        (r"(Say lu) 444 (\310) 333 (\317) -111 ( now)", "Say lǚ now"),
        (r"(Type \301ls\301 and wait)", "Type `ls` and wait"),
        ("(Yield 54) -278 (5) 834 (.) -556 ( tons)", "Yield 54.5 tons"),
        (
            "(Both methods) ] TJ /F0 9 Tf 5 Ts (2) Tj /F0 14 Tf 0 Ts [-300 (are)",
            "Both methods² are",
        ),
    ],
)
def test_glyphs_that_are_placed_one_by_one(reader, shown, wanted):
    assert reader.read(drawn(f"BT 30 60 Td [{shown}] TJ ET")).text == wanted


@pytest.mark.parametrize("cut", [61.5, 63, 65, 68])
def test_a_row_that_is_drawn_in_two_clipped_strips(reader, cut):
    """Flattened transparency does that. Each strip has only the glyphs that reach into it."""
    cells = ["Stine", "Dairyland seed company", "1.9", "54.5", *"ABCDEFGHI"]
    places = [20, 65, 230, 265, *range(305, 485, 20)]

    def strip(box, point):
        texts = (cell.replace(".", point) for cell in cells)
        shown = (f"BT {x} 60 Td [({text})] TJ ET" for x, text in zip(places, texts, strict=True))
        return f"q {box} re W n {' '.join(shown)} Q"

    file = drawn(f"{strip(f'0 {cut} 500 30', ') -278 (')} {strip(f'0 {cut - 30} 500 30', '.')}")
    (page,) = reader.read(file).pages
    assert page.text.split() == " ".join(cells).split()
    assert all(line.embedded for line in page.lines)


@pytest.mark.parametrize("tracking", [0, 0.3, 0.8])
def test_justified_chinese_has_no_spaces(tracking):
    """Except at the one gap that is wider than the others."""
    text, em, glyphs = "缓存的技术有很多其他方法", 40.0, []
    for k, character in enumerate(text):
        centre = complex(em * (k * (1 + tracking) + 0.25 * (k >= 8)), 100)
        shape = centre, 1 + 0j, em, em
        measures = Measures(*(np.array([each]) for each in (*shape, centre, em + 0j)))
        (record,) = measures.as_records().tolist()
        glyphs.append(Glyph(character, ord(character), *shape, Space.GUESSED, 1, 1, True, record))
    assert [line.embedded.text for line in lines.join(glyphs)] == ["缓存的技术有很多 其他方法"]


def test_radicals_become_hanzi():
    assert (
        "".join(code_points.character(ord(each)) for each in "⻄⻔⻓⻋⼯⼈⻩⾭\uf9dc")
        == "西门长车工人黄青隆"
    )
    assert [code_points.door_in(text) for text in ("账号⼾名", "帳號⼾名", "⼾を開ける駅")] == [
        "户",
        "戶",
        "戸",
    ]


def test_a_symbol_font_that_passes_its_signs_off_as_letters(reader):
    broken = "Times-Roman", lambda code: {"+": "C", "=": "Z", "<": "!"}.get(chr(code), chr(code))
    texts = "Tel.: ", "+", "61 3 9450 if total ", "=", " 12 and rate ", "<", " 20"
    runs = ((k % 2, 14, 0, text) for k, text in enumerate(texts))
    (page,) = reader.read(set_in(*runs, mappings=[broken])).pages
    assert (page.text, page.text_replaced) == ("".join(texts), True)


def test_single_letters_of_a_sound_font_stay(reader):
    texts = "Let ", "x", " be 2 ", "l", " of ", "o", " and ", "v", " then"
    runs = ((k % 2, 14, 0, text) for k, text in enumerate(texts))
    (page,) = reader.read(set_in(*runs, mappings=[("Times-Italic", None)])).pages
    assert (page.text, page.text_replaced) == ("".join(texts), False)


def test_an_unmapped_letter_is_read_in_its_place(reader):
    holed = "Helvetica", lambda code: "\ue001" if chr(code) == "k" else chr(code)
    (line,) = (
        reader.read(set_in((1, 14, 0, "The market opens at nine"), mappings=[holed])).pages[0].lines
    )
    assert (line.text, line.embedded) == ("The market opens at nine", True)


def test_an_icon_does_not_discard_its_line(reader):
    # The Symbol font draws Greek, which cannot be read from pixels.
    greek = dict(zip("abgdezhqiklmnxoprstufcyw", "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
    fonts = (
        ("Symbol", lambda code: greek.get(chr(code), chr(code))),
        ("ZapfDingbats", lambda _: "\uf001"),
    )
    runs = (2, 14, 0, "%"), (1, 14, 0, " den plhrwnei 5000 eurw")
    assert reader.read(set_in(*runs, mappings=fonts)).text.endswith("δεν πληρωνει 5000 ευρω")


def test_a_glyph_that_cannot_be_read_leaves_a_mark(reader):
    holed = "Symbol", lambda code: "\ue001"
    runs = (0, 14, 0, "The value of ab"), (1, 14, 0, "'"), (0, 14, 0, "cd is known")  # drawn as ∋
    (line,) = reader.read(set_in(*runs, mappings=[holed])).pages[0].lines
    assert (line.text, line.confidence) == ("The value of ab\ufffdcd is known", 0)


def test_a_line_that_is_one_unreadable_sign_is_left_out(reader):
    def mapping(code):
        return {"+": "C", "$": "Q"}.get(chr(code), chr(code))

    pdf = pdfs.blank((500, 120))
    type_on(pdf, pdf.pages[0], [], 0, 0)
    type_on(pdf, pdf.pages[0], ["$"], 30, 20, mapping=mapping, face="Symbol")
    shown = "/F0 14 Tf (Tel.: ) Tj /F1 14 Tf (+) Tj /F0 14 Tf (61 3 9450) Tj"
    draw(pdf, pdf.pages[0], f"BT 30 80 Td {shown} ET")
    assert reader.read(saved(pdf)).text == "Tel.: +61 3 9450"
