"""Tables without upright rules: rows whose pieces keep to the same columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from inkread.core.results import Block
from inkread.layout import cells, wording
from inkread.layout.boxes import Piece, usual_size
from inkread.layout.cells import Slot
from inkread.layout.rows import level

Row = list[Piece]

LEAST_GUTTER = 0.3
WIDEST_PITCH = 5
MOST_LONE_ROWS = 4  # of one piece each, in succession
TIGHTER = 0.82  # than the table's rows, for the lines within a cell


@dataclass(eq=False)
class _Column:
    left: float
    right: float
    pieces: list[Piece]

    def meets(self, piece: Piece) -> bool:
        slack = LEAST_GUTTER * piece.size
        return piece.left < self.right + slack and self.left < piece.right + slack

    @property
    def is_aligned(self) -> bool:
        sides = zip(*((piece.left, piece.x, piece.right) for piece in self.pieces), strict=True)
        return min(map(_spread, sides)) < 0.5 * self.pieces[0].size


def divide(rows: list[Row]) -> Iterator[Block | list[Row]]:
    """The tables, and the runs of other rows around them."""
    done = start = 0
    while start < len(rows):
        body = rows[start : _reach(rows, start)]
        if len(body) > 1:
            above = rows[start - 1] if start > done else []
            columns = _columns(body)
            header = above if _is_header(above, body, columns) else []
            if _is_table(header, body, columns):
                yield rows[done : start - bool(header)]
                yield _table(header, body, columns)
                done = start + len(body)
        start = max(done, start + max(len(body) // 2, 1))
    yield rows[done:]


def _reach(rows: list[Row], start: int) -> int:
    """Where the rows that share columns with this one end."""
    if len(rows[start]) < 2:
        return start
    columns, stop, widest = _columns([rows[start]]), start + 1, 0.0
    size = usual_size(rows[start])
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        pitch = level(row) - level(above)
        if pitch > (max(1.9 * widest, 2.6 * size) if widest else WIDEST_PITCH * size):
            break
        met = [[column for column in columns if column.meets(piece)] for piece in row]
        if any(sum(len(each.pieces) > 1 or index == start + 1 for each in own) > 1 for own in met):
            break  # it lies across a gutter
        if index == start + 1 and any(a and a == b for a, b in pairwise(met)):
            break  # the first row does
        if len(columns := _widened(columns, row)) < 2 or index - stop >= MOST_LONE_ROWS:
            break
        if len(row) > 1 or (index == stop and _wraps(above, row, columns, widest)):
            stop = index + 1
        widest = max(widest, pitch)
    return stop


def _columns(rows: Sequence[Row]) -> list[_Column]:
    return _widened([], [piece for row in rows for piece in row])


def _widened(columns: list[_Column], pieces: Row) -> list[_Column]:
    for piece in pieces:
        main, *others = [each for each in columns if each.meets(piece)] or [
            _Column(piece.left, piece.right, [])
        ]
        if not main.pieces:
            columns.append(main)
        main.left = min(piece.left, main.left, *(each.left for each in others))
        main.right = max(piece.right, main.right, *(each.right for each in others))
        main.pieces += [piece, *(each for other in others for each in other.pieces)]
        columns = [each for each in columns if each not in others]
    return sorted(columns, key=lambda column: column.left)


def _wraps(above: Row, row: Row, columns: list[_Column], pitch: float) -> bool:
    """Whether `row` goes on with cells of the row above. The rows are `pitch` pixels apart."""
    step, size = level(row) - level(above), usual_size([*above, *row])
    sparse = min(len(above), len(row)) < len(columns)
    if step > 1.75 * size or not (sparse or any(map(_breaks_off, above))):
        return False
    pairs = [(a, b) for b in row for a in above if a.is_above_or_below(b)]
    if any(wording.NUMBER.fullmatch(a.text) and wording.NUMBER.fullmatch(b.text) for a, b in pairs):
        return False
    if step < max(TIGHTER * pitch, 0.95 * size):
        return True
    if len(row) > 1 or not pairs:
        return False
    upper, lower = pairs[0]
    full = next(each.right for each in columns if each.meets(upper)) - upper.right < 4 * upper.size
    runs_on = lower.text[0].islower() or not lower.text[0].isascii()
    return full and runs_on and upper.width > max(7 * upper.size, 0.8 * lower.width)


def _breaks_off(piece: Piece) -> bool:
    return (
        piece.width > 12 * piece.size and piece.is_prose and not wording.ends_sentence(piece.text)
    )


def _is_header(row: Row, body: list[Row], columns: list[_Column]) -> bool:
    """A header's cells may span columns or be spaced out, so the body is found without it."""
    if len(row) < 2 or any(wording.is_labelled(piece.text) for piece in row):
        return False
    close = level(body[0]) - level(row) < 1.5 * (level(body[1]) - level(body[0]))
    spans = {_span(piece, columns) for piece in row}
    apart = sum(map(len, spans)) == len({k for span in spans for k in span})
    return close and apart and len(spans) > 1 and all(spans)


def _is_table(header: Row, body: list[Row], columns: list[_Column]) -> bool:
    full = [row for row in (header, *body) if len(row) > 1]
    shared = [column for column in columns if len(column.pieces) > 1]
    if len(shared) < (2 if len(full) > 2 else 3) or len(shared) < 0.6 * len(columns):
        return False
    if sum(column.is_aligned for column in shared) < 0.7 * len(shared):
        return False
    is_form = sum(any(wording.is_labelled(each.text) for each in row) for row in full)
    is_list = len(columns) == 2 and all(wording.MARKER.fullmatch(row[0].text) for row in full)
    last = [row[-1].text.strip(". …") for row in full]
    pages = [int(text) for text in last if text.isdecimal() and len(text) < 5]
    is_contents = len(columns) < 4 and len(pages) == len(last) and pages == sorted(pages)
    is_contents |= sum(any(wording.LEADER.search(each.text) for each in row) for row in full) > 1
    return not (is_form > len(full) / 2 or is_list or is_contents)


def _table(header: Row, body: list[Row], columns: list[_Column]) -> Block:
    pitches = sorted(level(b) - level(a) for a, b in pairwise(body))
    pitch = pitches[len(pitches) * 3 // 4]
    merged = [list(header), list(body[0])] if header else [list(body[0])]
    for above, row in pairwise(body):
        if _wraps(above, row, columns, pitch):
            merged[-1] += row
        else:
            merged.append(list(row))
    slots: dict[tuple[int, range], Slot] = {}
    for number, row in enumerate(merged):
        for piece in row:
            span = _span(piece, columns)
            width = columns[span[-1]].right - columns[span[0]].left
            slot = Slot(range(number, number + 1), span, width, [])
            slots.setdefault((number, span), slot).pieces.append(piece)
    return cells.table(list(slots.values()))


def _span(piece: Piece, columns: list[_Column]) -> range:
    met = [
        k for k, each in enumerate(columns) if piece.left <= each.right and each.left <= piece.right
    ]
    return range(met[0], met[-1] + 1) if met else range(0)


def _spread(values: Sequence[float]) -> float:
    middle = median(values)
    return median(abs(value - middle) for value in values)
