"""Builds a table from pieces whose places in a grid are known."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from inkread.core.characters import is_hanzi_or_kana
from inkread.core.results import Block, Cell, Line, Table
from inkread.layout import wording
from inkread.layout.boxes import Piece, joined, row_of
from inkread.layout.rows import rows

LONG = 9
PADDING = 2.5  # that a cell may have beside its text, on both sides together


class Slot(NamedTuple):
    """`width` is the room that the cell's text has, in pixels."""

    rows: range
    columns: range
    width: float
    pieces: list[Piece]
    in_header: bool = False


def without_overlaps(slots: Sequence[Slot]) -> list[Slot]:
    """Row by row. A cell whose place is taken gives up its span, or joins the one there."""
    taken: dict[tuple[int, int], Slot] = {}
    kept = []
    for slot in sorted(slots, key=lambda slot: len(slot.rows) * len(slot.columns)):
        places = list(product(slot.rows, slot.columns))
        if not (free := [place for place in places if place not in taken]):
            taken[places[0]].pieces.extend(slot.pieces)
            continue
        top, left = bottom, right = free[0]
        while right in slot.columns and (top, right) not in taken:
            right += 1
        while bottom in slot.rows and all((bottom, k) not in taken for k in range(left, right)):
            bottom += 1
        kept.append(
            Slot(range(top, bottom), range(left, right), slot.width, [*slot.pieces], slot.in_header)
        )
        taken.update(dict.fromkeys(product(kept[-1].rows, kept[-1].columns), kept[-1]))
    return sorted(kept, key=lambda slot: (slot.rows.start, slot.columns.start))


def table(slots: Sequence[Slot]) -> Block:
    """Places that no slot takes become empty cells."""
    taken = {place for slot in slots for place in product(slot.rows, slot.columns)}
    height, width = (max(place[axis] for place in taken) + 1 for axis in (0, 1))
    free = (place for place in product(range(height), range(width)) if place not in taken)
    cells = [*map(_cell, slots), *(Cell(*place, 1, 1, "", ()) for place in free)]
    cells.sort(key=lambda cell: (cell.row, cell.column))
    return Block.of(Table(tuple(cells), _header_rows(slots, height)))


def _header_rows(slots: Sequence[Slot], height: int) -> int:
    """Down to the first row that is mostly not header. No merged cell crosses that border."""
    votes = [0] * height
    for slot in slots:
        for row in slot.rows if slot.pieces else ():
            votes[row] += 1 if slot.in_header else -1
    count = next((row for row, vote in enumerate(votes) if vote <= 0), 0)
    while count and any(slot.rows.start < count < slot.rows.stop for slot in slots):
        count -= 1
    return count


def _goes_on(above: str, text: str) -> bool:
    figures = text[0].isdigit() and above[-1].isdigit()
    starts = wording.MARKER.match(text) or (
        wording.is_labelled(text) and wording.is_labelled(above)
    )
    return not (figures or starts or wording.change_script(above, text))


def _cell(slot: Slot) -> Cell:
    """Text that only wrapped is joined; lines that were meant as lines stay so."""
    paragraphs: list[list[str]] = []
    lines: list[Line] = []
    room = 0.0
    for piece in map(joined, rows(slot.pieces)):
        text, own = row_of([piece])
        needed = wording.first_word_width(text) + PADDING
        if paragraphs and room < needed * piece.size and _goes_on(paragraphs[-1][-1], text):
            paragraphs[-1].append(text)
        else:
            paragraphs.append([text])
        lines += own
        # Nobody ends a long line of Chinese on purpose without a mark.
        unfinished = is_hanzi_or_kana(text[-1]) and piece.width > LONG * piece.size
        room = 0 if unfinished else slot.width - piece.width
    text = "\n".join(map(wording.unwrapped, paragraphs))
    place = slot.rows.start, slot.columns.start, len(slot.rows), len(slot.columns)
    return Cell(*place, text, tuple(lines))
