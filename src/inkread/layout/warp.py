"""A smooth mapping from a photographed page to the flat one. Points are complex numbers."""

from dataclasses import dataclass

import numpy as np

from inkread.core.arrays import Array


class Shift:
    """Moves points along y, so that the curves of a field of slopes become level.

    `slopes` is given at the nodes `xs` by `ys`, which are evenly spaced. Points at the middle x
    stay where they are. Beyond the nodes, points move as at the nearest ones.
    """

    def __init__(self, xs: Array, ys: Array, slopes: Array) -> None:
        self._origin = complex(xs[0], ys[0])
        self._steps = float(xs[1] - xs[0]), float(ys[1] - ys[0])
        moves, middle = np.zeros_like(slopes), len(xs) // 2
        for column in [*range(middle + 1, len(xs)), *range(middle - 1, -1, -1)]:
            inner = column - 1 if column > middle else column + 1
            rise = (slopes[column] + slopes[inner]) / 2 * (xs[column] - xs[inner])
            moves[column] = np.interp(ys - rise, ys, moves[inner]) - rise
        self._moves: list[list[float]] = moves.tolist()
        self._moves_back = np.array([np.interp(ys, ys + each, -each) for each in moves])

    def applied(self, point: complex) -> complex:
        offset = point - self._origin
        x = min(max(offset.real / self._steps[0], 0), len(self._moves) - 1.001)
        y = min(max(offset.imag / self._steps[1], 0), len(self._moves[0]) - 1.001)
        column, row = int(x), int(y)
        left, right = self._moves[column], self._moves[column + 1]
        above = left[row] + (x - column) * (right[row] - left[row])
        below = left[row + 1] + (x - column) * (right[row + 1] - left[row + 1])
        return point + 1j * (above + (y - row) * (below - above))

    def undone(self, points: Array) -> Array:
        offsets = points - self._origin
        x, y = offsets.real / self._steps[0], offsets.imag / self._steps[1]
        nodes, shares = bilinear(x, y, self._moves_back.shape)
        moved: Array = points + 1j * (self._moves_back.take(nodes) * shares).sum(0)
        return moved


@dataclass(frozen=True, eq=False)
class Warp:
    """Along the page's direction `turn`, `rows` levels the text, and then `columns` its edges."""

    turn: complex
    rows: Shift
    columns: Shift

    def flat(self, point: complex) -> complex:
        return self.columns.applied(self.rows.applied(point / self.turn) / 1j) * 1j * self.turn

    def bent(self, points: Array) -> Array:
        return self.rows.undone(self.columns.undone(points / self.turn / 1j) * 1j) * self.turn


def bilinear(x: Array, y: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The flat indices (4, ...) of a grid's nodes around points, and the share of each."""
    (x, column), (y, row) = (
        np.modf(each.clip(0, count - 1.001)) for each, count in zip((x, y), shape, strict=True)
    )
    first = (column * shape[1] + row).astype(int)
    nodes = np.stack([first, first + 1, first + shape[1], first + shape[1] + 1])
    return nodes, np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
