"""Drops what was read but is no line of its own: noise, and fragments of other lines."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from inkread.geometry import coverage
from inkread.transcript import PlacedText

LEAST_LEGIBILITY = 0.5


def sift(lines: Sequence[PlacedText]) -> list[PlacedText]:
    legible = sorted(filter(_is_text, lines), key=_evidence, reverse=True)
    kept: dict[int, PlacedText] = {}
    for index, covered in enumerate(coverage([line.band for line in legible])):
        line = legible[index]
        if not any(_repeats(line, kept[k], share) for k, share in covered.items() if k in kept):
            kept[index] = line
    return list(kept.values())


def _is_text(line: PlacedText) -> bool:
    return line.transcript.legibility >= LEAST_LEGIBILITY


def _evidence(line: PlacedText) -> float:
    """How much of the page a line explains, and how well."""
    return line.band.length * line.band.height * line.transcript.legibility**4


def _repeats(line: PlacedText, other: PlacedText, share: float) -> bool:
    """Whether `line`, of which `other` covers this share, was read from the ink of `other`."""
    text = line.transcript.text
    if share > 0.7 and (len(text) <= 2 or line.transcript.legibility < 0.8):
        return line.transcript.legibility < 0.98 or line.band.height > other.band.height / 4
    alike = 0.5 < line.band.height / other.band.height < 2
    return alike and share > 0.35 and fuzz.partial_ratio(text, other.transcript.text) >= 75
