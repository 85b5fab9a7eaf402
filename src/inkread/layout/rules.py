"""Finds ruled lines. They are sought as edges, so the border of a shaded cell counts too."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Box
from inkread.layout.ink import Ink
from inkread.layout.nearby import meeting

LEAST_CONTRAST = 14  # grey levels
SHORTEST_ACROSS, SHORTEST_DOWN = 2.5, 1.3
MOST_IN_TEXT = 0.93  # the strokes of a line of text can form a rule, but not outside it
STEEPEST = 0.12
MOST_RULES = 3000


class Rule(NamedTuple):
    """It runs along one axis from `start` to `end`, and lies at `place` on the other."""

    start: float
    end: float
    place: float
    slope: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def length(self) -> float:
        return self.end - self.start

    def at(self, along: float) -> float:
        return self.place + self.slope * (along - (self.start + self.end) / 2)


class Rules(NamedTuple):
    across: list[Rule]
    down: list[Rule]

    def through(self, boxes: Sequence[Box]) -> list[tuple[int, float]]:
        """The index of the box and the x, wherever an upright rule crosses a box's middle line."""
        if not self.down or not boxes:
            return []
        start, end, place, slope = np.array(self.down).T
        left, right, y = np.array([(box.left, box.right, box.y) for box in boxes]).T
        lean = np.abs(slope) * (end - start) / 2
        box, rule = meeting(
            np.array([left, y, right, y]), np.array([place - lean, start, place + lean, end])
        )
        x = place[rule] + slope[rule] * (y[box] - (start + end)[rule] / 2)
        inside = (left[box] < x) & (x < right[box])
        return list(zip(box[inside].tolist(), x[inside].tolist(), strict=True))

    def turned(self, downwards: bool) -> "Rules":
        """The rules in the frame whose x axis runs down, or else up, this one."""
        moved, backwards = (self.down, self.across) if downwards else self
        moved = [Rule(start, end, -place, -slope) for start, end, place, slope in moved]
        backwards = [Rule(-end, -start, place, -slope) for start, end, place, slope in backwards]
        return Rules(moved, backwards) if downwards else Rules(backwards, moved)

    def touch(self, x: float, y: float, slack: float) -> bool:
        """Whether a rule across passes through a point."""
        near = (rule for rule in self.across if rule.start - slack < x < rule.end + slack)
        return any(abs(rule.at(x) - y) < slack for rule in near)


def find(ink: Ink) -> Rules:
    """Upright rules alone make no table."""
    across = _along(ink, 0, SHORTEST_ACROSS)
    return Rules(across, _along(ink, 1, SHORTEST_DOWN) if len(across) > 1 else [])


def are_cut_off(rules: Rules, ink: Ink) -> bool:
    """Whether a table goes on, with empty cells, past the part of the page that `ink` shows."""
    return any(
        len(rules[1 - axis]) > 1 and sum(ink.cuts_off(axis, *rule[:2]) for rule in own) > 1
        for axis, own in enumerate(rules)
    )


def _along(ink: Ink, axis: int, shortest: float) -> list[Rule]:
    """`axis` is 0 for x and 1 for y."""

    def kernel(along: int, across: int) -> Array:
        return np.ones((along, across) if axis else (across, along), np.uint8)

    edges = cv2.morphologyEx(ink.grey, cv2.MORPH_GRADIENT, kernel(1, 3))
    edges = cv2.threshold(edges, LEAST_CONTRAST, 255, cv2.THRESH_BINARY)[1]
    long = cv2.morphologyEx(edges, cv2.MORPH_OPEN, kernel(ink.pixels(0.8 * shortest), 1))
    # An edge fades where a darker rule crosses it.
    long = cv2.morphologyEx(long, cv2.MORPH_CLOSE, kernel(ink.pixels(0.5), 1))
    outside = cv2.subtract(long, ink.core)
    if axis:  # a line of text may have been found right across the rule
        outside = cv2.bitwise_and(cv2.dilate(outside, kernel(ink.pixels(shortest), 1)), long)
    found = []
    for contour in cv2.findContours(outside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        length, thickness = (height, width) if axis else (width, height)
        if length < ink.pixels(shortest) or thickness > STEEPEST * length + ink.pixels(0.6):
            continue
        if cv2.mean(ink.text[y : y + height, x : x + width])[0] > 255 * MOST_IN_TEXT:
            continue
        moments = cv2.moments(outside[y : y + height, x : x + width], True)
        slope = moments["mu11"] / max(moments["mu02" if axis else "mu20"], 1)
        centre = (
            x + 0.5 + moments["m10"] / moments["m00"],
            y + 0.5 + moments["m01"] / moments["m00"],
        )
        start, end, middle = ink.to_frame(
            np.array([(x, y), (x + width, y + height), centre])
        ).tolist()
        found.append(Rule(start[axis], end[axis], middle[1 - axis], slope))
    return sorted(found, key=lambda rule: -rule.length)[:MOST_RULES]
