"""Tables whose cells are drawn: text is sorted into a grid of rules."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from inkread.layout import cells, grids, wording
from inkread.layout.boxes import Inset, Piece, inset
from inkread.layout.cells import Slot
from inkread.layout.grids import Grid
from inkread.layout.rows import level, rows
from inkread.layout.rules import Rules

PASSAGE = 5  # rows of text from which a framed area is a part of the page rather than a cell
LOWEST_ROW = 0.9  # that could hold text; a lower one is a thick or double rule
EMPTY_SHARE = 0.45  # of the table, for a row or column of empty cells

Places = dict[tuple[int, int], list[Piece]]


def extract(pieces: list[Piece], rules: Rules, size: float) -> tuple[list[Inset], list[Piece]]:
    """The tables, and the pieces that are in none."""
    tables = []
    for grid in sorted(grids.find(rules, size), key=_area):  # a frame may lie around a table
        places = _places(grid, pieces)
        if len(places) < 3:
            continue
        if undrawn := list(_undrawn_rows(grid, places)):
            for y in undrawn:
                grid.divide(y)
            places = _places(grid, [piece for own in places.values() for piece in own])
        slots = _without_passages(list(_slots(grid, places)))
        if _is_table(slots):
            taken = {piece for slot in slots for piece in slot.pieces}
            tables.append(inset(list(taken), [cells.table(_compacted(slots, grid, size))]))
            pieces = [piece for piece in pieces if piece not in taken]
    return tables, pieces


def _area(grid: Grid) -> float:
    (left, top), (right, bottom) = grid.corner(0, 0), grid.corner(-1, -1)
    return (right - left) * (bottom - top)


def _places(grid: Grid, pieces: Sequence[Piece]) -> Places:
    places: Places = defaultdict(list)
    for piece in pieces:
        if place := grid.place(piece.x, piece.y):
            places[place].append(piece)
    return dict(places)


def _undrawn_rows(grid: Grid, places: Places) -> Iterator[float]:
    """Where rows meet without a rule, as the items of an invoice do."""
    bands: dict[int, dict[Piece, int]] = defaultdict(dict)
    for (band, column), own in places.items():
        bands[band] |= dict.fromkeys(own, column)
    for columns in bands.values():
        texts, first = rows(columns), min(columns.values())
        filled = [{columns[piece] for piece in row} for row in texts]
        starts = [k for k, own in enumerate(filled) if len(own) > 1 and first in own]
        figures = sum(any(wording.NUMBER.fullmatch(each.text) for each in texts[k]) for k in starts)
        wrapped = sum(wording.is_running(piece.text) for piece in columns) > len(columns) / 4
        if figures > 1 or (len(starts) > 2 and len(bands) < 4 and not wrapped):
            yield from ((level(texts[k - 1]) + level(texts[k])) / 2 for k in starts[1:])


def _slots(grid: Grid, places: Places) -> Iterator[Slot]:
    for own_rows, own_columns in grid.rectangles():
        parts = [own_columns]
        # A shaded header hides the rules between its cells.
        if len(own_rows) == 1 and all((own_rows[0], k) in places for k in own_columns):
            parts = [range(k, k + 1) for k in own_columns]
        for columns in parts:
            left, right = (grid.corner(own_rows[0], k)[0] for k in (columns.start, columns.stop))
            own = [each for place in product(own_rows, columns) for each in places.get(place, ())]
            yield Slot(own_rows, columns, right - left, own)


def _without_passages(slots: list[Slot]) -> list[Slot]:
    """A frame around the page may join the table; what lies above and below it is not a row."""
    width = max(slot.columns.stop for slot in slots)
    for end in 0, -1:
        if slots and len(slots[end].columns) == width and len(rows(slots[end].pieces)) >= PASSAGE:
            del slots[end]
    return slots


def _is_table(slots: list[Slot]) -> bool:
    filled = [(slot, rows(slot.pieces)) for slot in slots if slot.pieces]
    if len(filled) < 3 or len({slot.columns.start for slot, _ in filled}) < 2:
        return False
    is_one_row = len({slot.rows.start for slot in slots}) < 2
    if is_one_row and not any(wording.NUMBER.fullmatch(row[0][0].text) for _, row in filled):
        return False  # with figures it is a table's last row; without, a menu or a row of buttons
    in_passages = sum(len(texts) for _, texts in filled if len(texts) >= 2 * PASSAGE)
    if in_passages > 0.7 * sum(len(texts) for _, texts in filled):
        return False
    # If a column is further divided by space alone, alignment finds the cells better.
    divided: dict[range, list[bool]] = defaultdict(list)
    for slot, texts in filled:
        gaps = ((b.left - a.right) / a.size for a, b in pairwise(texts[0]))
        divided[slot.columns].append(max(gaps, default=0) > 1.5)
    return not any(len(each) >= max(len(filled) / 4, 3) and all(each) for each in divided.values())


def _compacted(slots: list[Slot], grid: Grid, size: float) -> list[Slot]:
    """Without the slivers between double rules, and the dividers at which no cell starts."""
    filled = [slot for slot in slots if slot.pieces]
    empty = [slot for slot in slots if not slot.pieces and slot.width > size]
    tops, lefts = {slot.rows.start for slot in filled}, {slot.columns.start for slot in filled}
    # A row or column without text counts if its empty cells reach across most of the table.
    widths: dict[int, float] = defaultdict(float)
    heights: dict[int, float] = defaultdict(float)
    for slot in empty:
        top, bottom = (grid.corner(k, slot.columns[0])[1] for k in (slot.rows[0], slot.rows.stop))
        if bottom - top > LOWEST_ROW * size:
            widths[slot.rows.start] += slot.width
            heights[slot.columns.start] += bottom - top
    (left, top), (right, bottom) = grid.corner(0, 0), grid.corner(-1, -1)
    tops |= {row for row, width in widths.items() if width > EMPTY_SHARE * (right - left)}
    lefts |= {column for column, height in heights.items() if height > EMPTY_SHARE * (bottom - top)}
    starts = sorted(tops), sorted(lefts)

    def renumbered(old: range, starts: list[int]) -> range:
        return range(bisect_left(starts, old.start), bisect_left(starts, old.stop))

    moved = (
        Slot(renumbered(slot.rows, starts[0]), renumbered(slot.columns, starts[1]), *slot[2:])
        for slot in (*filled, *empty)
    )
    return [slot for slot in moved if slot.rows and slot.columns]
