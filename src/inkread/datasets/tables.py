"""Lists of crops and their texts: TSV, CSV, PaddleOCR's recognition labels and ICDAR's gt.txt."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkread.core.errors import InputError
from inkread.datasets import delimited, icdar
from inkread.datasets.columns import image_and_text
from inkread.datasets.delimited import SAMPLE, Lines, is_image_name
from inkread.datasets.image_stores import ImageFiles, ImageFinder
from inkread.datasets.labels import LabelledCrop, normalized
from inkread.datasets.rows import Rows, is_unreadable, lines_of, parsed

_ICDAR_WORD = re.compile(r'([^,\t"]+), "(.*)"\s*')
_MLT_WORD = re.compile(rf"([^,\t]+),(?:{icdar.SCRIPT}),(.*)")

NameAndText = Callable[[Any], tuple[str, str]]
Parser = tuple[Sequence[tuple[int, Any]], NameAndText]  # numbered rows, and how to read one


@dataclass(frozen=True)
class _Layout:
    image: int
    text: int
    width: int
    first: int = 0  # the index of the first row of labels


def read(file: Path) -> Rows:
    store, images, lines = ImageFiles(file), ImageFinder.around(file), lines_of(file)
    records, name_and_text = _icdar_words(file, lines) or _table(file, lines)

    def crop(number: int, record: Any) -> LabelledCrop:
        name, text = name_and_text(record)
        if not (text := normalized(text)):
            raise ValueError("the text is empty")
        if "\n" in text:
            raise ValueError("the text has a line break, but a crop shows one line")
        return LabelledCrop(store, number, images.find(name), text)

    rows = parsed(store, records, crop)
    return (row for row in rows if isinstance(row, InputError) or not is_unreadable(row.text))


def _icdar_words(file: Path, lines: Lines) -> Parser | None:
    """Recognizes ICDAR's word lists, which resemble CSV but have their own quoting."""

    def matching(form: re.Pattern[str]) -> int:
        return sum(bool(form.fullmatch(line)) for _, line in lines[:SAMPLE])

    form = max(_ICDAR_WORD, _MLT_WORD, key=matching)
    if file.suffix.lower() != ".txt" or 2 * matching(form) <= len(lines[:SAMPLE]):
        return None

    def name_and_text(line: str) -> tuple[str, str]:
        if not (found := form.fullmatch(line)):
            raise ValueError("expected an image's name and its text, as in the other rows")
        return found[1], icdar.unescaped(found[2]) if form is _ICDAR_WORD else found[2]

    return lines, name_and_text


def _table(file: Path, lines: Lines) -> Parser:
    delimiter = delimited.delimiter_of(lines)
    records = list(delimited.records(file, lines, delimiter))
    layout = _layout(file, [record.cells for _, record in records[:SAMPLE]])
    between = "a tab" if delimiter == "\t" else f'"{delimiter}"'

    def name_and_text(record: delimited.CsvRecord) -> tuple[str, str]:
        line, row, problem = record
        if problem:
            raise ValueError(problem)
        if len(row) <= max(layout.image, layout.text):
            raise ValueError(f"expected an image's name and its text, with {between} between them")
        if len(row) > layout.width:
            if delimiter != "\t" and (layout.text, layout.width) == (1, 2) and '"' not in line:
                return row[0], line.partition(delimiter)[2]  # written without quoting
            if "".join(row[layout.width :]).strip():
                raise ValueError(
                    f"{len(row)} columns, not {layout.width}; is {between} in the text?"
                )
        return row[layout.image], row[layout.text]

    return records[layout.first :], name_and_text


def _layout(file: Path, rows: list[list[str]]) -> _Layout:
    """Finds the columns from the header (a title may precede it), or else from image names."""
    names = Counter(k for row in rows for k, cell in enumerate(row) if is_image_name(cell))
    for index, row in enumerate(rows):
        if any(map(is_image_name, row)):
            break
        if found := image_and_text(row):
            return _Layout(max(found[0], key=lambda k: names[k]), found[1], len(row), index + 1)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(sorted(widths), key=lambda each: widths[each], default=2)
    used = {k for row in rows for k, cell in enumerate(row[:width]) if cell.strip()}
    if len(used) > 2:
        raise InputError(f'{file}: has {len(used)} columns; name two "image" and "text" in line 1')
    image = max(sorted(names), key=lambda k: names[k], default=0)
    has_header = bool(names) and len(rows[0]) == width and "." not in "".join(rows[0])
    return _Layout(image, min(used - {image}, default=image + 1), width, int(has_header))
