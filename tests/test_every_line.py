"""A property of all writers: each line's text is in the output exactly once."""

import io
import json
import random
import re
import zipfile
from collections import Counter
from dataclasses import replace
from itertools import count, product
from typing import get_args

import pypdfium2
import pytest
from PIL import Image
from results import HEIGHT, WIDTH, box, pages, row, table, text, written

import inkread
from inkread.core.results import Kind
from inkread.joining.linking import linked
from inkread.outputs.formats import Format

TOKEN = re.compile("q[a-j]{4}z")
SOURCE = Image.new("L", (WIDTH // 10, HEIGHT // 10), "white")


def random_pages(rng):
    """Any kinds in any places, often of shapes that continue each other. Each text is unique."""
    tokens = (f"q{''.join(each)}z" for each in product("abcdefghij", repeat=4))
    numbers = count(100)

    def words():
        return rng.choice(["", "", "• ", "2. ", "(a) "]) + next(tokens) + rng.choice(["", "."])

    def cells():
        return [rng.choice(["", words()]), words(), rng.choice(["", f"{next(numbers)}.50"])]

    def block():
        kind = rng.choice([*get_args(Kind), "paragraph", "table", "running_head"])
        x, y = rng.choice([100, 520]), rng.choice([40, 200, 700, 1250, 1340])
        if kind == "row":
            made = row(cells(), y)
        elif kind == "table":
            rows, merged = [cells() for _ in range(rng.randint(1, 3))], {}
            if rng.random() < 0.3:
                rows[0][1:], merged = [words(), None], {(0, 1): (1, 2)}
            made = table(rows, min(y, 1250), header_rows=rng.randint(0, 1), merged=merged)
        else:
            rows = [words() for _ in range(rng.randint(1, 2))]
            look = {"full": rng.randint(0, 2), "doubtful": rng.choice(["", "a"])}
            made = text(*rows, kind=kind, x=x, y=y, level=rng.randint(0, 12), **look)
            if kind in ("figure", "formula") and rng.random() < 0.8:
                made = replace(made, polygon=box(x, y, x + 380, y + 50))
        return replace(made, continued=rng.choice([None, None, None, True, False]))

    return pages(*([block() for _ in range(rng.randint(0, 5))] for _ in range(rng.randint(1, 12))))


def texts_in(data, format):
    if format == "json":
        return " ".join(e["text"] for page in json.loads(data)["pages"] for e in page["lines"])
    if format == "pdf":
        return " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)
        )
    if format in ("docx", "xlsx"):
        package = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(package.read(name) for name in package.namelist() if _holds_text(name))
    return data.decode()


def _holds_text(name):
    return re.search(r"(document|header\d+|footer\d+|sharedStrings)\.xml$", name)


@pytest.mark.parametrize("format", [each for each in Format if each is not Format.OVERLAY])
def test_every_line_is_written_exactly_once(format):
    for seed in range(8 if format == "pdf" else 40):
        some = random_pages(random.Random(seed))
        some = list(linked(some)) if seed % 2 else some
        sheets = io.BytesIO()
        if source := format == "pdf" or (format == "docx" and seed % 3):
            SOURCE.save(sheets, "TIFF", save_all=True, append_images=[SOURCE] * len(some))
        data = written(some, format, source=sheets.getvalue() if source else None)
        wanted = TOKEN.findall(" ".join(line.text for page in some for line in page.lines))
        assert Counter(TOKEN.findall(texts_in(data, format))) == Counter(wanted), seed


def test_a_result_that_was_not_edited_converts_to_itself():
    for seed in range(20):
        stored = written(random_pages(random.Random(seed)), "json")
        inkread.convert(stored, again := io.BytesIO(), "json")
        assert again.getvalue() == stored, seed
