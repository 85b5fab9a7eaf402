"""Tells a PDF's sound text from garbage, font by font, by reading samples of its ink.

A broken font can map its glyphs to perfectly good letters, so the text alone does not tell.
"""

import unicodedata
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, LCSseq

from inkread.arrays import Rgb
from inkread.characters import is_wide
from inkread.frames import is_hanzi
from inkread.geometry import Band
from inkread.imaging import Pyramid
from inkread.inputs.pdf.glyphs import UNKNOWN
from inkread.inputs.pdf.lines import GlyphLine
from inkread.inputs.sheet import ReadBands
from inkread.results import bounds
from inkread.transcript import Transcript

SAMPLES, SHORTEST, LONGEST = 3, 3, 24  # per font; in glyphs
ALIKE = 0.55
# How legible a reading must be to overrule the file. Scripts that the recognizer does not know
# can look like ones it does, so against those it takes more.
LEGIBLE, BEYOND_DOUBT = 0.88, 0.985
MOST_UNKNOWN = 0.25  # of a font's glyphs
MOST_SPACED = 0.2  # of the pairs of hanzi
LEAST_INK = 24  # grey levels

Font = tuple[int, bool]  # and whether it is visible


class _Sample(NamedTuple):
    text: str
    band: Band


def sound_lines(lines: list[GlyphLine], pixels: Rgb, proofreader: ReadBands) -> list[GlyphLine]:
    runs: dict[Font, list[tuple[GlyphLine, list[int]]]] = defaultdict(list)
    for line in lines:
        members = zip(line.glyphs, line.places, strict=True)
        for font, run in groupby(members, lambda each: (each[0].font, each[0].visible)):
            runs[font].append((line, [place for _, place in run]))

    unsound, samples, spaced = set(), [], _with_stray_spaces(lines)
    for font, own in runs.items():
        texts = "".join(line.embedded.text[k] for line, places in own for k in places)
        if texts.count(UNKNOWN) > MOST_UNKNOWN * len(texts) or font in spaced:
            unsound.add(font)
            continue
        own.sort(key=lambda run: -min(len(run[1]), LONGEST))
        long = [
            run for run in own if len(run[1]) >= max(SHORTEST, min(len(own[0][1]), LONGEST) / 2)
        ]
        samples += [(font, _sample(*run)) for run in long[:: len(long) // SAMPLES or 1][:SAMPLES]]

    votes: Counter[Font] = Counter()
    readings = proofreader(Pyramid(pixels), [sample.band for _, sample in samples])
    for (font, sample), reading in zip(samples, readings, strict=True):
        votes[font] += _vote(sample, reading, pixels, visible=font[1])
    unsound |= {font for font, vote in votes.items() if vote < 0}
    return [
        line
        for line in lines
        if UNKNOWN not in line.embedded.text
        and not any((glyph.font, glyph.visible) in unsound for glyph in line.glyphs)
    ]


def _with_stray_spaces(lines: list[GlyphLine]) -> set[Font]:
    """The fonts of an earlier OCR that put spaces between hanzi, which defeats a search."""
    gaps: dict[Font, list[bool]] = defaultdict(list)
    for before, glyph in (pair for line in lines for pair in pairwise(line.glyphs)):
        if not glyph.visible and is_hanzi(before.text) and is_hanzi(glyph.text):
            gaps[glyph.font, False].append(bool(glyph.spaced))
    return {font for font, own in gaps.items() if sum(own) > max(MOST_SPACED * len(own), 4)}


def _sample(line: GlyphLine, places: list[int]) -> _Sample:
    band, text, starts, ends, _ = line.embedded
    part = slice(places[0], places[:LONGEST][-1] + 1)
    first = starts[part].min()
    reach = np.array([first, max(ends[part].max(), first + band.height / 2)])
    return _Sample(text[part], Band(band.edges_at(reach)))


def _vote(sample: _Sample, reading: Transcript, pixels: Rgb, *, visible: bool) -> int:
    """For the font, against it, or neither."""
    said, seen = _folded(sample.text), _folded(reading.text)
    if Indel.normalized_similarity(said, seen) >= ALIKE:
        return 1
    if not visible and not _has_ink(pixels, sample.band):
        return -1
    if _is_foreign(said):
        if LCSseq.similarity(said, seen) >= ALIKE * len(seen):  # it reads what it knows of the line
            return 0
        least = 4 if any(map(is_wide, seen)) else 8
        return -(len(seen) >= least and reading.legibility >= BEYOND_DOUBT)
    if not visible:  # it only repeats the ink, so nothing is lost by reading that instead
        return -1
    # Readings of leaders, rules and formulas differ from their text without either being wrong.
    return -(sum(map(str.isalnum, seen)) >= SHORTEST and reading.legibility >= LEGIBLE)


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace(".", "").split())


def _is_foreign(text: str) -> bool:
    """Whether it is writing in one script other than ours, as opposed to a jumble of several."""
    others = [each for each in text if each.isalpha() and each > "\u024f" and not is_hanzi(each)]
    scripts = {
        "KANA" if "ぁ" <= each <= "ヿ" else unicodedata.name(each, "")[:4] for each in others
    }
    return len(scripts) == 1 and len(others) >= len(text) / 4


def _has_ink(pixels: Rgb, band: Band) -> bool:
    left, top, right, bottom = (max(side, 0) for side in bounds([band.outline.tolist()]))
    part = pixels[top:bottom, left:right, 1]
    return bool(part.size and np.ptp(part) >= LEAST_INK)
