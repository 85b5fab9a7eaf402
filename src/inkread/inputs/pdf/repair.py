"""Repairs single glyphs in good lines: icons, unmapped ligatures and signs from a broken font.

Each is recognized together with its neighbours, which give the size and the baseline.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from inkread.core.characters import UNREAD
from inkread.core.geometry import distances_in_crop
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.inputs.decoded_page import Verifier
from inkread.inputs.pdf.comparison import is_foreign, shape
from inkread.inputs.pdf.glyphs import Glyph, Space
from inkread.inputs.pdf.lines import GlyphLine, lines_of
from inkread.inputs.pdf.specimens import Confirm

LONGEST_RUN, MOST_BROKEN = 3, 0.34  # of broken glyphs, and their share, in a line that is repaired
CONTEXT = 3  # characters on each side
SURE, LIKELY = 0.9, 0.7  # confidences of a reading that takes a glyph's place
FULL_SIZE = 0.9  # of the line's height; smaller glyphs are read too poorly to overrule the file

_Outline = tuple[int, int, int]  # glyphs with the same font, code and width have the same outline


class Repaired(NamedTuple):
    """`rejected` must be read from pixels. `changed` says that a glyph's text was replaced."""

    verified: list[GlyphLine]
    rejected: list[GlyphLine]
    changed: bool


def repaired(
    lines: list[GlyphLine], votes: Counter[int], page: Pyramid, verifier: Verifier, confirm: Confirm
) -> Repaired:
    """`votes` is the result of `votes_on_fonts`."""
    unproven = [
        (line, glyph, place)
        for line in lines
        for glyph, place in zip(line.glyphs, line.places, strict=True)
        if glyph.text == UNREAD or votes[glyph.font] <= 0
    ]
    broken = {glyph for _, glyph, _ in unproven if glyph.text == UNREAD or votes[glyph.font] < 0}
    signs = [g for line, g, _ in unproven if g not in broken and _may_be_a_sign(g, line)]
    confirmed = confirm(signs)
    suspects = broken.union(glyph for glyph in signs if (glyph.font, glyph.text) not in confirmed)
    kept: list[GlyphLine] = []
    rejected: list[GlyphLine] = []
    for line in lines:
        (kept if _is_worth_keeping(line, broken) else rejected).append(line)
    doubted: dict[_Outline, list[tuple[GlyphLine, int]]] = defaultdict(list)
    suspects.difference_update(*(line.glyphs for line in rejected))
    for line, glyph, place in unproven:
        if glyph in suspects:
            doubted[_kind(glyph)].append((line, place))
    # The longest line is most likely prose, which the recognizer reads best.
    samples = [max(own, key=lambda each: len(each[0].glyphs)) for own in doubted.values()]

    def confirms(index: int, reading: Transcript) -> bool:
        line, place = samples[index]
        glyph = line.glyphs[line.places.index(place)]
        return glyph not in broken and _seen_at(line, place, reading)[0] == glyph.text

    bands = [line.band_of(_context(place)) for line, place in samples]
    readings = verifier.read_unless(page, bands, confirms)
    meanings = _meanings(samples, readings, broken)
    if meanings:
        kept = [each for line in kept for each in _rewritten(line, meanings)]
    return Repaired(kept, rejected, any(each != UNREAD for each in meanings.values()))


def _meanings(
    samples: list[tuple[GlyphLine, int]], readings: list[Transcript], broken: set[Glyph]
) -> dict[_Outline, str]:
    """The new text of each wrong glyph. After one sure error, a font's others need less proof."""
    seen = {
        line.glyphs[line.places.index(place)]: _seen_at(line, place, reading)
        for (line, place), reading in zip(samples, readings, strict=True)
    }
    misnamed = {
        glyph
        for glyph, (text, sure) in seen.items()
        if len(text) == 1 and not text.isalnum() and shape(text) != shape(glyph.text)
    }
    fonts = {glyph.font for glyph in misnamed if seen[glyph][1] >= SURE}
    meanings = {}
    for glyph, (text, sure) in seen.items():
        if glyph in misnamed and (glyph in broken or glyph.font in fonts) and sure >= LIKELY:
            meanings[_kind(glyph)] = "−" if text == "—" and glyph.advance < 0.9 * glyph.em else text
        elif glyph in broken:
            meanings[_kind(glyph)] = text if sure >= SURE else UNREAD
        elif glyph.font in fonts and shape(text) != shape(glyph.text):
            meanings[_kind(glyph)] = UNREAD
    return meanings


def _kind(glyph: Glyph) -> _Outline:
    return glyph.font, glyph.code, round(20 * glyph.advance / glyph.em)


def _is_worth_keeping(line: GlyphLine, broken: set[Glyph]) -> bool:
    """True for slight damage, and for other scripts, which cannot be read from pixels."""
    if broken.isdisjoint(line.glyphs):
        return True
    verified = "".join(glyph.text for glyph in line.glyphs if glyph not in broken)
    runs = [len(list(run)) for bad, run in groupby(line.glyphs, broken.__contains__) if bad]
    slight = max(runs) <= LONGEST_RUN and sum(runs) <= MOST_BROKEN * len(line.glyphs)
    return slight or is_foreign(verified)


def _may_be_a_sign(glyph: Glyph, line: GlyphLine) -> bool:
    """A symbol font without a Unicode map gives Latin-1 characters for its signs."""
    return glyph.text <= "\xff" and glyph.em >= FULL_SIZE * line.embedded.band.height


def _context(place: int) -> slice:
    return slice(max(place - CONTEXT, 0), place + CONTEXT + 1)


def _seen_at(line: GlyphLine, place: int, reading: Transcript) -> tuple[str, float]:
    """The text recognized within one glyph and its confidence, leaving out its neighbours."""
    _, text, starts, ends, _ = line.embedded
    part = _context(place)
    centres = distances_in_crop(line.band_of(part), reading.centres) + starts[part].min()
    inside = np.flatnonzero((starts[place] <= centres) & (centres <= ends[place])).tolist()
    own = [k for k in inside if reading.text[k] != " "]
    spare = Counter(map(shape, reading.text))
    spare.subtract(map(shape, text[part.start : place] + text[place + 1 : part.stop]))
    own = [k for k in own if spare[shape(reading.text[k])] > 0]
    return "".join(reading.text[k] for k in own), min(reading.confidences[own], default=0)


def _rewritten(line: GlyphLine, meanings: dict[_Outline, str]) -> list[GlyphLine]:
    """The line with `meanings` applied, or none if no glyph is left of it."""
    if not any(_kind(glyph) in meanings for glyph in line.glyphs):
        return [line]
    glyphs = list(_glyphs(line, meanings))
    return lines_of([(glyphs, line.embedded.column)] if glyphs else [])


def _glyphs(line: GlyphLine, meanings: dict[_Outline, str]) -> Iterator[Glyph]:
    """Applies `meanings`. Drops an unread glyph that stands alone, and merges a run of them."""
    text, last = f" {line.embedded.text} ", ""
    for glyph, place in zip(line.glyphs, line.places, strict=True):
        meaning = meanings.get(_kind(glyph), glyph.text)
        if meaning == UNREAD and (last == UNREAD or text[place] == text[place + 2] == " "):
            continue
        for letter in (last := meaning):
            yield replace(glyph, text=letter)
            glyph = replace(glyph, spaced=Space.NONE)
