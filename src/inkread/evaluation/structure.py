"""A document's body text, headings and tables, in the form in which they are compared."""

import html
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

from inkread.core.results import Page, Table
from inkread.outputs import markdown
from inkread.outputs.result import Result

_HTML_TABLE = re.compile(r"(<table\b.*?</table>)", re.DOTALL)
_PIPE_TABLE = re.compile(r"(^.*\|.*\n[ |:]*-[- |:]*\|[- |:]*$(?:\n.*\|.*)*)", re.MULTILINE)
# Comments, images, display formulas, code fences, and line breaks that are written as \n.
_NOT_TEXT = re.compile(
    r"<!--.*?-->|!\[[^\]]*\]\([^)]*\)|(?<!\\)\$\$.*?\$\$|^\\\[\s.*?\\\]|^```\w*$|\\n(?![a-z])",
    re.DOTALL | re.MULTILINE,
)
_BLOCK_MARKS = re.compile(r"^(?:\s*(?:#+ |> |[-+] |-{3,}\s*$))+")
_TAG = re.compile(r"</?(?:br|p|div|span|hr|b|i|u|em|strong|su[bp]|img|html|body)\b[^<>]*>")
_ALIKE = str.maketrans("“”‘’–—−‐。、", "\"\"''----.,", "\\*_#`|$^{}•●○◦■▪◆◇►▶➢➣·")
_SYMBOLS = {"pm": "±", "times": "×", "leq": "≤", "geq": "≥", "sim": "~", "circ": "°"}


class PlainCell(NamedTuple):
    row_span: int
    column_span: int
    text: str


PlainTable = list[list[PlainCell]]


@dataclass
class Structure:
    """`body` is the text outside tables, with the headings, in reading order."""

    body: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    tables: list[PlainTable] = field(default_factory=list)


def of_markdown(text: str) -> Structure:
    """Tables may be in HTML or GitHub's form."""
    found = Structure()
    for outer, piece in enumerate(_HTML_TABLE.split(_NOT_TEXT.sub("", text))):
        if outer % 2:
            found.tables.append(_TableParser(piece).rows)
            continue
        for inner, part in enumerate(_PIPE_TABLE.split(piece)):
            if inner % 2:
                found.tables.append(_pipe_table(part))
                continue
            for line in part.split("\n"):
                if content := _plain(_BLOCK_MARKS.sub("", line)):
                    found.body.append(content)
                    found.headings += [content] if re.match(" *#+ ", line) else []
    return found


def of_pages(pages: Iterable[Page]) -> Structure:
    """The text is that of their Markdown, where running heads, figures and formulas are no text."""
    written, tables = io.BytesIO(), []
    for page in pages:
        markdown.write([Result(None, [page])], written)
        written.write(b"\n")
        tables += [_rows(table) for table in page.tables]
    found = of_markdown(written.getvalue().decode())
    return Structure(found.body, found.headings, tables)


def _plain(text: str) -> str:
    """Without spaces, markup, bullets and character width. LaTeX's symbols become characters."""
    text = re.sub(r"\\([A-Za-z]+)", _symbol, html.unescape(_TAG.sub("", text)))
    text = "".join(unicodedata.normalize("NFKC", text).translate(_ALIKE).split())
    return re.sub(r"\.{4,}", "...", text)


def _symbol(command: re.Match[str]) -> str:
    name = command[1]
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {name.replace('ambda', 'amda')}")
    except KeyError:
        return _SYMBOLS.get(name, "")


def _rows(table: Table) -> PlainTable:
    rows: PlainTable = [[] for _ in table.rows]
    for cell in sorted(table.cells, key=lambda cell: cell.column):
        rows[cell.row].append(PlainCell(cell.row_span, cell.column_span, _plain(cell.text)))
    return rows


def _pipe_table(source: str) -> PlainTable:
    head, _, *body = (re.sub(r"^\||(?<!\\)\|$", "", line.strip()) for line in source.split("\n"))
    rows = (re.split(r"(?<!\\)\|", row) for row in (head, *body))
    return [[PlainCell(1, 1, _plain(text)) for text in row] for row in rows]


class _TableParser(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.rows: PlainTable = []
        self._spans: tuple[int, int] | None = None  # of the open cell
        self._text = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)  # the end tags of rows and cells are optional
        if tag == "tr" or (tag in ("td", "th") and not self.rows):
            self.rows.append([])
        if tag in ("td", "th"):
            given = {name: re.match(r" *(\d{1,6})", value or "") for name, value in attrs}
            spans = {name: int(number[1]) for name, number in given.items() if number}
            self._spans, self._text = (spans.get("rowspan", 1), spans.get("colspan", 1)), ""

    def handle_endtag(self, tag: str) -> None:
        if self._spans and tag in ("td", "th", "tr", "table"):
            self.rows[-1].append(PlainCell(*self._spans, _plain(self._text)))
            self._spans = None

    def handle_data(self, data: str) -> None:
        self._text += data
