"""Makes a block of each group: its text, and the level of a heading or an item."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from inkread.core.characters import is_wide
from inkread.core.results import Block, Kind, Line, Polygon
from inkread.layout import wording
from inkread.layout.arranging import cells, ranks
from inkread.layout.arranging.groups import Group
from inkread.layout.boxes import Piece, lines_of, row_of, usual_size
from inkread.layout.rows import rows
from inkread.models.relations import PieceKind

WIDEST_SPACE, WIDEST_TAB = 1.8, 5  # within a line of text; after a list's marker
NESTED = 0.8  # the least indent of an inner item
_KINDS: dict[PieceKind, Kind] = {
    PieceKind.CAPTION: "caption",
    PieceKind.RUNNING_HEAD: "running_head",
    PieceKind.FORMULA: "formula",
    PieceKind.FOOTNOTE: "footnote",
}


def of(groups: Sequence[Group]) -> Iterator[Block]:
    headings = [group.pieces for group in groups if group.kind == PieceKind.HEADING]
    levels = iter(ranks.levels([(_flowed(rows(own))[0], usual_size(own)) for own in headings]))
    open_items: list[Piece] = []  # the first piece of the latest item at each depth
    for group in groups:
        by_row = rows(group.pieces)
        if group.slots:
            yield cells.table(group.slots)
        elif group.kind == PieceKind.CODE:
            yield _code(by_row)
        elif group.kind == PieceKind.HEADING:
            yield Block("heading", *_flowed(by_row), next(levels))
        elif group.kind == PieceKind.FIGURE:
            yield _figure(group.pieces)
        elif group.kind != PieceKind.TEXT:
            yield Block(_KINDS[group.kind], *_flowed(by_row))
        elif _is_spread(by_row):
            yield Block("row", *_flowed([_side_by_side(by_row)]))
        elif _is_item((flowed := _flowed(by_row))[0]):
            open_items = _nested(open_items, by_row[0][0])
            yield Block("item", *flowed, len(open_items))
            continue
        else:
            yield Block("paragraph", *flowed)
        open_items = []


def row_block(pieces: list[Piece]) -> Block:
    """A row of text as a paragraph of its own."""
    return Block("paragraph", *row_of(pieces))


def watermark_block(lines: list[Line]) -> list[Block]:
    """A watermark is page furniture, as a running head is. It has no block if it has no lines."""
    text = " ".join(line.text for line in lines)
    return [Block("running_head", text, tuple(lines))] if lines else []


def seal_block(pieces: Sequence[Piece], outline: Polygon) -> Block:
    return replace(_figure(pieces), polygon=outline)


def _figure(pieces: Sequence[Piece]) -> Block:
    """The strokes of a drawing are no blanks."""
    by_row = [lines_of(row) for row in rows(pieces)]
    text = wording.unwrapped(" ".join(line.text for line in row) for row in by_row)
    return Block("figure", text, tuple(line for row in by_row for line in row))


def _flowed(by_row: list[list[Piece]]) -> tuple[str, tuple[Line, ...]]:
    texts, lines = zip(*map(row_of, by_row), strict=True)
    return wording.unwrapped(texts), tuple(line for row in lines for line in row)


def _is_spread(by_row: list[list[Piece]]) -> bool:
    """Whether texts stand side by side with room between them, as a label and its value do."""
    row = _side_by_side(by_row)
    if any(second.left < first.right - second.size for first, second in pairwise(row)):
        return False
    for first, second in pairwise(row):
        marks = first is row[0] and wording.MARKER.fullmatch(first.text)
        if second.left - first.right > (WIDEST_TAB if marks else WIDEST_SPACE) * second.size:
            return True
    return len(by_row) > 1 and max(p.y for p in row) - min(p.y for p in row) < 1.3 * row[0].size


def _side_by_side(by_row: list[list[Piece]]) -> list[Piece]:
    return sorted((piece for row in by_row for piece in row), key=lambda piece: piece.left)


def _is_item(text: str) -> bool:
    marker = wording.MARKER.match(text)
    return marker is not None and any(map(str.isalnum, text[marker.end() :]))


def _nested(open_items: list[Piece], first: Piece) -> list[Piece]:
    if open_items and first.y < open_items[-1].y:  # in the next column
        return [first]
    outer = [each for each in open_items if first.left - each.left > NESTED * first.size]
    return [*outer, first]


def _code(by_row: list[list[Piece]]) -> Block:
    """Keeps the indentation and the empty lines."""
    pieces = [piece for row in by_row for piece in row]
    columns = [len(piece.text) + sum(map(is_wide, piece.text)) for piece in pieces]
    step = max(sum(piece.width for piece in pieces) / sum(columns), 1)
    pitch = min((below[0].y - above[0].y for above, below in pairwise(by_row)), default=1)
    pitch = max(pitch, median(piece.size for piece in pieces))
    indents: dict[float, int] = {}
    margin = start = min(row[0].left for row in by_row)
    for left in sorted(row[0].left for row in by_row):
        start = left if left - start > 0.8 * step else start  # boxes hug the ink
        indents[left] = round((start - margin) / step)
    lines, text = [lines_of(row) for row in by_row], ""
    for index, (row, own) in enumerate(zip(by_row, lines, strict=True)):
        breaks = index and min(max(round((row[0].y - by_row[index - 1][0].y) / pitch), 1), 3)
        text += "\n" * breaks + " " * indents[row[0].left] + " ".join(line.text for line in own)
    return Block("code", text, tuple(line for own in lines for line in own))
