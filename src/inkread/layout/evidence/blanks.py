"""Finds underlined blanks: empty rules on the baseline, right before or after some text.

Distances are in text sizes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.characters import is_wide
from inkread.core.geometry import Band
from inkread.core.transcript import PlacedText, Transcript
from inkread.layout.boxes import Frame, Piece, joined
from inkread.layout.evidence.ink import Ink
from inkread.layout.evidence.nearby import meeting
from inkread.layout.evidence.rules import Rule, Rules, bounds
from inkread.layout.evidence.strays import ReadCrops

HIGHEST, LOWEST = 0.15, 0.85  # of a blank, below the middle of its text
TOPS = 0.6  # of a line's letters, above its middle
BESIDE, BENEATH = 1.5, 1.2  # the most gap between the two, and the most overlap
SHORTEST, SHORTEST_AT_END, LONGEST = 1.2, 1.7, 40
CORNER, MOST_UNSEEN = 0.5, 3  # to an upright rule; of a rule that is a blank
STEP, THICKEST, SLOPE = 0.3, 0.2, 0.02  # the first is between the samples of a line
CONTRAST, LINE_CONTRAST = 50, 20  # grey levels
MOST_INKED = 0.03  # of the length of a blank
STOP_WIDTH, CLEAR = 0.9, 0.12  # the room for a mark after a blank, and its start above the rule
LEAD_IN = 1.0  # of the blank, in the crop of that mark
COLONS = ":："
_LEADS_TO_BLANK = re.compile(
    r"(?:[a-z]{2}[,.]?|\b[aI]|[\u3001-\u9fff，：:=+×÷$¥￥#]|^\d\d?[.)])[_ ]*$"
)
_FOLLOWS_BLANK = re.compile(r"[_ ]*(?:[a-z]{2}|[ぁ-ー丁-\u9fff=×÷])")
STOP = re.compile("[_ ]*([。，；？！.,;?!])")
READ, GUESSED = 0.85, 0.5  # the probability of that mark


class Blank(NamedTuple):
    """`before` and `after` are the indices of the pieces beside it, or None."""

    rule: Rule
    before: int | None
    after: int | None


def attached(
    pieces: list[Piece],
    frame: Frame,
    rules: Rules,
    ink: Ink,
    read: ReadCrops,
    as_pieces: Callable[[list[PlacedText]], list[Piece]],
) -> list[Piece]:
    """The pieces with their blanks. Those on both sides of a blank in a sentence become one.

    `read` and `as_pieces` are for a mark that follows a blank alone.
    """
    found = sorted(_find(pieces, frame, rules, ink), key=lambda blank: blank.rule)
    pieces = list(pieces)
    merged: dict[int, int] = {}  # the piece that each one became a part of
    for rule, before, after in found:
        if before is None:
            if after is not None:
                piece = pieces[after]
                spans = [piece.spans[0]._replace(follows_blank=True), *piece.spans[1:]]
                pieces[after] = replace(piece, left=rule.start, spans=spans)
            continue
        before = merged.get(before, before)
        piece = pieces[before]
        spans = [*piece.spans[:-1], piece.spans[-1]._replace(precedes_blank=True)]
        pieces[before] = piece = replace(piece, spans=spans)
        if piece.text[-1] in COLONS:  # a form's fields may be cells
            continue
        pieces[before] = piece = replace(piece, right=rule.end)
        if after is not None and after not in merged and after != before:
            pieces[before], merged[after] = joined([piece, pieces[after]]), before
        elif stop := _stop(rule, piece, frame, ink, read):
            pieces[before] = joined([piece, *as_pieces([stop])])
    return [piece for index, piece in enumerate(pieces) if index not in merged]


def _find(pieces: Sequence[Piece], frame: Frame, rules: Rules, ink: Ink) -> Iterator[Blank]:
    if not pieces or not (lines := [*_underlines(ink)]):
        return
    left, right, y, size = np.array([(p.left, p.right, p.y, p.size) for p in pieces]).T
    reach = [left - BESIDE * size, y + HIGHEST * size, right + BESIDE * size, y + LOWEST * size]
    near: dict[int, list[int]] = {}
    for index, piece in np.transpose(meeting(bounds(lines), np.array(reach))).tolist():
        near.setdefault(index, []).append(piece)
    corners = bounds(rules.down, CORNER * ink.size, CORNER * ink.size)[[1, 0, 3, 2]]
    in_grid = set(meeting(bounds(lines), corners)[0].tolist())
    parts, wholes = meeting(bounds(lines, 0, THICKEST * ink.size), bounds(rules.across))
    fragments = {  # of a dashed or a faint rule
        part
        for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True)
        if rules.across[whole].length > lines[part].length + MOST_UNSEEN * ink.size
    }
    for index in near.keys() - in_grid:
        extents = {k: _extent(pieces[k], frame) for k in near[index]}
        blank = _blank(lines[index], extents, float(size[near[index]].max()), ink)
        if not blank or not _is_in_sentence(blank, pieces):
            continue
        rule = blank.rule
        across = (left < rule.middle) & (rule.middle < right)
        if (across & (rule.place < y + HIGHEST * size) & (y < rule.place + TOPS * size)).any():
            continue  # small or bold letters can blur into a rule
        is_asked = blank.before is not None and pieces[blank.before].text[-1] in COLONS
        is_long = blank.rule.length > MOST_UNSEEN * ink.size
        if index not in fragments or (is_long and (is_asked or None not in blank)):
            yield blank


def _is_in_sentence(blank: Blank, pieces: Sequence[Piece]) -> bool:
    """The rule under a total, on a chart or beside a title is no blank."""
    if blank.before is not None and _LEADS_TO_BLANK.search(pieces[blank.before].text):
        return True
    return blank.after is not None and bool(_FOLLOWS_BLANK.match(pieces[blank.after].text))


def _extent(piece: Piece, frame: Frame) -> tuple[float, float]:
    """The left and right of its characters. The line itself may reach far over a blank."""
    line, start, stop = piece.spans[0][:3]
    chars = [char for char in line.chars[start:stop] if char.text != "_"]
    if not chars:
        return piece.left, piece.left
    left, right = frame.x(chars[0].polygon[0]), frame.x(chars[-1].polygon[1])
    return max(left, piece.left), min(right, piece.right)


def _blank(rule: Rule, near: dict[int, tuple[float, float]], size: float, ink: Ink) -> Blank | None:
    """None if anything stands on the rule. `near` has the extents of the pieces along it."""
    start, end, slack = rule.start, rule.end, THICKEST * size
    before = after = None
    for index, (left, right) in sorted(near.items(), key=lambda item: item[1]):
        if left < rule.start - slack and right < rule.start + BENEATH * size:
            before, start = index, max(start, right)
        elif right > rule.end + slack and left > rule.end - BENEATH * size:
            after, end = index if after is None else after, min(end, left)
        elif left < right:
            return None
    least = SHORTEST_AT_END if None in (before, after) else SHORTEST
    above = (start + size / 2, rule.place - size), (end - size / 2, rule.place - 0.3 * size)
    if end - start < least * size or _inked(ink, *above) > MOST_INKED:
        return None
    return Blank(rule, before, after)


def _underlines(ink: Ink) -> Iterator[Rule]:
    """Thin, solid, level lines. Unlike the page's rules, they may be short and run through text."""
    step, reach = max(ink.pixels(STEP), 2), ink.pixels(THICKEST) + 2
    if not (columns := ink.grey.shape[1] // step):
        return
    lightest = cv2.dilate(ink.grey, np.ones((1, step), np.uint8))[:, step // 2 :: step]
    lightest = np.ascontiguousarray(lightest[:, :columns])
    depth = cv2.morphologyEx(lightest, cv2.MORPH_BLACKHAT, np.ones((reach, 1), np.uint8))
    mask = cv2.threshold(depth, LINE_CONTRAST, 255, cv2.THRESH_BINARY)[1]
    mask = cv2.dilate(mask, np.ones((3, 1), np.uint8))  # so that a sloping one stays whole
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, 5), np.uint8))
    unit = ink.size * ink.scale
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if SHORTEST * unit < width * step < LONGEST * unit and height < (
            THICKEST * unit + SLOPE * width * step + 4
        ):
            ends = np.array([(x * step, y + height / 2), ((x + width) * step, y)])
            (start, place), (end, _) = ink.to_frame(ends).tolist()
            yield Rule(start, end, place, 0)


