"""Finds fonts that map to the wrong characters, by recognizing samples of them.

A broken font can map its glyphs to ordinary letters, so the text alone does not show it.
"""

from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from inkread.core.characters import UNREAD
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.inputs.decoded_page import Verifier
from inkread.inputs.pdf.comparison import ALIKE, folded, is_foreign, refutes_foreign
from inkread.inputs.pdf.lines import GlyphLine

SAMPLES, SHORTEST, LONGEST = 3, 3, 16  # per font; in glyphs
SAME, PROOF, DECISIVE = 0.85, 6, 2  # this similarity at this length gives this many votes
LEGIBLE = 0.88  # how legible a reading must be to overrule the file
MOST_UNKNOWN = 0.25  # of a font's glyphs


class _Sample(NamedTuple):
    text: str
    band: Band


def votes_on_fonts(lines: list[GlyphLine], page: Pyramid, verifier: Verifier) -> Counter[int]:
    """Above 0 for a correct font, below 0 for a broken one, and 0 if the samples do not tell."""
    runs: dict[int, list[tuple[GlyphLine, list[int]]]] = defaultdict(list)
    for line in lines:
        members = zip(line.glyphs, line.places, strict=True)
        for font, run in groupby(members, lambda each: each[0].font):
            runs[font].append((line, [place for _, place in run]))

    votes: Counter[int] = Counter()
    samples = {}
    for font, own in runs.items():
        texts = "".join(line.embedded.text[k] for line, places in own for k in places)
        if texts.count(UNREAD) > MOST_UNKNOWN * len(texts):
            votes[font] = -1
        else:
            samples[font] = _samples(own)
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
