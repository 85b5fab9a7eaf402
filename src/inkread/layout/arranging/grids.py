"""Grids of rules that meet, and the rectangles that they enclose."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.evidence.rules import Rule, Rules

TOUCHING, SAME_LINE, OVERHANG = 0.5, 0.45, 1.5
DRAWN = 0.6  # of a cell's side
MOST_PLACES = 40_000


@dataclass
class Divider:
    """A line across the whole grid, of which `drawn` is on the page."""

    line: Rule
    drawn: list[Rule]

    def is_drawn(self, start: float, end: float) -> bool:
        covered = sum(max(min(end, rule.end) - max(start, rule.start), 0) for rule in self.drawn)
        return covered >= DRAWN * (end - start)


@dataclass
class Grid:
    across: list[Divider]
    down: list[Divider]

    def place(self, x: float, y: float) -> tuple[int, int] | None:
        """The row and column that hold a point."""
        row = bisect(self.across, y, key=lambda each: each.line.at(x))
        if not 0 < row < len(self.across):
            return None
        column = bisect(self.down, x, key=lambda each: each.line.at(y))
        return (row - 1, column - 1) if 0 < column < len(self.down) else None

    def corner(self, row: int, column: int) -> tuple[float, float]:
        across, down = self.across[row].line, self.down[column].line
        y = across.at(down.at(across.place))
        return down.at(y), y

    def divide(self, y: float) -> None:
        """Add a rule that the page does without."""
        line = self.across[0].line._replace(start=self.corner(0, 0)[0], end=self.corner(0, -1)[0])
        line = line._replace(place=y)
        self.across.append(Divider(line, [line]))
        self.across.sort(key=lambda each: each.line.at(line.middle))

    def rectangles(self) -> Iterator[tuple[range, range]]:
        """The rows and columns of each cell: a cell goes on where no rule is drawn."""
        height, width = len(self.across) - 1, len(self.down) - 1
        taken: set[tuple[int, int]] = set()
        for row, column in product(range(height), range(width)):
            if (row, column) in taken:
                continue
            right, bottom = column + 1, row + 1
            while right < width and (row, right) not in taken and not self._has_wall(row, right):
                right += 1
            while bottom < height and not any(
                self._has_floor(bottom, k) or (k > column and self._has_wall(bottom, k))
                for k in range(column, right)
            ):
                bottom += 1
            taken.update(product(range(row, bottom), range(column, right)))
            yield range(row, bottom), range(column, right)

    def _has_wall(self, row: int, column: int) -> bool:
        return self.down[column].is_drawn(*(self.corner(k, column)[1] for k in (row, row + 1)))

    def _has_floor(self, row: int, column: int) -> bool:
        return self.across[row].is_drawn(*(self.corner(row, k)[0] for k in (column, column + 1)))


def find(rules: Rules, size: float) -> Iterator[Grid]:
    if not all(rules):
        return
    meet = _meetings(rules, TOUCHING * size)
    # A rule of a table ends on others; an underline or a stroke of a letter seldom does.
    meet[:, meet.sum(0) < 2] = False
    long = np.array([rule.length > 8 * size for rule in rules.across])
    meet[meet.sum(1) < np.where(long, 1, 2)] = False
    while meet.any():
        down = np.arange(meet.shape[1]) == meet.any(0).argmax()
        while (wider := meet[across := meet[:, down].any(1)].any(0)).sum() > down.sum():
            down = wider
        meet[across] = False
        own = Rules(
            *(
                [each[k] for k in np.flatnonzero(chosen)]
                for each, chosen in zip(rules, (across, down), strict=True)
            )
        )
        grid = Grid(_dividers(own.across, own.down, size), _dividers(own.down, own.across, size))
        height, width = len(grid.across), len(grid.down)
        if height > 1 and width > 2 and height * width < MOST_PLACES:
            yield grid


def _meetings(rules: Rules, slack: float) -> Array:
    """Which rule across meets which rule down."""
    left, right, y, fall = np.array(rules.across).T[..., None]
    top, bottom, x, lean = np.array(rules.down).T[:, None]
    y = y + fall * (x - (left + right) / 2)
    x = x + lean * (y - (top + bottom) / 2)
    meet: Array = (
        (left - slack < x) & (x < right + slack) & (top - slack < y) & (y < bottom + slack)
    )
    return meet


def _dividers(rules: Sequence[Rule], others: Sequence[Rule], size: float) -> list[Divider]:
    """In order. If the `others` reach past the outermost, the table is open on that side."""
    found: list[Divider] = []
    for rule in sorted(rules, key=lambda rule: -rule.length):
        offsets = [abs(each.line.at(rule.middle) - rule.place) for each in found]
        if offsets and min(offsets) < SAME_LINE * size:
            found[offsets.index(min(offsets))].drawn.append(rule)
        elif offsets and rule.length < 3 * size:  # too short to show its own direction
            slope = found[offsets.index(min(offsets))].line.slope
            found.append(Divider(rule._replace(slope=slope), [rule]))
        else:
            found.append(Divider(rule, [rule]))
    middle = median(rule.middle for rule in rules)
    found.sort(key=lambda each: each.line.at(middle))
    for index, outwards in (0, -1), (-1, 1):
        line = found[index].line
        ends = sorted(outwards * (rule[outwards > 0] - line.at(rule.place)) for rule in others)
        if len(ends) > 1 and ends[-2] > OVERHANG * size:
            edge = Divider(line._replace(place=line.place + outwards * ends[-2]), [])
            found.insert(len(found) * (outwards > 0), edge)
    return found
