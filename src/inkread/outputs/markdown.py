"""CommonMark, with GitHub's tables. What was read is escaped, so it can never become markup."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import IO

from inkread.core.results import Block, Cell, Page, Table, bounds
from inkread.outputs.result import Result

DEEPEST_HEADING = 6
_INLINE = re.compile(
    r"[\\`*|]|(?<![^\W_])_|_(?![^\W_])|~(?=.*~)|\[(?=.*\][(:\[])|\$(?=\S.*\S\$(?!\d))"
)
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|\S*@)")
_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=>|#+(?: |$)|[-+](?: |-|$)))")
_BULLET = re.compile(r"(?:[•●○◦■▪◆◇►▶➢·]|[-–—] ) ?(?=\S)")
_LEADER = re.compile(r"(?: ?[.·…]){6,} ?")
_NUMBER = re.compile(r"(\d{1,3}[.)]) ?(?=\S)", re.ASCII)


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    for index, part in enumerate(part for result in results for part in _parts(result)):
        file.write(b"\n" * (index > 0) + part.encode() + b"\n")


def _parts(result: Result) -> Iterator[str]:
    if result.titled:
        yield f"# {_escaped(result.title)}"
    for page in result.pages:
        for is_list, run in groupby(page.blocks, lambda block: block.kind == "item"):
            blocks = list(run)
            yield from _list(blocks) if is_list else filter(None, (_block(b, page) for b in blocks))


def _list(items: Sequence[Block]) -> Iterator[str]:
    """Markdown has bullets and numbers. Other markers, and check boxes, stay in the text."""
    nested = len({item.level for item in items}) > 1
    parents: list[tuple[int, int]] = []  # the level of each, and where its text starts
    lines: list[str] = []
    for item in items:
        found = _BULLET.match(item.text) or _NUMBER.match(item.text)
        text = _escaped(item.text[found.end() if found else 0 :])
        if not found and not nested:
            yield from filter(None, ["\n".join(lines), text])
            lines = []
            continue
        marker = found[1] if found and found.groups() else "-"
        is_first_child = bool(parents) and parents[-1][0] < item.level
        parents = [parent for parent in parents if parent[0] < item.level]
        start = f"{' ' * (parents[-1][1] if parents else 0)}{marker} "
        if is_first_child and marker[:-1] not in ("", "1"):
            lines.append("")  # or it would count as its parent's text
        lines.append(start + text)
        parents.append((item.level, len(start)))
    if lines:
        yield "\n".join(lines)


def _block(block: Block, page: Page) -> str:
    if block.table:
        merged = any(cell.row_span * cell.column_span > 1 for cell in block.table.cells)
        return _html_table(block.table) if merged else _pipe_table(block.table)
    if block.kind in ("figure", "formula") and block.outlines:
        box = ",".join(map(str, bounds(block.outlines)))
        return _image(block.text, f"#page={page.number}&box={box}")
    if not block.text:
        return ""
    match block.kind:
        case "heading":
            marks = "#" * min(max(block.level, 1), DEEPEST_HEADING)
            return marks + " " + re.sub(r" (?=#+$)", r" \\", _inline(_one_line(block.text)))
        case "running_head":
            return f"<!-- {html.escape(_one_line(block.text), quote=False)} -->"
        case "code":
            fence = "`" + max(["``", *re.findall("`+", block.text)], key=len)
            return f"{fence}\n{block.text}\n{fence}"
    return _escaped(_LEADER.sub(" … ", block.text))


def _image(text: str, target: str) -> str:
    """Simple parsers end the text at any bracket, even an escaped one."""
    pieces = re.split(r"([\[\]])", _one_line(text))
    pieces[::2] = map(_inline, pieces[::2])
    pieces[1::2] = (f"&#{ord(bracket)};" for bracket in pieces[1::2])
    return f"![{''.join(pieces)}]({target})"


def _pipe_table(table: Table) -> str:
    header, *body = (["<br>".join(map(_inline, t.splitlines())) for t in r] for r in table.rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _html_table(table: Table) -> str:
    rows = [""] * len(table.rows)
    for cell in sorted(table.cells, key=lambda cell: cell.column):
        rows[cell.row] += _html_cell(cell, "th" if cell.row < table.header_rows else "td")
    return "\n".join(["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"])


def _html_cell(cell: Cell, tag: str) -> str:
    spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
    given = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
    return f"<{tag}{given}>{'<br>'.join(html.escape(cell.text, quote=False).splitlines())}</{tag}>"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()


def _escaped(text: str) -> str:
    return _OPENING.sub(r"\1\\", _inline(_one_line(text)))


def _inline(text: str) -> str:
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", _INLINE.sub(r"\\\g<0>", text)))
