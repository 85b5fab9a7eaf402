"""A document as one line of JSON, and back. `result.schema.json` describes the fields."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import IO, Any, get_args

from inkread.core.errors import InputError
from inkread.core.results import Block, Cell, Char, Document, Kind, Line, Page, Polygon, Table, Word
from inkread.outputs.result import Result

VERSION = 1
Json = dict[str, Any]


def write(results: Iterable[Result], file: IO[bytes]) -> None:
    for result in results:
        file.write(b'{"version":%d,"source":%s,"pages":[' % (VERSION, _encoded(result.name)))
        for index, page in enumerate(result.pages):
            file.write(b"," * (index > 0) + _encoded(_page(page)))
        file.write(b"]}\n")


def from_json(text: str | bytes) -> Document:
    """The document in one line of inkread's JSON."""
    with parsing():
        content = json.loads(text)
        check_version(int(content["version"]))
        return Document(content["source"], tuple(map(read_page, content["pages"], count(1))))


def check_version(version: int) -> None:
    if version != VERSION:
        raise InputError(f"the JSON has format version {version}; update inkread")


@contextmanager
def parsing() -> Iterator[None]:
    """Turns what wrong JSON raises into an InputError."""
    try:
        yield
    except json.JSONDecodeError as error:
        several = error.msg == "Extra data"
        cause = "it holds several documents; load a line at a time" if several else error
        raise InputError(f"not one result in JSON: {cause}") from error
    except KeyError as error:
        raise InputError(f"not inkread's JSON: the field {error} is missing") from error
    except (
        TypeError,
        ValueError,
        IndexError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(f"not inkread's JSON: {error}") from error


def _encoded(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")  # a file name need not be valid Unicode


def _page(page: Page) -> Json:
    lines, tables = page.lines, count()
    places = {id(line): place for place, line in enumerate(lines)}

    def holding(part: Block | Cell) -> Json:
        return {"text": part.text, "lines": [places[id(line)] for line in part.lines]}

    def block(block: Block) -> Json:
        details = {"level": block.level, "polygon": block.polygon}
        given = {name: value for name, value in details.items() if value}
        given |= {} if block.continued is None else {"continued": block.continued}
        table = {"table": next(tables)} if block.table else {}
        return {"kind": block.kind, **holding(block), **given, **table}

    def cell(cell: Cell) -> Json:
        spans = {"row_span": cell.row_span, "column_span": cell.column_span}
        return {"row": cell.row, "column": cell.column, **spans, **holding(cell)}

    return {
        "number": page.number,
        "width": page.width,
        "height": page.height,
        "dpi": page.dpi,
        "angle": page.angle,
        "text_replaced": page.text_replaced,
        "hidden_text": page.hidden_text,
        "lines": [
            _placed(line, embedded=line.embedded, words=[*map(_word, line.words)]) for line in lines
        ],
        "blocks": [*map(block, page.blocks)],
        "tables": [
            {"header_rows": table.header_rows, "cells": [*map(cell, table.cells)]}
            for table in page.tables
        ],
    }


def _word(word: Word) -> Json:
    return _placed(word, chars=[*map(_placed, word.chars)])


def _placed(item: Line | Word | Char, **parts: Any) -> Json:
    return {"text": item.text, "confidence": item.confidence, "polygon": item.polygon, **parts}


def read_lines(page: Json) -> list[Line]:
    return [
        Line(
            *_read_placed(line), tuple(map(_read_word, line["words"])), line.get("embedded", False)
        )
        for line in page["lines"]
    ]


def read_page(page: Json, number: int, loaded: Sequence[Line] = ()) -> Page:
    """The fields that have a default here were added to the format after its release."""
    lines = loaded or read_lines(page)

    def held(part: Json) -> tuple[Line, ...]:
        return tuple(lines[int(place)] for place in part["lines"])

    def cell(cell: Json) -> Cell:
        row, column, *spans = (
            int(cell[key]) for key in ("row", "column", "row_span", "column_span")
        )
        return Cell(row, column, spans[0], spans[1], _text(cell["text"]), held(cell))

    def block(block: Json) -> Block:
        own, kind = held(block), block.get("kind", "row")
        if kind not in get_args(Kind):
            raise ValueError(f"{kind!r} is no kind of block")
        text = _text(block.get("text", " ".join(line.text for line in own)))
        table = tables[int(block["table"])] if kind == "table" else None
        polygon = _read_polygon(block["polygon"]) if "polygon" in block else ()
        continued = None if block.get("continued") is None else bool(block["continued"])
        return Block(kind, text, own, int(block.get("level", 0)), table, polygon, continued)

    tables = [
        Table(tuple(map(cell, table["cells"])), int(table.get("header_rows", 0)))
        for table in page.get("tables", ())
    ]
    width, height, angle = (int(page[key]) for key in ("width", "height", "angle"))
    facts = int(page.get("number", number)), page.get("dpi")
    flags = page.get("text_replaced", False), page.get("hidden_text", False)
    return Page(width, height, angle, tuple(map(block, page["blocks"])), *facts, *flags)


def _read_word(word: Json) -> Word:
    return Word(*_read_placed(word), tuple([Char(*_read_placed(char)) for char in word["chars"]]))


def _read_placed(item: Json) -> tuple[str, float, Polygon]:
    return _text(item["text"]), float(item["confidence"]), _read_polygon(item["polygon"])


def _read_polygon(points: list[list[float]]) -> Polygon:
    if len(points) < 4:
        raise ValueError("a polygon has fewer than four points")
    return tuple([(float(x), float(y)) for x, y in points])


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is no text")
    return value
