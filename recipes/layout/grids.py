"""Gives the cells of a tagged table their rows and columns, or takes a layout table apart."""

import re
from collections.abc import Callable, Sequence
from itertools import count, pairwise, product
from typing import NamedTuple

from parts import Box, DoubtfulError, Part, Slot, joined
from wording import CAPTION, MARKER, NOTE

SAME_EDGE, TALLEST_INLINE = 4, 45  # points
LONGEST_CELL = 500  # characters; a longer one may be a column of the page
_VALUE = re.compile(r"(?!(19|20)\d\d\b)[-–−+($€£¥ ]*\d[\d,. ]*[%) ]*")


class TaggedCell(NamedTuple):
    """Word gives no spans. It has a `merged` cell, without content, under one that goes on."""

    parts: list[Part]
    spans: tuple[int, int]
    clip: Box | None
    is_head: bool
    merged: bool


Row = list[TaggedCell]


def parts_of(rows: list[Row], starts_here: bool) -> list[Part]:
    """The table with the caption and notes that were put in its rows, or what it lays out."""
    filled = [index for index, row in enumerate(rows) if _parts(row)]
    if not filled:
        return []
    rows = rows[filled[0] : filled[-1] + 1]
    if _lays_out(rows):
        return _taken_apart(rows)
    if _is_only(rows[0], CAPTION):
        return _parts(rows[0]) + parts_of(rows[1:], starts_here)
    if _is_only(rows[-1], NOTE):
        return parts_of(rows[:-1], starts_here) + _parts(rows[-1])
    slots = _without_spacers(_with_signs_joined(_placed(rows)))
    height, width = max(s.rows.stop for s in slots), max(s.columns.stop for s in slots)
    if width == 1 and height > 6:
        raise DoubtfulError("a table of one column")
    if width == 1 or (height == 1 and starts_here) or _is_list(slots, width):
        return _as_text(rows)
    _check(rows, slots, height)
    table = joined((slot.content for slot in slots), "table")
    table.cells = slots
    heads = next((k for k, row in enumerate(rows) if not all(c.is_head for c in row)), 0)
    table.header_rows = min(heads, height - 1) or starts_here * _header_rows(slots)
    return [table]


def _parts(row: Row) -> list[Part]:
    return [part for cell in row for part in cell.parts]


def _is_only(row: Row, pattern: re.Pattern[str]) -> bool:
    filled = [cell for cell in row if cell.parts]
    return len(filled) == 1 and bool(pattern.match(filled[0].parts[0].text))


def _lays_out(rows: list[Row]) -> bool:
    parts = [part for row in rows for part in _parts(row)]
    large = any(p.cells or (p.kind == "figure" and p.box.height > TALLEST_INLINE) for p in parts)
    captions = sum(bool(CAPTION.match(part.text)) for part in parts)
    is_narrow = all(sum(bool(cell.parts) for cell in row) <= 1 for row in rows)
    if (large and not (captions or is_narrow or len(rows) == 1)) or (captions > 1 and not large):
        raise DoubtfulError("a table that may only lay out the page")
    return large


def _taken_apart(rows: list[Row]) -> list[Part]:
    """Figures side by side are read column by column, each with its caption and source."""
    cells, band = [], 0
    captions_lead = any(CAPTION.match(part.text) for part in _parts(rows[0]))
    for row in rows:
        captioned = any(CAPTION.match(part.text) for part in _parts(row))
        band += captioned and captions_lead
        cells += [((band, column), cell) for column, cell in enumerate(row)]
        band += captioned and not captions_lead
    return [part for _, cell in sorted(cells, key=lambda each: each[0]) for part in cell.parts]


def _is_list(slots: list[Slot], width: int) -> bool:
    markers = [slot.content.text for slot in slots if slot.columns == range(1)]
    return width == 2 and all(MARKER.fullmatch(text) for text in markers)


def _as_text(rows: list[Row]) -> list[Part]:
    parts = []
    for own in map(_parts, rows):
        if len(own) > 1 and MARKER.fullmatch(own[0].text):
            own[:2] = [joined(own[:2])]
        elif len(own) > 1 and all(part.box.overlap(own[0].box)[1] > 0 for part in own):
            is_text = all(part.kind != "figure" and len(part.lines) == 1 for part in own)
            own = [joined(own)] if is_text else own
        parts += own
    return parts


def _placed(rows: list[Row]) -> list[Slot]:
    cells = [cell for row in rows for cell in row if not cell.merged]
    has_spans = any(cell.spans != (1, 1) for cell in cells)
    placed = None if has_spans or not all(cell.clip for cell in cells) else _by_clips(rows)
    slots = placed or _by_count(rows, has_spans)
    taken = {place for slot in slots for place in product(slot.rows, slot.columns)}
    for slot in slots:
        while slot.rows.stop < len(rows) and any(cell.merged for cell in rows[slot.rows.stop]):
            if has_spans or any((slot.rows.stop, column) in taken for column in slot.columns):
                break
            slot.rows = range(slot.rows.start, slot.rows.stop + 1)
    return [slot for slot in slots if not slot.content.is_empty]


