"""Gathers what a page's layout is decided from: pieces of text, their look, rules and pictures."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.imaging import Pyramid, marked_rows
from inkread.core.results import Line
from inkread.core.transcript import PlacedText, Transcript
from inkread.layout.boxes import Box, Frame, Piece, usual_size
from inkread.layout.evidence import appearance, blanks, pictures, rules, seams, strays, vertical
from inkread.layout.evidence.cutting import cut
from inkread.layout.evidence.flattening import flattened
from inkread.layout.evidence.ink import Ink
from inkread.layout.words import build_line

FEWEST_LINES = 3  # fewer make no list or table
FEWEST_IN_PHOTO = 24  # pieces, for a busy image to count as a document
THINNEST_PICTURE = 0.5  # text sizes, of all the rows of pixels that have ink


class Evidence(NamedTuple):
    """`looks` has a row for each piece: weight, slant, the ink's RGB and the ground's RGB."""

    frame: Frame
    pieces: list[Piece]
    rules: rules.Rules
    pictures: list[Box]
    looks: Array
    is_scene: bool = False  # a photograph with a few texts, which have no layout


def gather(
    page: Pyramid,
    lines: Sequence[Line],
    angle: int,
    read: strays.ReadCrops | None = None,
    limited: Callable[[Transcript], Transcript] = lambda transcript: transcript,
    with_text: Pyramid | None = None,
) -> Evidence:
    """`angle` is how far the content of `page` is turned. There must be a line.

    `read` reads what was passed over, and `limited` leaves of that what is to be given.
    `with_text` is the whole page, if a PDF's own text is left out of `page`.
    """
    frame = flattened(page, Frame.along((line.polygon for line in lines), angle), lines)

    def as_pieces(marks: list[PlacedText]) -> list[Piece]:
        kept = ((band, limited(transcript)) for band, transcript in marks)
        return [frame.piece(build_line(b, t, page.width, page.height)) for b, t in kept if t.text]

    pieces = seams.trimmed([frame.piece(line) for line in lines], frame)
    level, down = by_direction(pieces, frame)
    # Without its own text, a PDF's page often shows nothing, or only a rule or two.
    marked = marked_rows(page.pixels).sum() if lines[0].embedded else math.inf
    is_bare, is_thin = not marked, marked < THINNEST_PICTURE * usual_size(pieces)
    ink = Ink(page, frame, pieces) if len(lines) >= FEWEST_LINES and not is_bare else None
    paper = ink if ink and ink.is_paper else None
    ruled = ink if len(pieces) >= FEWEST_IN_PHOTO else paper
    found = rules.find(ruled, busy=not paper) if ruled else rules.Rules([], [])
    if paper and rules.are_cut_off(found, paper):
        found = rules.find(Ink(page, frame, pieces, margin=math.inf))
    stacks = vertical.stacks(down, frame, level, found)
    dashes = strays.lone_dashes(level)
    marks = strays.find(paper, frame, found, level, read, stacks + dashes) if paper and read else []
    missed = as_pieces(marks)
    replaced = {dash for dash in dashes if any(mark.meets(dash) for mark in missed)}
    level = [piece for piece in level if piece not in replaced]
    level += vertical.unstacked(stacks, missed, frame)
    down = [piece for piece in down if piece not in stacks]
    pieces = cut(level, frame, found, ink)
    if read and not (ink or is_bare) and (few := Ink(page, frame, level + down)).is_paper:
        paper = few  # too few lines for a table, but they may have blanks
    if read and paper:
        pieces = blanks.attached(pieces, frame, found, paper, read, as_pieces)
    pieces += vertical.divided(down, frame, found)
    if ink and not paper and len(pieces) < FEWEST_IN_PHOTO:
        return Evidence(frame, pieces, found, [], np.zeros((len(pieces), 8), np.float32), True)
    looks = appearance.measure(with_text or page, frame, pieces)
    drawn = [] if is_thin else pictures.find(page, frame, pieces, looks[:, 5:])
    strokes = {mark for mark in missed if mark.text == "-" and any(map(mark.meets, drawn))}
    kept = [index for index, piece in enumerate(pieces) if piece not in strokes]
    return Evidence(frame, [pieces[index] for index in kept], found, drawn, looks[kept])


def by_direction(pieces: list[Piece], frame: Frame) -> tuple[list[Piece], list[Piece]]:
    """Those that are level, and those that run down or up the page."""
    level: list[Piece] = []
    down: list[Piece] = []
    for piece in pieces:
        line = piece.spans[0].line
        crosses = (
            piece.width < 2 * piece.height and len(line.text) > 1 and frame.crosses(line.polygon)
        )
        (down if crosses else level).append(piece)
    return level, down
