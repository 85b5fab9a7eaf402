"""Tables whose cells are all drawn. Their rules give spans and empty cells more exactly.

The network still decides what is a table, and adds the rows that have no rule between them.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from inkread.core.characters import is_hanzi
from inkread.layout import wording
from inkread.layout.arranging import grids
from inkread.layout.arranging.cells import Slot
from inkread.layout.arranging.grids import Grid
from inkread.layout.arranging.groups import Group, table_or_text
from inkread.layout.boxes import Piece
from inkread.layout.evidence.rules import Rules
from inkread.models.relations import PieceKind

FEWEST_TEXTS = 3
PASSAGE = 5  # pieces from which a framed area is a part of the page rather than a cell
IN_TABLES = 0.5  # of a grid's pieces must be cells to the network
MOST_OUTSIDE = 0.05  # of those tables' pieces may lie outside all grids
MOST_PLACES = 0.75  # of an area without rules must hold a cell each, for it to be divided
MOST_DIVIDED = 0.5  # of a column's cells may hold several columns
LOWEST_ROW = 0.9  # that could hold text; a lower one is a thick or double rule
EMPTY_SHARE = 0.45  # of the table, for a row or column of empty cells

Places = dict[tuple[int, int], list[Piece]]
Owners = dict[Piece, Group]
Predicted = dict[Piece, Slot]


def with_grids(groups: list[Group], rules: Rules, size: float) -> list[Group]:
    """Where a grid of rules agrees with the predicted tables in it, it replaces them."""
    predicted = {piece: slot for group in groups for slot in group.slots for piece in slot.pieces}
    found = sorted(grids.find(rules, size), key=_area)  # a frame may lie around a table
    outside = {p for p in predicted if not any(grid.place(p.x, p.y) for grid in found)}
    ruled: set[Group] = set()
    for grid in found:
        owners = {piece: group for group in groups if group not in ruled for piece in group.pieces}
        places = _places(grid, list(owners))
        if not _is_table(places, owners, outside):
            continue
        if undrawn := list(_undrawn_rows(places, predicted)):
            for y in undrawn:
                grid.divide(y)
            places = _places(grid, [piece for own in places.values() for piece in own])
        slots = _without_passages(list(_slots(grid, places, predicted)), owners)
        if sum(bool(slot.pieces) for slot in slots) >= FEWEST_TEXTS and _agree(slots, predicted):
            ruled.add(table := Group.table(_compacted(slots, grid, size)))
            groups = _replaced(groups, table)
    return groups


def _is_table(places: Places, owners: Owners, outside: set[Piece]) -> bool:
    """Whether a grid is a table, and all of it. `outside` is the cells that are in no grid."""
    inside = {piece for own in places.values() for piece in own}
    kinds = Counter(owners[piece].kind for piece in inside)
    cells = kinds[PieceKind.TABLE]
    if len(places) < FEWEST_TEXTS:
        return False
    if cells <= IN_TABLES * len(inside) and (kinds[PieceKind.FIGURE] or not _has_cells(places)):
        return False
    tables = {owners[piece] for piece in inside if owners[piece].slots}
    missed = sum(piece in outside for table in tables for piece in table.pieces)
    return missed <= MOST_OUTSIDE * cells


def _area(grid: Grid) -> float:
    (left, top), (right, bottom) = grid.corner(0, 0), grid.corner(-1, -1)
    return (right - left) * (bottom - top)


def _places(grid: Grid, pieces: Sequence[Piece]) -> Places:
    places: Places = defaultdict(list)
    for piece in pieces:
        if place := grid.place(piece.x, piece.y):
            places[place].append(piece)
    return dict(places)


def _has_cells(places: Places) -> bool:
    """One row with figures is the rest of a table; without, it is a menu or a row of buttons."""
    short = {place for place, own in places.items() if len(own) < PASSAGE}
    if len({row for row, _ in places}) == 1:
        figures = any(wording.NUMBER.fullmatch(own[0].text) for own in places.values())
        return figures and len(short) == len(places)
    return 2 * len(short) > len(places) > FEWEST_TEXTS


def _undrawn_rows(places: Places, predicted: Predicted) -> Iterator[float]:
    """Where predicted rows meet between two rules, as the items of an invoice do."""
    bands: dict[int, dict[int, dict[Piece, int]]] = defaultdict(lambda: defaultdict(dict))
    for (band, column), own in places.items():
        for piece in own:
            if (slot := predicted.get(piece)) and len(slot.rows) == 1:
                bands[band][slot.rows.start][piece] = column
    for by_row in bands.values():
        rows = sorted(by_row.values(), key=lambda row: min(piece.y for piece in row))
        # Cells must lie one above the other in several columns, and best in the first.
        # A lone hanzi is no sign of that: it may be part of a word that runs down its cell.
        filled = ({k for piece, k in row.items() if not _is_one_hanzi(piece)} for row in rows)
        counts = Counter(column for row in filled for column in row)
        if sum(count > 1 for count in counts.values()) + (counts[min(counts, default=0)] > 1) > 2:
            for above, below in pairwise(rows):
                low, high = max(piece.y for piece in above), min(piece.y for piece in below)
                yield from [(low + high) / 2] if low < high else []


def _is_one_hanzi(piece: Piece) -> bool:
    return len(piece.text) == 1 and is_hanzi(piece.text)


def _slots(grid: Grid, places: Places, predicted: Predicted) -> Iterator[Slot]:
    for rectangle in grid.rectangles():
        for rows, columns in _cells_in(*rectangle, places, predicted):
            left, right = (grid.corner(rows[0], k)[0] for k in (columns.start, columns.stop))
            own = [each for place in product(rows, columns) for each in places.get(place, ())]
            in_header = any(predicted[each].in_header for each in own if each in predicted)
            yield Slot(rows, columns, right - left, own, in_header)


def _cells_in(
    rows: range, columns: range, places: Places, predicted: Predicted
) -> list[tuple[range, range]]:
    """Shading hides rules, so an area is divided if most of its places hold a cell of their own."""
    area = list(product(rows, columns))
    held = [{id(predicted.get(piece)) for piece in places[each]} for each in area if each in places]
    apart = len(set().union(*held)) == sum(map(len, held))
    if len(held) > 1 and apart and len(held) >= MOST_PLACES * len(area):
        return [(range(row, row + 1), range(column, column + 1)) for row, column in area]
    return [(rows, columns)]


def _without_passages(slots: list[Slot], owners: Owners) -> list[Slot]:
    """A frame around a table may also hold its caption and notes, or all the page's text."""
    filled = [slot for slot in slots if slot.pieces]
    body = [slot for slot in filled if owners[slot.pieces[0]].kind != PieceKind.RUNNING_HEAD]
    in_row = Counter(slot.rows.start for slot in body)
    cells = [
        slot
        for slot in body
        if in_row[slot.rows.start] > 1 or any(owners[piece].slots for piece in slot.pieces)
    ]
    if not cells:
        return []
    first, last = min(slot.rows.start for slot in cells), max(slot.rows.stop for slot in cells)
    top = max((slot.rows.stop for slot in filled if slot.rows.stop <= first), default=0)
    bottom = min((slot.rows.start for slot in filled if slot.rows.start >= last), default=math.inf)
    return [slot for slot in slots if top < slot.rows.stop and slot.rows.start < bottom]