def _by_clips(rows: list[Row]) -> list[Slot] | None:
    clips = [[(cell, cell.clip) for cell in row if cell.clip] for row in rows]
    if any(a.right > b.left + SAME_EDGE for row in clips for (_, a), (_, b) in pairwise(row)):
        return None
    lefts = sorted(clip.left for row in clips for _, clip in row)
    edges = lefts[:1] + [b for a, b in pairwise(lefts) if b - a > SAME_EDGE]
    slots = []
    for index, row in enumerate(clips):
        for cell, clip in row:
            start = sum(edge <= clip.left for edge in edges) - 1
            stop = max(sum(edge < clip.right - SAME_EDGE for edge in edges), start + 1)
            slots.append(Slot(range(index, index + 1), range(start, stop), joined(cell.parts)))
    return slots


def _by_count(rows: list[Row], has_spans: bool) -> list[Slot]:
    if not has_spans and len({len(row) for row in rows if row}) > 1:
        raise DoubtfulError("a table whose merged cells are unknown")
    slots: list[Slot] = []
    taken: set[tuple[int, int]] = set()
    for index, row in enumerate(rows):
        column = 0
        for cell in row:
            start = next(k for k in count(column) if (index, k) not in taken)
            column = start + cell.spans[1]
            own = range(index, min(index + cell.spans[0], len(rows))), range(start, column)
            taken.update(product(*own))
            if not cell.merged:
                slots.append(Slot(*own, joined(cell.parts)))
    return slots


def _with_signs_joined(slots: list[Slot]) -> list[Slot]:
    """Financial statements have cells of their own for a number's `$`, `)` and `%`."""
    kept = slots[:1]
    for slot in slots[1:]:
        before, after = kept[-1].content.text, slot.content.text
        closes = re.fullmatch(r"\)? ?%?\)?", after) and after and re.search(r"[\d—)]$", before)
        if slot.rows == kept[-1].rows and (re.fullmatch(r"(US)?[$€£¥]", before) or closes):
            kept[-1].content.take(slot.content)
            kept[-1].columns = range(kept[-1].columns.start, slot.columns.stop)
        else:
            kept.append(slot)
    return kept


def _without_spacers(slots: list[Slot]) -> list[Slot]:
    rows, columns = _renumbering([s.rows for s in slots]), _renumbering([s.columns for s in slots])
    return [Slot(rows(slot.rows), columns(slot.columns), slot.content) for slot in slots]


def _renumbering(spans: Sequence[range]) -> Callable[[range], range]:
    """Keeps the fewest positions with which every span keeps one."""
    kept: list[int] = []
    for span in sorted(spans, key=lambda span: span.stop):
        if not kept or kept[-1] < span.start:
            kept.append(span.stop - 1)
    return lambda span: range(sum(k < span.start for k in kept), sum(k < span.stop for k in kept))


def _check(rows: list[Row], slots: list[Slot], height: int) -> None:
    for cell in (cell for row in rows for cell in row):
        if sum(bool(_VALUE.fullmatch(part.text)) for part in cell.parts) > 1:
            raise DoubtfulError("a cell that holds several rows")
        if any(part.text.startswith("/s/") for part in cell.parts):
            raise DoubtfulError("signatures in a table")
        if sum(len(part.glyphs) for part in cell.parts) > LONGEST_CELL:
            raise DoubtfulError("a cell as long as a page's column")
    if height == 1:
        raise DoubtfulError("one row of a table")
    boxes, slack = [slot.content.box for slot in slots], slots[0].content.size / 2
    for axis, spans in enumerate(([s.columns for s in slots], [s.rows for s in slots])):
        pairs = list(zip(spans, boxes, strict=True))
        for border in range(1, max(span.stop for span in spans)):
            before = max((box[axis + 2] for span, box in pairs if span.stop <= border), default=0)
            if any(box[axis] < before - slack for span, box in pairs if span.start >= border):
                raise DoubtfulError("a table whose cells are out of line")


def _header_rows(slots: list[Slot]) -> int:
    """An estimate, for a table that marks none: the rows above the first value."""
    beside_stub = [slot for slot in slots if slot.columns.start]
    first = min((s.rows.start for s in beside_stub if _VALUE.fullmatch(s.content.text)), default=9)
    if first > 3:
        top = [slot for slot in slots if slot.rows.start == 0]
        is_form = any(slot.content.text.endswith((":", "：")) for slot in top)
        return 0 if is_form else min(max(slot.rows.stop for slot in top), 2)
    return max((slot.rows.start + 1 for slot in beside_stub if slot.rows.start < first), default=0)
