"""Finds fonts that map to the wrong characters, by recognizing samples of them.

A broken font can map its glyphs to ordinary letters, so the text alone does not show it. A font
passes if the specimens of its commonest glyphs do. Any other is judged by samples from the page.
"""

from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rapidfuzz.distance import Indel

from inkread.core.characters import UNREAD
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.inputs.decoded_page import Verifier
from inkread.inputs.pdf.comparison import ALIKE, folded, is_foreign, refutes_foreign
from inkread.inputs.pdf.glyphs import Glyph
from inkread.inputs.pdf.lines import GlyphLine
from inkread.inputs.pdf.specimens import Confirm

SAMPLES, SHORTEST, LONGEST = 3, 3, 16  # per font; in glyphs
SAME, PROOF, DECISIVE = 0.85, 6, 2  # this similarity at this length gives this many votes
LEGIBLE = 0.88  # how legible a reading must be to overrule the file
MOST_UNKNOWN = 0.25  # of a font's glyphs
LEAST_SHARE = 0.2  # of them, for ASCII or the rest to need specimens


class _Sample(NamedTuple):
    text: str
    band: Band


def votes_on_fonts(
    lines: list[GlyphLine], page: Pyramid, verifier: Verifier, confirm: Confirm
) -> Counter[int]:
    """Above 0 for a correct font, below 0 for a broken one, and 0 if the samples do not tell."""
    runs: dict[int, list[tuple[GlyphLine, list[int]]]] = defaultdict(list)
    glyphs: dict[int, list[Glyph]] = defaultdict(list)
    for line in lines:
        start = 0
        for font, run in groupby(line.glyphs, attrgetter("font")):
            glyphs[font] += (members := list(run))
            runs[font].append((line, line.places[start : start + len(members)]))
            start += len(members)

    votes: Counter[int] = Counter()
    samples, usual = {}, {}
    for font, own in glyphs.items():
        counts = Counter([glyph.text for glyph in own])
        if counts[UNREAD] > MOST_UNKNOWN * len(own):
            votes[font] = -1
        elif any(len(places) >= SHORTEST for _, places in runs[font]):
            usual[font] = _usual(counts)
    confirmed = confirm(
        [glyph for font, own in usual.items() for glyph in glyphs[font] if glyph.text in own]
    )
    for font, letters in usual.items():
        if all((font, letter) in confirmed for letter in letters):
            votes[font] = DECISIVE
        else:
            samples[font] = _samples(runs[font])
    for turn in slice(1), slice(1, None):  # mostly the first sample decides
        asked = [
            (font, sample)
            for font, own in samples.items()
            if votes[font] < DECISIVE
            for sample in own[turn]
        ]
        cast = _votes([sample for _, sample in asked], page, verifier)
        for (font, _), vote in zip(asked, cast, strict=True):
            votes[font] += vote
    return votes


def _usual(counts: Counter[str]) -> set[str]:
    """The commonest characters. ASCII counts apart, as a font may be wrong only in the rest."""
    usual: set[str] = set()
    for is_ascii in True, False:
        own = [(text, count) for text, count in counts.most_common() if text.isascii() == is_ascii]
        if sum(count for _, count in own) >= LEAST_SHARE * counts.total():
            usual.update(text for text, _ in own[:PROOF])
    return usual


def _votes(samples: list[_Sample], page: Pyramid, verifier: Verifier) -> list[int]:
    said = [folded(sample.text) for sample in samples]

    def confirms(index: int, reading: Transcript) -> bool:
        seen = folded(reading.text)
        return said[index] in seen or Indel.normalized_similarity(said[index], seen) >= SAME

    readings = verifier.read_unless(page, [sample.band for sample in samples], confirms)
    return list(map(_vote, said, readings))


def _samples(runs: list[tuple[GlyphLine, list[int]]]) -> list[_Sample]:
    """Chooses samples from the longer runs of one font, spread over the page."""
    runs = sorted(runs, key=lambda run: -min(len(run[1]), LONGEST))
    least = max(SHORTEST, min(len(runs[0][1]), LONGEST) / 2)
    long = [run for run in runs if len(run[1]) >= least]
    chosen = long[:: len(long) // SAMPLES or 1][:SAMPLES]
    parts = ((line, slice(places[0], places[:LONGEST][-1] + 1)) for line, places in chosen)
    return [_Sample(line.embedded.text[part], line.band_of(part)) for line, part in parts]


def _vote(said: str, reading: Transcript) -> int:
    """Above 0 for the font, and below 0 against it."""
    seen = folded(reading.text)
    if (alike := Indel.normalized_similarity(said, seen)) >= ALIKE:
        return DECISIVE if alike >= SAME and len(said) >= PROOF else 1
    if is_foreign(said):
        return -refutes_foreign(reading, said)
    # Readings of leaders, rules and formulas differ from their text without either being wrong.
    return -(sum(map(str.isalnum, seen)) >= SHORTEST and reading.legibility >= LEGIBLE)