def _stop(rule: Rule, piece: Piece, frame: Frame, ink: Ink, read: ReadCrops) -> PlacedText | None:
    """The mark that follows a blank alone. If it is low and cannot be read, it is a full stop."""
    size, y = piece.size, piece.y_at(rule.end)
    start, end = rule.end - STEP * size, rule.end + STOP_WIDTH * size
    if not _inked(ink, (start, y), (end, rule.place - CLEAR * size)):
        return None

    def band(left: float) -> Band:
        ys = y - piece.height / 2, y + piece.height / 2
        return Band(frame.to_page(np.array([[(x, y) for x in (left, end)] for y in ys])))

    is_low = not _inked(ink, (start, y - size / 2), (end + size, y - CLEAR * size))
    if stop := STOP.fullmatch(read([band(rule.end - LEAD_IN * size)])[0].text):
        return PlacedText(band(rule.end), Transcript.of(stop[1], READ))
    full_stop = "。" if is_wide(piece.text[-1]) else "."
    return PlacedText(band(rule.end), Transcript.of(full_stop, GUESSED)) if is_low else None


def _inked(ink: Ink, low: tuple[float, float], high: tuple[float, float]) -> float:
    """The share of a rectangle's width that has ink."""
    corners = (np.array([low, high]) - ink.origin) * ink.scale
    (left, top), (right, bottom) = corners.round().clip(0).astype(int)
    part = ink.grey[top:bottom, left:right]
    return float(np.mean(np.ptp(part, axis=0) > CONTRAST)) if part.size else 0
