"""CommonMark, with GitHub's tables. What was read is escaped, so it can never become markup."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import IO

from inkread.core.results import Block, Cell, Table
from inkread.joining.passages import Passage, joined
from inkread.layout.arranging.ranks import DEEPEST
from inkread.outputs import figures, markers
from inkread.outputs.figures import FigureCutter
from inkread.outputs.result import Result

_ATTACHED = "\n"  # starts a part that follows the one before without an empty line
_INLINE = re.compile(
    r"[\\`*|]|(?<![^\W_])_|_(?![^\W_])|~(?=.*~)|\[(?=.*\][(:\[])|\$(?=\S.*\S\$(?!\d))"
)
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|\S*@)")
_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=>|#+(?: |$)|[-+](?: |-|$)))")
_NUMBER = re.compile(r"(\d{1,3}[.)]) ?(?=\S)", re.ASCII)
_UNSAFE_IN_LINK = re.compile(r"[^\w./-]")


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    parts = (part for result in results for part in _parts(result) if part)
    for index, part in enumerate(parts):
        start = "" if part.startswith(_ATTACHED) else "\n" * (index > 0)
        file.write(f"{start}{part.removeprefix(_ATTACHED)}\n".encode())


def _parts(result: Result) -> Iterator[str]:
    if result.titled:
        yield f"# {_escaped(result.title)}"
    as_html = False  # the latest table
    with FigureCutter(result) as cutter:
        for is_list, run in groupby(joined(result.pages), lambda each: each.block.kind == "item"):
            if is_list:
                yield from _list([(each.block.text, each.block.level) for each in run])
                continue
            for passage in run:
                if table := passage.block.table:
                    as_html = as_html if passage.resumed else table.has_merged_cells
                    rows = _html_rows(table, passage) if as_html else _pipe_rows(table, passage)
                    yield _ATTACHED * passage.resumed + "\n".join(rows)
                elif figures.is_picture(passage.block):
                    yield _figure(passage, result, cutter)
                elif passage.block.text:
                    yield _block(passage.block)


def _list(items: Sequence[tuple[str, int]]) -> Iterator[str]:
    """Each item is a text and a level. Markers that Markdown lacks stay in the text."""
    nested = len({level for _, level in items}) > 1
    parents: list[tuple[int, int]] = []  # the level of each, and where its text starts
    lines: list[str] = []
    for whole, level in items:
        found = markers.BULLET.match(whole) or _NUMBER.match(whole)
        text = _escaped(whole[found.end() if found else 0 :])
        if not found and not nested:
            yield from ["\n".join(lines), text]
            lines = []
            continue
        marker = found[1] if found and found.groups() else "-"
        is_first_child = bool(parents) and parents[-1][0] < level
        parents = [parent for parent in parents if parent[0] < level]
        start = f"{' ' * (parents[-1][1] if parents else 0)}{marker} "
        if is_first_child and marker[:-1] not in ("", "1"):
            lines.append("")  # or it would count as its parent's text
        lines.append(start + text)
        parents.append((level, len(start)))
    yield "\n".join(lines)


def _block(block: Block) -> str:
    match block.kind:
        case "heading":
            marks = "#" * min(max(block.level, 1), DEEPEST)
            return marks + " " + re.sub(r" (?=#+$)", r" \\", _inline(_one_line(block.text)))
        case "running_head":
            return f"<!-- {html.escape(_one_line(block.text), quote=False)} -->"
        case "code":
            fence = "`" + max(["``", *re.findall("`+", block.text)], key=len)
            return f"{fence}\n{block.text}\n{fence}"
    return _escaped(markers.LEADER.sub(" … ", block.text))


def _figure(passage: Passage, result: Result, cutter: FigureCutter) -> str:
    block, number = passage.block, passage.page.number
    if result.pictures and (picture := cutter.cut(passage)):
        path = result.pictures.add(number, picture.content, picture.extension)
        target = _UNSAFE_IN_LINK.sub(_percent_encoded, path)
    elif block.outlines:
        target = f"#page={number}&box={','.join(map(str, figures.box(passage)))}"
    else:
        return ""
    # Simple parsers end the text at any bracket, even an escaped one.
    pieces = re.split(r"([\[\]])", _one_line(block.text))
    pieces[::2] = map(_inline, pieces[::2])
    pieces[1::2] = (f"&#{ord(bracket)};" for bracket in pieces[1::2])
    return f"![{''.join(pieces)}]({target})"


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in os.fsencode(found[0]))


def _pipe_rows(table: Table, passage: Passage) -> list[str]:
    rows = [["<br>".join(map(_inline, text.splitlines())) for text in row] for row in table.rows]
    if not passage.resumed:
        rows.insert(1, ["---"] * table.width)
    return [f"| {' | '.join(row)} |" for row in rows]


def _html_rows(table: Table, passage: Passage) -> list[str]:
    rows = [""] * table.height
    for cell in sorted(table.cells, key=lambda cell: cell.column):
        rows[cell.row] += _html_cell(cell, "th" if cell.row < table.header_rows else "td")
    start, end = ["<table>"] * (not passage.resumed), ["</table>"] * (not passage.unfinished)
    return [*start, *(f"<tr>{row}</tr>" for row in rows), *end]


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
