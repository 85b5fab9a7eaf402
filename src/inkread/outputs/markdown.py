"""CommonMark, with GitHub's tables. What was read is escaped, so it can never become markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import add
from typing import IO

from inkread.core.results import Block, Table
from inkread.outputs.result import Result

_INLINE = re.compile(
    r"[\\`*|]|(?<![^\W_])_|_(?![^\W_])|~(?=.*~)|\[(?=.*\][(:\[])|\$(?=\S.*\S\$(?!\d))"
)
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|\S*@)")
_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=>|#+(?: |$)|[-+](?: |-|$)))")
_BULLET = re.compile(r"(?:[•●○◦■▪◆◇►▶➢·]|[-–—] ) ?")
_LEADER = re.compile(r"(?: ?[.·…]){6,} ?")
_NUMBER = re.compile(r"(\d{1,3}[.)]) ?")


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    for index, part in enumerate(part for result in results for part in _parts(result)):
        file.write(b"\n" * (index > 0) + part.encode() + b"\n")


def _parts(result: Result) -> Iterator[str]:
    if result.titled:
        yield f"# {_escaped(result.title)}"
    for page in result.pages:
        marked = ((_item(block), block) for block in page.blocks)
        for is_list, run in groupby(marked, lambda each: bool(each[0])):
            parts = [item or _block(block) for item, block in run]
            yield from ["\n".join(parts)] if is_list else parts


def _item(block: Block) -> str | None:
    """Markdown has bullets and numbers. Other markers, and check boxes, stay in the text."""
    if block.kind != "item":
        return None
    if bullet := _BULLET.match(block.text):
        return f"- {_escaped(block.text[bullet.end() :])}"
    if number := _NUMBER.match(block.text):
        return f"{number[1]} {_escaped(block.text[number.end() :])}"
    return None


def _block(block: Block) -> str:
    if block.table:
        return _table(block.table)
    if block.kind == "heading":
        return "#" * block.level + " " + re.sub(r" (?=#+$)", r" \\", _inline(block.text))
    return _escaped(_LEADER.sub(" … ", block.text))


def _table(table: Table) -> str:
    header, *body = (
        [_inline(text).replace("\n", "<br>") for text in row] for row in _narrowed(table)
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _narrowed(table: Table) -> list[list[str]]:
    """Merges the columns that exist only because of merged cells, which Markdown lacks."""
    columns: list[tuple[str, ...]] = []
    spanned: Counter[int] = Counter()  # the rows in which a column only continues a merged cell
    for cell in table.cells:
        for index in range(cell.column + 1, cell.column + cell.column_span):
            spanned[index] += cell.row_span
    for index, column in enumerate(zip(*table.rows, strict=True)):
        merged = 2 * spanned[index] > len(column)
        if merged and not any(map(all, zip(columns[-1], column, strict=True))):
            columns[-1] = tuple(map(add, columns[-1], column))
        else:
            columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _escaped(text: str) -> str:
    return _OPENING.sub(r"\1\\", _inline(text))


def _inline(text: str) -> str:
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", _INLINE.sub(r"\\\g<0>", text)))
