"""Checks text that paints nothing: it is either an OCR layer over a scan, or hidden text."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from inkread.core.arrays import Array, Rgb
from inkread.core.characters import UNREAD, is_hanzi, is_wide
from inkread.core.imaging import Pyramid
from inkread.core.transcript import Transcript
from inkread.inputs.decoded_page import ReadBands
from inkread.inputs.pdf.comparison import ALIKE, folded, is_foreign, refutes_foreign, shape
from inkread.inputs.pdf.glyphs import Glyph
from inkread.inputs.pdf.lines import GlyphLine, join

LEAST_INK, FAINTEST = 16, 0.3  # contrast in grey levels, and as a share of the line's
MOST_ROWS = 48  # sampled across a line
MISSING = 3  # a run of this many unconfirmed letters rejects a line; a hanzi counts 1.5
SURE = 0.97  # confidence at which a recognized character overrules the layer
EDGE = 2  # a run of covered glyphs this short may be showing only the edge of its cover
MOST_SPACED = 0.2  # of the pairs of hanzi


class Verdict(NamedTuple):
    """`hidden`: some text is not on the page. `replaced`: some is to be read from pixels again."""

    verified: list[GlyphLine]
    hidden: bool
    replaced: bool


def judged(unshown: list[Glyph], background: Rgb, read_bands: ReadBands, force: bool) -> Verdict:
    """Keeps the lines that the pixels confirm. The others are left for OCR to read.

    Other scripts cannot be read from pixels, so such a line loses only the words that have no ink.
    """
    lines = join(unshown)
    spaced = _with_stray_spaces(lines)
    candidates: list[tuple[GlyphLine, bool]] = []  # with whether it is likely to be hidden
    hidden = replaced = False
    for line in lines:
        text, painted = line.embedded.text, line.glyphs[0].painted
        strip = _strip(line, background)
        if _contrast(_middle(strip)) < LEAST_INK:
            hidden |= any(map(str.isalnum, text))
            replaced |= not painted
        elif is_foreign(text):
            blank = _without_ink(line, strip)
            parts = join([glyph for glyph in line.glyphs if glyph not in blank])
            candidates += [(part, painted) for part in parts if len(part.glyphs) > painted * EDGE]
            hidden |= bool(blank)
            replaced |= bool(blank) and not painted
        elif line.glyphs[0].font in spaced or UNREAD in text:
            replaced = True
        else:
            candidates.append((line, painted or bool(_without_ink(line, strip))))
    if force:  # an OCR layer is discarded anyway
        candidates = [(line, suspect) for line, suspect in candidates if suspect]
    verified = []
    readings = read_bands(Pyramid(background), [line.embedded.band for line, _ in candidates])
    for (line, suspect), reading in zip(candidates, readings, strict=True):
        if _confirms(reading, line.embedded.text, 1 if suspect else MISSING):
            verified.append(line)
        else:
            hidden |= suspect
            replaced |= bool(reading.text) or not line.glyphs[0].painted
    return Verdict(verified, hidden, replaced)


def _with_stray_spaces(lines: list[GlyphLine]) -> set[int]:
    """The fonts of an OCR layer that has spaces between hanzi, which break searching."""
    gaps: dict[int, list[bool]] = defaultdict(list)
    for before, glyph in (pair for line in lines for pair in pairwise(line.glyphs)):
        if is_hanzi(before.text) and is_hanzi(glyph.text):
            gaps[glyph.font].append(bool(glyph.spaced))
    return {font for font, own in gaps.items() if sum(own) > max(MOST_SPACED * len(own), 4)}


def _without_ink(line: GlyphLine, strip: Array) -> set[Glyph]:
    """The glyphs of the words that lie on plain paper, on a black box or on a photograph.

    OCR layers place their letters loosely, so it takes two blank letters in a row, or one hanzi.
    """
    _, text, starts, ends, _ = line.embedded
    if is_foreign(text):
        edges = np.abs(np.diff(strip, axis=1)).mean(1)
        if edges.min() > edges.max() / 2:  # no blank row above or below: a photo
            return set(line.glyphs)
    middle = _middle(strip)
    least = max(LEAST_INK, FAINTEST * _contrast(middle))
    marks = []  # "#" for ink, "-" for a blank letter and "=" for a blank hanzi
    for character, start, end in zip(text, starts.tolist(), ends.tolist(), strict=True):
        inked = _contrast(middle[:, max(int(start) - 1, 0) : int(end) + 2]) >= least
        blank = "=" if is_wide(character) else "-"
        marks.append(
            " " if character == " " else blank if character.isalnum() and not inked else "#"
        )
    # The edge of a black box passes for ink, so the rest of a partly covered word is dropped too.
    spaced = r"#?=+#?|[^ =]*--[^ =]*"
    gone = {k for match in re.finditer(spaced, "".join(marks)) for k in range(*match.span())}
    return {glyph for glyph, place in zip(line.glyphs, line.places, strict=True) if place in gone}


def _middle(strip: Array) -> Array:
    """The rows between the baseline and the x-height."""
    return strip[round(0.4 * len(strip)) : round(0.65 * len(strip))]


def _contrast(grey: Array) -> int:
    """The largest range within a row, so that a box's horizontal edge does not count as ink."""
    return int(np.ptp(grey, axis=1).max()) if grey.size else 0


def _strip(line: GlyphLine, pixels: Rgb) -> Array:
    """Grey levels along the line, a column to a pixel, with half its height above and below."""
    band = line.embedded.band
    above, below = band.edges_at(np.arange(min(band.length, sum(pixels.shape)) + 2))
    shares = np.linspace(-0.5, 1.5, min(round(2 * band.height) + 8, MOST_ROWS))
    x, y = np.moveaxis(above + shares[:, None, None] * (below - above), -1, 0).astype(int)
    colours = pixels[y.clip(0, len(pixels) - 1), x.clip(0, pixels.shape[1] - 1)]
    grey: Array = colours.sum(-1, np.int16) // 3
    return grey


def _confirms(reading: Transcript, text: str, missing: int) -> bool:
    """Whether `reading` matches `text`, allowing doubtful runs of under `missing` letters."""
    if is_foreign(text):
        return not refutes_foreign(reading, folded(text))
    places = [k for k, each in enumerate(reading.text) if each.isalnum()]
    letters = [each for each in text if each.isalnum()]
    seen, said = [shape(reading.text[k]) for k in places], list(map(shape, letters))
    if Levenshtein.normalized_similarity(said, seen) < ALIKE:
        return False
    for step in Levenshtein.opcodes(said, seen):
        lacking, instead = (
            said[step.src_start : step.src_end],
            places[step.dest_start : step.dest_end],
        )
        if step.tag == "equal":  # but for look-alikes, which do not pass for digits: 20I6
            pairs = zip(letters[step.src_start : step.src_end], instead, strict=True)
            instead = [k for each, k in pairs if reading.text[k].isdigit() and not each.isdigit()]
        elif sum(1.5 if is_wide(each) else 1 for each in lacking) >= missing:
            return False
        if any(reading.confidences[k] >= SURE for k in instead):
            return False
    return True
