"""Splits TSV and CSV files into cells with the `csv` module."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from inkread.datasets.image_stores import IMAGE_SUFFIX

DELIMITERS = "\t;,|"
NAMES_IMAGE = re.compile(rf'{IMAGE_SUFFIX}"? *(?:[{DELIMITERS}]|$)', re.MULTILINE)
SAMPLE = 50  # rows from which the delimiter and the columns are found
_ENCLOSED = re.compile(r'(?:^|\t) *"((?:[^"]|"")*+)" *(?=\t|$)')
_BARE_QUOTE = re.compile(r'\t *+[^"\t]+"')
_TAB_ADVICE = "; use a .txt file to keep quotes as typed, or a .tsv with CSV quoting"

Lines = list[tuple[int, str]]


class CsvRecord(NamedTuple):
    line: str  # its first, as written
    cells: list[str]
    problem: str = ""


def delimiter_of(lines: Lines) -> str:
    """The delimiter that most often separates an image's name from the rest of a line."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = [line.split(delimiter) for _, line in lines[:SAMPLE] if delimiter in line]
        return sum(any(map(is_image_name, row)) for row in rows), len(rows)

    return max(DELIMITERS, key=fit)


def is_image_name(cell: str) -> bool:
    return bool(re.search(rf'{IMAGE_SUFFIX}"?\s*$', cell))


def records(file: Path, lines: Lines, delimiter: str) -> Iterator[tuple[int, CsvRecord]]:
    """Each record with its line number. After broken quoting, reading resumes on the next line."""
    tabs = delimiter == "\t"
    quoted = not tabs or file.suffix.lower() in (".tsv", ".csv", ".tab")  # PaddleOCR's are not
    bare_quotes = tabs and any(_BARE_QUOTE.search(_ENCLOSED.sub("", line)) for _, line in lines)
    quoting: Final = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    start = 0
    while start < len(lines):
        number, line = lines[start]
        rest = (lines[k][1].rstrip(" ") + "\n" for k in range(start, len(lines)))
        rows = csv.reader(
            rest, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
        )
        try:
            cells, problem = next(rows), ""
            start += rows.line_num
        except csv.Error as error:
            cells, problem = [], f"broken quoting ({error}); enclose the cell and double its quotes"
            start += 1
        if tabs and _is_ambiguous(line, quoted, bare_quotes):
            problem = "the enclosing quotes may or may not be part of the text"
        if problem or "".join(cells).strip():
            yield number, CsvRecord(line, cells, problem + _TAB_ADVICE * bool(tabs and problem))


def _is_ambiguous(line: str, quoted: bool, bare_quotes: bool) -> bool:
    """Whether the quotes around a cell contradict what the file's suffix says about quoting."""
    enclosed = _ENCLOSED.findall(line)
    # A CSV writer encloses all cells, or those that need it, and leaves no quote bare.
    by_writer = any(is_image_name(cell) or re.search('[",\t]', cell) for cell in enclosed)
    return bool(enclosed) and quoted != (by_writer and not bare_quotes)
