"""Divides a page into regions of one column each, in reading order.

A channel of space is followed down the page until something lies across it. The longest section
of such a stretch that divides columns is taken, and the parts above, beside and below it are
divided again.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inkread.layout.boxes import Box, Figure
from inkread.layout.gutters import divides_columns, prose_lines
from inkread.layout.sections import Stretch

CLEAR = 0.3, 0.5  # the channel lies this far to the left of a column's edge
BROAD = 150
SCATTERED = 15  # a map has more labels than this for each that is on one edge
FEWEST_LINES = 3  # of prose


class _Split(NamedTuple):
    """`inside` runs from top to bottom."""

    x: float
    inside: list[Box]

    @property
    def top(self) -> float:
        return self.inside[0].y

    @property
    def bottom(self) -> float:
        return self.inside[-1].y


def regions(boxes: Sequence[Box]) -> Iterator[list[Box]]:
    waiting = [(sorted(boxes, key=lambda box: box.y), False)]
    while waiting:
        region, narrowed = waiting.pop()
        splits = _splits(region, narrowed) if prose_lines(region) >= FEWEST_LINES else ()
        if not (chosen := _longest(splits, region[-1].y - region[0].y)):
            yield region
            continue
        parts = [(part, narrowed or beside) for part, beside in _parts(region, chosen) if part]
        waiting += reversed(parts)


def _longest(splits: Iterable[_Split], height: float) -> list[_Split]:
    """Those that no longer one stands beside."""
    found: list[_Split] = []
    for split in splits:
        if split.bottom - split.top >= height:
            return [split]
        found.append(split)
    chosen: list[_Split] = []
    for split in sorted(found, key=lambda split: split.top - split.bottom):
        if all(split.bottom < other.top or other.bottom < split.top for other in chosen):
            chosen.append(split)
    return chosen


def _parts(region: list[Box], splits: list[_Split]) -> Iterator[tuple[list[Box], bool]]:
    """In reading order, each with whether it lies beside a gutter."""
    taken = {box for split in splits for box in split.inside}
    others = [box for box in region if box not in taken]
    for split in sorted(splits, key=lambda split: split.top):
        above = sum(box.y < (split.top + split.bottom) / 2 for box in others)
        yield others[:above], False
        yield [box for box in split.inside if box.x < split.x], True
        yield [box for box in split.inside if box.x >= split.x], True
        del others[:above]
    yield others, False


def _splits(region: list[Box], narrowed: bool) -> Iterator[_Split]:
    """Any text that stands clear of the left margin may be at the edge of a column."""
    seeds = [(box, index) for index, box in enumerate(region) if not isinstance(box, Figure)]
    seeds.sort(key=lambda seed: seed[0].left)
    margin, half = seeds[0][0].left, len(seeds) // 2
    if seeds[-1][0].left - margin > BROAD * seeds[half][0].size:  # halve it, or the work is cubic
        seeds = seeds[half:] + seeds[:half]
    followed: set[Box] = set()
    for seed, index in seeds:
        if seed in followed or seed.left - margin < 3 * seed.size:
            continue
        x, free = _channel(region, index)
        right = [box for box in free if box.x >= x]
        edge = [box for box in right if box.left < seed.left + 4 * seed.size]
        followed.update(right if len(right) == len(free) else edge)
        if (
            not 0 < len(right) < min(len(free), SCATTERED * len(edge))
            or prose_lines(free) < FEWEST_LINES
        ):
            continue
        for section in Stretch(free, x).sections(with_titles=not narrowed):
            text = [box for box in section if not isinstance(box, Figure)]
            if divides_columns([b for b in text if b.x < x], [b for b in text if b.x >= x]):
                yield _Split(x, sorted(section, key=lambda box: box.y))


def _channel(region: list[Box], index: int) -> tuple[float, list[Box]]:
    """The x just left of a box, and what stands on either side as far as nothing lies across it."""
    near, far = (region[index].left - each * region[index].size for each in CLEAR)

    def is_free(box: Box) -> bool:
        slack = box.size if isinstance(box, Figure) else 0  # a frame or a rule may jut out
        return box.left >= near - slack or box.right <= far + slack

    start, stop = index, index + 1
    while start > 0 and is_free(region[start - 1]):
        start -= 1
    while stop < len(region) and is_free(region[stop]):
        stop += 1
    # What stands level with an obstacle belongs with it.
    top = region[start - 1].bottom if start else -math.inf
    bottom = region[stop].top if stop < len(region) else math.inf
    return near, [box for box in region[start:stop] if top < box.y < bottom]
