"""The layout network's input: features of each piece, and of each pair of pieces."""

from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import usual_width
from inkread.layout.network import text_features
from inkread.layout.network.sketch import Sketch
from inkread.models.relations import PADDING, PAIR_FEATURES, PIECE_FEATURES

FAR = 60.0
LEVEL = 0.3  # of the two sizes together, between the middles of pieces in one row
ALIGNED = 0.35
NEIGHBOURS, VERTICAL_DISTANCE = slice(11, 15), 7  # among the features of a pair
PICTURE_MARGIN = 0.5


class Features(NamedTuple):
    """N is padded. `mask` is added to attention's logits, so that nothing sees the padding."""

    pieces: Array  # (N, PIECE_FEATURES)
    pairs: Array  # (PAIR_FEATURES, N, N)
    mask: Array  # (N,)


def padded_count(sketch: Sketch) -> int:
    return len(sketch.texts) + -len(sketch.texts) % PADDING


def of(sketch: Sketch, more_padding: int = 0) -> Features:
    count, padded = len(sketch.texts), padded_count(sketch) + more_padding
    pieces = np.zeros((padded, PIECE_FEATURES), np.float32)
    pairs = np.zeros((PAIR_FEATURES, padded, padded), np.float32)
    page = _Geometry(sketch)
    own = np.stack(page.describe(pairs[:, :count, :count]), 1)
    pieces[:count] = np.hstack([own, text_features.of(sketch.texts)])
    return Features(pieces, pairs, np.where(np.arange(padded) < count, 0, -1e4).astype(np.float32))


def squashed(distance: Array, unit: float = 0.4) -> Array:
    """Linear near zero, where alignment shows, and logarithmic further out."""
    result: Array = np.arcsinh(distance * np.float32(1 / unit)) * np.float32(0.4)
    return result


def _differences(values: Array) -> Array:
    result: Array = values[None] - values[:, None]
    return result


