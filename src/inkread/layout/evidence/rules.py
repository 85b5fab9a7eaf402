"""Finds ruled lines. Distances are in text sizes, and contrasts in grey levels.

A solid rule is sought as an edge, so the border of a shaded cell counts too. A faint, dotted or
dashed one is sought as a thin dark ridge in a copy that is blurred along it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Box
from inkread.layout.evidence.ink import Ink
from inkread.layout.evidence.nearby import meeting

EDGE_CONTRAST, RIDGE_CONTRAST, BUSY_CONTRAST = 10, 4, 24
STEP = 0.3  # along a rule, from one sample to the next
SHORTEST = 2.5, 1.3  # across and down
SHORTEST_IF_BUSY = 10
SHORTEST_RIDGE, BLUR, RIDGE_REACH = 4, 1.2, 0.2
LONGEST_STROKE = 1.6
LEAST_SHOWN = 0.6, 0.75  # of a dotted rule; stacked leaders show less
MEETING = 0.6  # between two rules that meet
SHORTEST_FREE, TEXT_REACH = 4, 12  # for an upright rule that meets none: its length; to some text
MOST_IN_TEXT = 0.93  # the strokes of a line of text can form a rule, but not outside it
STEEPEST, THICKEST = 0.12, 0.6
SURROUNDINGS, MOST_BUSY = 0.9, 0.3  # more edges beside a rule make it part of a picture
IN_LINE = 0.3  # sideways, between the parts of one rule
# Between them along it. The rules under a table's headers are apart on purpose, if only a little.
BREAK, FRAGMENT_BREAK = (0.3, 0.7), 1.0
LONGEST_HIDDEN, LEAST_TRACED = 40, 0.8  # a longer break, if the rule shows in this share of it
LEADER_GAP, LEADER_DROP = 1.4, 0.2  # from the end of its text, and below the top of that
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
        box, rule = meeting(np.array([y, left, y, right]), bounds(self.down))
        x = place[rule] + slope[rule] * (y[box] - (start + end)[rule] / 2)
        inside = (left[box] < x) & (x < right[box])
        return list(zip(box[inside].tolist(), x[inside].tolist(), strict=True))

    def turned(self, downwards: bool) -> "Rules":
        """The rules in the frame whose x axis runs down, or else up, this one."""
        moved, backwards = (self.down, self.across) if downwards else self
        moved = [Rule(start, end, -place, -slope) for start, end, place, slope in moved]
        backwards = [Rule(-end, -start, place, -slope) for start, end, place, slope in backwards]
        return Rules(moved, backwards) if downwards else Rules(backwards, moved)

    def touch(self, x: Array, y: Array, slack: Array) -> Array:
        """For each point, whether a rule across passes through it."""
        touched = np.zeros(len(x), bool)
        if self.across:
            around = np.array([x - slack, y - slack, x + slack, y + slack])
            point, rule = meeting(around, bounds(self.across))
            start, end, place, slope = np.array(self.across)[rule].T
            miss = np.abs(place + slope * (x[point] - (start + end) / 2) - y[point])
            touched[point[miss < slack[point]]] = True
        return touched


def find(ink: Ink, *, busy: bool = False) -> Rules:
    """On a `busy` page, only long rules on a very even ground count."""
    contrast = EDGE_CONTRAST if busy else BUSY_CONTRAST
    least = SHORTEST_IF_BUSY * ink.size * busy
    across, down = (
        [rule for rule in _Search(ink, axis).rules(contrast) if rule.length > least]
        for axis in (0, 1)
    )
    return Rules(across, _anchored(down, across, ink))


def are_cut_off(rules: Rules, ink: Ink) -> bool:
    """Whether a table goes on, with empty cells, past the part of the page that `ink` shows."""
    return any(
        len(rules[1 - axis]) > 1 and sum(ink.cuts_off(axis, *rule[:2]) for rule in own) > 1
        for axis, own in enumerate(rules)
    )


def bounds(rules: Sequence[Rule], along: float = 0, sideways: float = 0) -> Array:
    """(4, n), with these margins, and the rules' own axis first."""
    start, end, place, slope = np.array(rules).reshape(-1, 4).T
    reach = np.abs(slope) * (end - start) / 2 + sideways
    return np.array([start - along, place - reach, end + along, place + reach])


