"""Splits the lines of a TSV or CSV file into cells, as whatever wrote them meant."""

import re
from collections.abc import Iterator
from functools import cache

from inkread.datasets.image_stores import IMAGE_SUFFIX

DELIMITERS = "\t;,|"
NAMES_IMAGE = re.compile(rf'{IMAGE_SUFFIX}"? *(?:[{DELIMITERS}]|$)', re.MULTILINE)
SAMPLE = 50
MOST_BREAKS = 10  # in one cell
_QUOTED = r' *"(?:[^"]|"")*+" *'

Lines = list[tuple[int, str]]


def delimiter_of(lines: Lines) -> str:
    """The one that most often sets an image's name apart."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = [cells(line, delimiter) for _, line in lines[:SAMPLE] if delimiter in line]
        return sum(any(map(is_image_name, row)) for row in rows), len(rows)

    return max(DELIMITERS, key=fit)


def is_image_name(cell: str) -> bool:
    return bool(re.search(rf'{IMAGE_SUFFIX}"?\s*$', cell))


def cells(line: str, delimiter: str) -> list[str]:
    """With their quotes. A quote that does not enclose a whole cell is an ordinary character."""
    return _cell(delimiter).findall(delimiter + line) if '"' in line else line.split(delimiter)


def is_quoted(cell: str) -> bool:
    return '"' in cell and bool(re.fullmatch(_QUOTED, cell))


def unquoted(cell: str) -> str:
    return cell.strip()[1:-1].replace('""', '"') if is_quoted(cell) else cell


def records(lines: Lines, delimiter: str) -> Iterator[tuple[int, str]]:
    """A quoted cell may go on over line breaks, but a stray quote never swallows another row."""
    end = 0
    for start, (number, record) in enumerate(lines):
        if start < end:
            continue
        if record.count('"') % 2:
            longer = record
            for taken, (_, line) in enumerate(lines[start + 1 : start + MOST_BREAKS], 2):
                if NAMES_IMAGE.search(line) and NAMES_IMAGE.search(longer):
                    break
                longer += f"\n{line}"
                if all(is_quoted(cell) for cell in cells(longer, delimiter) if "\n" in cell):
                    record, end = longer, start + taken
                    break
        yield number, record


def tabs_come_with_quoting(lines: Lines) -> bool:
    """Scripts write texts between tabs as they are. A spreadsheet quotes them, but consistently."""
    marked = [cell for _, line in lines for cell in cells(line, "\t") if '"' in cell]
    if not marked or not all(map(is_quoted, marked)):
        return False
    if any(is_image_name(cell) or re.search('["\t\n]', unquoted(cell)) for cell in marked):
        return True
    return marked == [cell for _, line in lines for cell in cells(line, "\t") if "," in cell]


@cache
def _cell(delimiter: str) -> re.Pattern[str]:
    return re.compile(f"[{delimiter}]({_QUOTED}(?![^{delimiter}])|[^{delimiter}]*)")