def _agree(slots: list[Slot], predicted: Predicted) -> bool:
    """They do not if, within a ruled column, the network finds columns that space alone divides."""
    divided: dict[range, list[bool]] = defaultdict(list)
    for slot in slots:
        columns = {predicted[each].columns.start for each in slot.pieces if each in predicted}
        divided[slot.columns] += [len(columns) > 1] * bool(slot.pieces)
    usual = [each for each in divided.values() if len(each) >= max(map(len, divided.values())) / 2]
    several = len({slot.columns.start for slot in slots if slot.pieces}) > 1
    return several and not any(sum(each) > max(MOST_DIVIDED * len(each), 1) for each in usual)


def _replaced(groups: list[Group], table: Group) -> list[Group]:
    """The table takes the place of the first group that loses pieces to it."""
    taken, result = set(table.pieces), []
    for group in groups:
        if taken.isdisjoint(group.pieces):
            result.append(group)
            continue
        result += [] if table in result else [table]
        if group.slots:
            kept = (s._replace(pieces=[p for p in s.pieces if p not in taken]) for s in group.slots)
            rest = [slot for slot in kept if slot.pieces]
            starts = {slot.rows.start for slot in rest}, {slot.columns.start for slot in rest}
            result += table_or_text(_renumbered(rest, *starts))
        elif pieces := [piece for piece in group.pieces if piece not in taken]:
            result.append(Group(group.kind, pieces))
    return result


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
    return _renumbered([*filled, *empty], tops, lefts)


def _renumbered(slots: list[Slot], tops: set[int], lefts: set[int]) -> list[Slot]:
    """With only the rows and the columns that start at these."""
    starts = sorted(tops), sorted(lefts)

    def renumbered(old: range, starts: list[int]) -> range:
        return range(bisect_left(starts, old.start), bisect_left(starts, old.stop))

    moved = (
        Slot(renumbered(slot.rows, starts[0]), renumbered(slot.columns, starts[1]), *slot[2:])
        for slot in slots
    )
    return [slot for slot in moved if slot.rows and slot.columns]