def _anchored(down: list[Rule], across: list[Rule], ink: Ink) -> list[Rule]:
    """Without the strokes of handwriting, logos and barcodes, which divide no text."""
    margin = MEETING * ink.size
    met, _ = meeting(bounds(down, margin)[[1, 0, 3, 2]], bounds(across, margin))
    held = set(met.tolist())
    around = (bounds(down, 0, TEXT_REACH * ink.size).T - np.tile(ink.origin[::-1], 2)) * ink.scale
    return [
        rule
        for k, (rule, (top, left, bottom, right)) in enumerate(
            zip(down, around.clip(0).astype(int).tolist(), strict=True)
        )
        if k in held
        or (rule.length > SHORTEST_FREE * ink.size and ink.text[top:bottom, left:right].any())
    ]


class _Search:
    """For the rules along one `axis`, which is 0 for x and 1 for y.

    In its images the rules run down, and a row stands for `_step` pixels along them.
    """

    def __init__(self, ink: Ink, axis: int) -> None:
        self._ink, self._axis, self._unit = ink, axis, ink.size * ink.scale
        self._step = step = max(round(STEP * self._unit), 2)
        grey = ink.grey if axis else cv2.transpose(ink.grey)
        self._grey = grey[: len(grey) // step * step]
        middles = slice(step // 2, len(self._grey), step)
        self._text, self._core = (
            np.ascontiguousarray((mask if axis else mask.T)[middles])
            for mask in (ink.text, ink.core)
        )

    def rules(self, busy_contrast: int) -> list[Rule]:
        if not self._grey.size:
            return []
        edges = self._steps(cv2.morphologyEx(self._grey, cv2.MORPH_GRADIENT, np.ones((1, 3))))
        busy = cv2.subtract(_above(edges.max(1), busy_contrast), self._text)
        shortest = SHORTEST[self._axis]
        solid = self._morph(_above(edges.min(1), EDGE_CONTRAST), cv2.MORPH_OPEN, 0.7 * shortest)
        # An edge fades where a darker rule crosses it.
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((3, 1), np.uint8))
        outside, text = cv2.subtract(solid, self._core), self._text
        mean = cv2.convertScaleAbs(self._steps(self._grey).sum(1, np.uint16), alpha=1 / self._step)
        shown = self._ridges(mean)
        traces = cv2.max(solid, shown)
        if self._axis:
            # Lines may have been found right across a rule. Unlike their strokes, it has no breaks.
            unbroken = self._ridges(self._steps(self._grey).max(1), BUSY_CONTRAST)
            outside = cv2.max(outside, self._morph(unbroken, cv2.MORPH_OPEN, LONGEST_STROKE))
            text = cv2.subtract(text, self._morph(unbroken, cv2.MORPH_OPEN, SHORTEST_RIDGE))
            traces = cv2.max(outside, cv2.subtract(shown, self._core))
        parts = list(self._parts(outside, text, busy, 0))

        faint = self._ridges(cv2.blur(mean, (1, self._rows(BLUR))))
        echoes = cv2.dilate(outside, np.ones((1, self._ink.pixels(THICKEST)), np.uint8))  # of JPEG
        faint = cv2.subtract(faint, self._core | echoes)
        faint = self._morph(faint, cv2.MORPH_OPEN, SHORTEST_RIDGE)
        for part in self._parts(faint, text, busy, BLUR / 3):
            if self._share(shown, part) >= LEAST_SHOWN[self._axis] and not self._is_leader(part):
                parts.append(part)
        whole = sorted(self._joined(parts, traces), key=lambda rule: -rule.length)[:MOST_RULES]
        return [self._in_frame(rule) for rule in whole if rule.length >= shortest * self._unit]

    def _steps(self, image: Array) -> Array:
        return image.reshape(-1, self._step, image.shape[1])

    def _rows(self, sizes: float) -> int:
        """An odd count, so that a kernel of this length has a middle."""
        return int(sizes * self._unit / self._step) // 2 * 2 + 1

    def _morph(self, mask: Array, operation: int, sizes: float) -> Array:
        return cv2.morphologyEx(mask, operation, np.ones((self._rows(sizes), 1), np.uint8))

    def _ridges(self, image: Array, contrast: int = RIDGE_CONTRAST) -> Array:
        reach = max(round(RIDGE_REACH * self._unit), 2)
        padded = cv2.copyMakeBorder(image, 0, 0, reach, reach, cv2.BORDER_REPLICATE)
        sides = cv2.min(padded[:, 2 * reach :], padded[:, : -2 * reach])
        ridges = _above(cv2.subtract(sides, image), contrast)
        return cv2.dilate(ridges, np.ones((1, 3), np.uint8))  # so that a sloping one stays whole

    def _parts(self, mask: Array, text: Array, busy: Array, trim: float) -> Iterator[Rule]:
        """The thin, straight patches of `mask`, in pixels of the ink, less `trim` at each end."""
        step, unit, side = self._step, self._unit, round(SURROUNDINGS * self._unit)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, rows = cv2.boundingRect(contour)
            if width > STEEPEST * rows * step + THICKEST * unit or rows * step < unit:
                continue
            own = np.s_[y : y + rows, x : x + width]
            if cv2.countNonZero(text[own]) > MOST_IN_TEXT * rows * width:
                continue
            around = busy[y : y + rows, max(x - side, 0) : x + width + side]
            if cv2.countNonZero(around) - cv2.countNonZero(busy[own]) > MOST_BUSY * rows * 2 * side:
                continue
            moments = cv2.moments(mask[own], True)
            slope = moments["mu11"] / (moments["mu02"] + moments["m00"] * 4) / step
            off_centre = (rows - 1) / 2 - moments["m01"] / moments["m00"]
            place = x + 0.5 + moments["m10"] / moments["m00"] + slope * step * off_centre
            yield Rule(y * step + trim * unit, (y + rows) * step - trim * unit, place, slope)

    def _at(self, mask: Array, along: Array, sideways: Array) -> Array:
        rows, columns = (along / self._step).astype(int), sideways.astype(int)
        inside: Array = mask[rows.clip(0, len(mask) - 1), columns.clip(0, mask.shape[1] - 1)] > 0
        return inside

    def _share(self, mask: Array, rule: Rule) -> float:
        along = np.arange(rule.start, rule.end, self._step) + self._step / 2
        return float(self._at(mask, along, rule.place + rule.slope * (along - rule.middle)).mean())

    def _is_leader(self, part: Rule) -> bool:
        """Whether it carries on a line of text, as the dots in a table of contents do."""
        along = part.start - np.array([0.5, 1]) * LEADER_GAP * self._unit
        above = part.at(along[0]) - np.array([[0], [LEADER_DROP]]) * self._unit
        return not self._axis and bool(self._at(self._core, along, above).all(0).any())

    def _joined(self, parts: list[Rule], traces: Array) -> list[Rule]:
        """Parts in one line become one rule, if they nearly meet or `traces` connects them."""
        parts.sort()
        slack = IN_LINE * self._unit
        reach = bounds(parts, 0, slack)
        reach[2] += LONGEST_HIDDEN * self._unit
        before: list[list[int]] = [[] for _ in parts]
        for earlier, later in np.transpose(meeting(reach, bounds(parts))).tolist():
            before[later] += [earlier] if earlier < later else []
        rules: list[Rule] = []
        owners: list[int] = []
        for part, candidates in zip(parts, before, strict=True):
            last = max((owners[k] for k in candidates), key=lambda k: rules[k].end, default=-1)
            if candidates and (union := self._union(rules[last], part, traces)):
                rules[last] = union
                owners.append(last)
            else:
                owners.append(len(rules))
                rules.append(part)
        return rules

    def _union(self, first: Rule, second: Rule, traces: Array) -> Rule | None:
        ends = [(x, rule.at(x)) for rule in (first, second) for x in rule[:2]]
        union = _between(min(ends), max(ends))
        if any(abs(union.at(x) - y) > IN_LINE * self._unit for x, y in ends):
            return None
        if second.end <= first.end:
            return first
        gap, shorter = second.start - first.end, min(first.length, second.length)
        is_fragment = shorter < SHORTEST[self._axis] * self._unit
        if gap <= (FRAGMENT_BREAK if is_fragment else BREAK[self._axis]) * self._unit:
            return union
        return union if self._share(traces, _between(ends[1], ends[2])) >= LEAST_TRACED else None

    def _in_frame(self, rule: Rule) -> Rule:
        along, sideways = self._ink.origin.tolist()[:: -1 if self._axis else 1]
        start, end, place = (value / self._ink.scale for value in rule[:3])
        return Rule(start + along, end + along, place + sideways, rule.slope)


def _between(first: tuple[float, float], last: tuple[float, float]) -> Rule:
    """The rule from one point, as (along, sideways), to another."""
    (start, low), (end, high) = first, last
    return Rule(start, end, (low + high) / 2, (high - low) / (end - start))


def _above(image: Array, level: int) -> Array:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]
