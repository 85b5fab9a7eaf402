"""How often the shipped model reads a kind of text exactly, over many seeded samples.

A passing bar lies a few lines below the measured rate, since CPUs differ in their last digits.
"""

from functools import cache, partial

import pytest
import samples
from drawing import POEM, squeezed, tight
from samples import SIMPLIFIED, TRADITIONAL

WORDS = ["Delivery", "Invoice", "Station", "Total", "Market", "Coffee", "Receipt", "Mark 2048"]
PAGES = 40
KINDS = {
    "vertical simplified": partial(samples.vertical_page, phrases=SIMPLIFIED),
    "vertical traditional": partial(samples.vertical_page, phrases=TRADITIONAL, marks="，。"),
    "vertical with 、": partial(samples.vertical_page, phrases=TRADITIONAL, marks="、"),
    "curved": samples.curved_line,
    "tilted": partial(samples.level_page, tilt=35),
    "10 pixels high": partial(samples.level_page, size=10),
    "cut-out phrase": partial(samples.cut_out, texts=SIMPLIFIED[:8] + WORDS),
    "cut-out hanzi": partial(samples.cut_out, texts="".join(SIMPLIFIED)),
}


@pytest.fixture(scope="module")
def exact_lines(reader):
    """The share of a kind's lines that are read without an error."""

    @cache
    def share(kind):
        right = []
        for image, lines in map(KINDS[kind], range(PAGES)):
            read = squeezed(line.text for line in reader.read(image).pages[0].lines)
            right += [line in read for line in squeezed(lines)]
        return sum(right) / len(right)

    return share


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ("vertical simplified", 0.97),
        ("vertical traditional", 0.99),
        ("vertical with 、", 0.9),
        ("curved", 0.92),
        ("tilted", 0.95),
        ("10 pixels high", 0.92),
        ("cut-out phrase", 0.92),
        ("cut-out hanzi", 0.8),
    ],
)
def test_lines_are_read_exactly(exact_lines, kind, least):
    assert exact_lines(kind) >= least


def test_a_column_is_read_exactly_at_every_spacing(reader):
    columns = [POEM[0], "春眠不觉晓处处", POEM[2]]
    for pitch in range(60, 72):
        image, lines = samples.under_a_title(columns, pitch)
        assert reader.read(image).text.splitlines() == lines


def test_a_crowded_line_is_read(reader):
    """Handwriting is often as narrow for its height."""
    texts = ["The committee will meet again in March", "Please return the signed form by Friday"]
    lines = [tight(text, 40, 4) for text in texts]
    crowded = [line.resize((line.width // 3, line.height)) for line in lines]
    assert [each.text for each in reader.recognize(crowded)] == texts
