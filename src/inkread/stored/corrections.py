"""Makes all copies of a page's text agree with the one that a person has corrected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inkread.core.json_fields import field
from inkread.core.results import Block, Cell, Line, Page, Polygon, Table, bounds
from inkread.outputs import json_lines
from inkread.stored import indices, line_texts
from inkread.stored.indices import Owner
from inkread.stored.merging import LineEdit, merge
from inkread.stored.rewriting import rewritten


def applied(content: Any, place: int) -> Page:
    """From a page's JSON, which is changed. `place` counts the pages from 1."""
    lines = field(content, "lines", list)
    readings = [line_texts.readings(line) for line in lines]
    for line in lines:
        line.setdefault("confidence", 1)
        for word in line.setdefault("words", []):
            word.setdefault("chars", [word.copy()])
    _mend_indices(content, readings)
    loaded = json_lines.read_lines(content)
    page = json_lines.read_page(content, place, loaded)
    edits = {id(line): LineEdit(*each) for line, each in zip(loaded, readings, strict=True)}
    corrector = _Corrector(edits, page)
    blocks = [each for block in page.blocks if (each := corrector.block(block))]
    # A searchable PDF would otherwise keep its own, wrong text.
    replaced = any(line.embedded and corrector.is_edited(line) for line in loaded)
    return replace(page, blocks=tuple(blocks), text_replaced=page.text_replaced or replaced)


def _mend_indices(content: Any, readings: Sequence[tuple[str, str]]) -> None:
    """Afterwards each line is in at most one block or cell. An added line gets its own block."""
    blocks, tables = field(content, "blocks", list), field(content, "tables", list, [])
    parts = [part for block in blocks for part in _cells_of(block, tables) or [block]]
    owners = [
        Owner(field(part, "text", str, ""), [*map(int, field(part, "lines", list, []))])
        for part in parts
    ]
    has_texts = all("text" in part for part in parts)
    if shifted := has_texts and indices.have_shifted(owners, [read for read, _ in readings]):
        owners = indices.found_again(owners, readings)
    placed: set[int] = set()
    for part, (text, own) in zip(parts, owners, strict=True):
        part["lines"] = [index for index in own if index not in placed]
        part |= {"text": text} if has_texts else {}
        placed.update(own)
    used = {block["table"] for block in blocks if _cells_of(block, tables)}
    content["tables"] = [table if k in used else {"cells": []} for k, table in enumerate(tables)]
    for block in blocks:
        if cells := _cells_of(block, tables):
            own = [index for cell in cells for index in cell["lines"]]
            if own != block.get("lines") or shifted:  # its text is made from the cells again
                block |= {"lines": own, "text": ""}
    for index, (as_read, _) in enumerate(readings):
        if not as_read and index not in placed:
            before = (
                k for k, block in enumerate(blocks) if 0 <= min(block["lines"] or [-1]) < index
            )
            blocks.insert(
                max(before, default=-1) + 1, {"kind": "paragraph", "text": "", "lines": [index]}
            )


def _cells_of(block: Any, tables: list[Any]) -> list[Any]:
    if field(block, "kind", str, "row") != "table":
        return []
    return field(tables[field(block, "table", int)], "cells", list)


class _Corrector:
    def __init__(self, edits: dict[int, LineEdit], page: Page) -> None:
        self._edits = edits
        self._near: Polygon = _box(0, 0, page.width, min(page.height, 20))  # the latest line's

    def is_edited(self, line: Line) -> bool:
        edit = self._edits[id(line)]
        return edit.text != edit.as_read

    def block(self, block: Block) -> Block | None:
        """None if nothing is left of it."""
        if block.table:
            return self._table(block, block.table)
        text = merge(block.text, self._edits_of(block))
        lines = self._lines(block.lines, text, block.polygon or self._near)
        if not text.strip() and not block.polygon:
            return None
        return replace(block, text=text, lines=lines)

    def _table(self, block: Block, table: Table) -> Block:
        """The table's own text is a third copy. It counts where a cell and its lines agree."""
        copies = [LineEdit(edit.as_read, edit.as_read) for edit in self._edits_of(block)]
        if block.text and block.text != Block.of(table).text:
            merge(block.text, copies)
        in_table = dict(zip(map(id, block.lines), copies, strict=True))
        cells = []
        for cell in table.cells:
            edits = self._edits_of(cell)
            text = merge(cell.text, edits)
            if not any(map(self.is_edited, cell.lines)):
                for line, edit in zip(cell.lines, edits, strict=True):
                    edit.text = in_table[id(line)].text
                text = merge(text, edits) if any(map(self.is_edited, cell.lines)) else text
            place = self._near if cell.lines or not text else _place_of(cell, table) or self._near
            cells.append(replace(cell, text=text, lines=self._lines(cell.lines, text, place)))
        corrected = Block.of(replace(table, cells=tuple(cells)))
        if corrected.table == table and block.text and not any(c.text != c.as_read for c in copies):
            return block
        return replace(corrected, continued=block.continued)

    def _edits_of(self, part: Block | Cell) -> list[LineEdit]:
        return [self._edits[id(line)] for line in part.lines]

    def _lines(self, lines: Sequence[Line], text: str, place: Polygon) -> tuple[Line, ...]:
        """Text that was typed where no line is gets one at `place`, for hOCR, ALTO and PDF."""
        if not lines:
            return (rewritten(Line("", 1, place, ()), text),) if text.strip() else ()
        self._near = lines[-1].polygon
        edited = (
            rewritten(line, self._edits[id(line)].text) if self.is_edited(line) else line
            for line in lines
        )
        return tuple(line for line in edited if line.words)


def _place_of(cell: Cell, table: Table) -> Polygon:
    """Where the lines of its row cross those of its column, if both have any."""
    row = [line.polygon for c in table.cells if c.row == cell.row for line in c.lines]
    column = [line.polygon for c in table.cells if c.column == cell.column for line in c.lines]
    if not (row and column):
        return ()
    (left, _, right, _), (_, top, _, bottom) = bounds(column), bounds(row)
    return _box(left, top, right, bottom)


def _box(left: float, top: float, right: float, bottom: float) -> Polygon:
    return (left, top), (right, top), (right, bottom), (left, bottom)