class _Geometry:
    """A sketch in units of its usual text size."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        left, right, _, size, _ = sketch.boxes.T
        self._amounts = (right - left).clip(1e-3) / size.clip(1e-3)
        self.unit = max(self.usual(size), 1e-3)
        self.left, self.right, self.y, size, self.height = sketch.boxes.T / self.unit
        self.size, self.width = size.clip(0.05), (self.right - self.left).clip(0.2)
        self.x = (self.left + self.right) / 2
        self.lengths = np.array([len(text) for text in sketch.texts])

    def usual(self, values: Array) -> float:
        """The median over all the text."""
        order = values.argsort()
        amounts = self._amounts[order].cumsum()
        return float(values[order[amounts.searchsorted(amounts[-1] / 2)]])

    def describe(self, pairs: Array) -> list[Array]:
        """Fills `pairs`, and returns the features of the pieces."""
        sketch, x, y = self.sketch, self.x, self.y
        gaps, alignments = self._positions(pairs[:15])
        above = self._rules(sketch.across, x, y, pairs[17:19], pairs[25:27])
        beside = self._rules(sketch.down, y, x, pairs[19:21])
        weight, *colours = self._looks(pairs[16], pairs[22:24])
        inside, *to_pictures = self._pictures(pairs[24])
        pairs[15] = 2 * np.abs(_differences(np.log(self.size)))
        np.fill_diagonal(pairs[21], 1)
        left, right = self.left.min(), self.right.max()
        margins = self.left - left, right - self.right, y - y.min(), y.max() - y
        expected = np.array([sum(map(usual_width, text)) for text in sketch.texts])
        return [
            *gaps,
            *above,
            *beside,
            3 * np.log(self.size),
            3 * weight,
            inside,
            np.log(self.width / self.size) / 2,
            *(squashed(each, 1) for each in (*margins, x - (left + right) / 2)),
            np.log(self.lengths) / 2,
            self.width / max(right - left, 0.2),
            *colours,
            *to_pictures,
            *alignments,
            np.log(self.width / self.size / expected).clip(-1, 1),
            np.log((self.height / self.size).clip(1.5) / 1.5),  # of text that runs up or down
            1 - sketch.confidences,
            np.full_like(x, np.log(len(x) / 60) / 2),
        ]

    def _positions(self, pairs: Array) -> tuple[list[Array], list[Array]]:
        """For each side, the gap and how much text lies there; and how much text is aligned."""
        left, right, size = self.left, self.right, self.size
        shifts = [_differences(each) for each in (left, right, self.x, self.y)]
        for plane, shift in enumerate(shifts):
            pairs[plane] = squashed(shift)
        np.abs(pairs[:4], out=pairs[4:8])
        dx, dy = shifts[2:]
        overlap = np.minimum(right[None], right[:, None]) - np.maximum(left[None], left[:, None])
        level = np.abs(dy) < LEVEL * (size[None] + size[:, None])
        stacked = (overlap > 0) & ~level
        pairs[8], pairs[9], pairs[10] = squashed(overlap), level, stacked
        below, after = stacked & (dy > 0), level & (dx > 0)
        sides = (below, dy), (below.T, dy.T), (after, -overlap), (after.T, -overlap)
        gaps = []
        for plane, (side, gap) in zip(pairs[NEIGHBOURS], sides, strict=True):
            distances = np.where(side, gap, np.float32(2 * FAR))
            least = distances.min(1).clip(-1, FAR)
            plane[:] = distances < least[:, None] + 0.3
            gaps += [squashed(least), np.log1p(side.sum(1)) / 2]
        near = stacked & (np.abs(dy) < 8)
        aligned = (near & (np.abs(shift) < ALIGNED) for shift in shifts[:3])
        return gaps, [np.log1p(each.sum(1)) / 2 for each in aligned]

    def _rules(
        self, rules: Array, along: Array, across: Array, between: Array, shared: Array | None = None
    ) -> list[Array]:
        """The distance to the nearest rule on each side, and how far that rule reaches.

        `between` gets the count of rules between each pair, and `shared` whether both have the
        same nearest rule.
        """
        rules = np.vstack([rules, np.array([(-1e6, -1e6, 0, 0)], np.float32)])
        (start, end, place), slope = rules.T[:3] / self.unit, rules[:, 3]
        covers = (start < along[:, None]) & (along[:, None] < end)
        offset = place + slope * (along[:, None] - (start + end) / 2) - across[:, None]
        after = (offset > 0).astype(np.float32)
        between[0] = np.log1p((covers * after) @ (1 - after).T + (covers * (1 - after)) @ after.T)
        between[1] = between[0].T
        own = []
        for index, side in enumerate((offset, -offset)):
            distances = np.where(covers & (side > 0), side, FAR)
            nearest, least = distances.argmin(1), distances.min(1).clip(0, FAR)
            found = least < FAR
            reaches = along - start[nearest], end[nearest] - along
            own += [squashed(least), *(squashed(reach * found) for reach in reaches)]
            if shared is not None:
                shared[index] = (
                    np.where(found, nearest, -1) == np.where(found, nearest, -2)[:, None]
                )
        return own

    def _looks(self, weights: Array, colours: Array) -> list[Array]:
        """Weight, slant and colours, each against those of most of the text."""
        looks, long = self.sketch.looks, self.lengths > 2  # a character or two show no weight
        weight = long * (looks[:, 0] - self.usual(looks[:, 0])).clip(-0.3, 0.6)
        weights[:] = 2 * np.abs(_differences(weight))
        own = [weight, long * (looks[:, 1] - self.usual(looks[:, 1])).clip(-1, 1.5)]
        for plane, rgb in zip(colours, (looks[:, 2:5], looks[:, 5:8]), strict=True):
            shifted = rgb - np.array([self.usual(channel) for channel in rgb.T], np.float32)
            grey = shifted.mean(1)
            hue = shifted - grey[:, None]
            plane[:] = np.sqrt(sum(np.abs(_differences(channel)) for channel in shifted.T))
            own += [squashed(grey, 0.1), squashed(np.abs(hue).sum(1), 0.1)]
        return [*own, looks[:, 2:5].sum(1) > looks[:, 5:8].sum(1)]

    def _pictures(self, together: Array) -> list[Array]:
        """Whether a piece is in a picture, how near one is on each side, and its own one's size."""
        left, right, top, bottom = self.sketch.pictures.T / self.unit
        x, y = self.x[:, None], self.y[:, None]
        level = (top - PICTURE_MARGIN < y) & (y < bottom + PICTURE_MARGIN)
        inside = level & (left - PICTURE_MARGIN < x) & (x < right + PICTURE_MARGIN)
        stacked = (left < self.right[:, None]) & (self.left[:, None] < right)
        shares = inside.astype(np.float32)
        together[:] = shares @ shares.T > 0
        sides = [(stacked, y - bottom), (stacked, top - y)]
        sides += [(level, self.left[:, None] - right), (level, left - self.right[:, None])]
        gaps = (np.where(side & (gap > -1), gap, FAR).min(1, initial=FAR) for side, gap in sides)
        nearness = [2 / (2 + gap.clip(0)) * (gap < FAR) for gap in gaps]
        extents = (
            np.log1p((shares * each).max(1, initial=0)) / 3 for each in (right - left, bottom - top)
        )
        return [inside.any(1), *nearness, *extents]
