"""Drops what was read but is no line of its own: noise, and fragments of other lines."""

import math
from collections.abc import Sequence
from statistics import median

from rapidfuzz import fuzz

from inkread.core.geometry import Band, coverage
from inkread.core.transcript import PlacedText

# At TEXT, about half of a line's characters are right. Below HOPELESS, no rereading gets it there.
TEXT, HOPELESS = 0.57, 0.3
MOST_BY_LANGUAGE = 0.04
PROOF = 0.8  # support that some line must have, or the image is a photograph without text
GIANT = 4
KNOWN = 0.4  # of a band
WRITING, SHORTEST = 2.5, 1.5  # the least logit of an illegible line, and its length in heights
APART = 0.25  # the most of it that other lines cover; it may cover twice as much of one


def is_promising(draft: PlacedText, *, reread: bool) -> bool:
    """Whether a first reading is worth finishing. Language alone adds little to its credibility."""
    if not reread:
        return _credibility(draft) >= TEXT - MOST_BY_LANGUAGE
    return _credibility(draft) >= HOPELESS or draft.band.score > 0.75


def unknown(found: list[Band], known: Sequence[Band]) -> list[Band]:
    """The bands that do not lie on text which a PDF holds already."""
    if not known:
        return found
    bands = [*found, *known]
    return [
        band
        for band, covered in zip(found, coverage(bands), strict=False)
        if sum(
            share
            for other, share in covered.items()
            if other >= len(found) and bands[other].height < 2.5 * band.height
        )
        < KNOWN
    ]


def sift(lines: Sequence[PlacedText], known: Sequence[Band] = ()) -> list[PlacedText]:
    """`known` is the text that a PDF holds, and that was left out of the page's pixels."""
    if not known and max(map(_support, lines), default=0) < PROOF:
        return []
    # From afar, the boxes and rules that are left of such a page look like a character or two.
    giant = GIANT * median([band.height for band in known] or [math.inf])
    credible = [
        line
        for line in lines
        if _credibility(line) >= TEXT
        and (line.band.height < giant or len(line.transcript.text) > 2)
    ]
    credible.sort(key=lambda line: -line.band.length * line.transcript.legibility**4)
    kept: dict[int, PlacedText] = {}
    for index, covered in enumerate(coverage([line.band for line in credible])):
        others = [(kept[other], share) for other, share in covered.items() if other in kept]
        if not _is_fragment(credible[index], others):
            kept[index] = credible[index]
    return list(kept.values())


def illegible(dropped: Sequence[PlacedText], kept: Sequence[Band]) -> list[PlacedText]:
    """The `dropped` lines that are surely writing, and that no other line accounts for."""
    sure = sorted(filter(_is_writing, dropped), key=lambda line: -line.band.length)
    if not sure:
        return []
    covered, taken = coverage([*kept, *(line.band for line in sure)]), set(range(len(kept)))
    for index in range(len(kept), len(covered)):
        others = covered[index].keys() & taken
        hidden = sum(covered[index][other] for other in others)
        if hidden < APART and all(covered[other][index] < 2 * APART for other in others):
            taken.add(index)
    return [line for index, line in enumerate(sure, len(kept)) if index in taken]


def _is_writing(line: PlacedText) -> bool:
    """Both networks have a say."""
    band, transcript = line
    sure = transcript.writing + 10 * (band.score - 0.8) >= WRITING
    return sure and band.length >= SHORTEST * band.height


def _support(line: PlacedText) -> float:
    """Both networks have a say."""
    return line.transcript.legibility + 0.6 * (line.band.score - 0.7)


def _credibility(line: PlacedText) -> float:
    """A short text needs more support, as any smudge resembles a letter."""
    return _support(line) - 0.25 / max(len(line.transcript.text), 0.1)


def _is_fragment(line: PlacedText, others: list[tuple[PlacedText, float]]) -> bool:
    """Whether `line` was read from the ink of better lines, which cover these shares of it."""
    text, legibility = line.transcript.text, line.transcript.legibility
    if (len(text) <= 2 or legibility < 0.8) and sum(share for _, share in others) > 0.5:
        return True
    return any(
        share > 0.35
        and 0.5 < line.band.height / other.band.height < 2
        and fuzz.partial_ratio(text, other.transcript.text) >= 75
        for other, share in others
    )
