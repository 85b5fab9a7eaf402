"""Joins a PDF's glyphs into lines like those that the detector finds. Distances are in ems."""

import re
import unicodedata
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from inkread.characters import is_wide
from inkread.geometry import Band
from inkread.inputs.pdf.glyphs import UNKNOWN, Glyph
from inkread.transcript import EmbeddedText

WIDEST_GAP = 1.1
LEAST_CHINESE_SPACE = 0.2  # other programs' OCR puts a space of no width between hanzi


class GlyphLine(NamedTuple):
    """`places` gives the index in the text of each glyph."""

    embedded: EmbeddedText
    glyphs: list[Glyph]
    places: list[int]


def join(glyphs: list[Glyph]) -> list[GlyphLine]:
    rows = [[glyphs[0]]]
    for glyph in glyphs[1:]:
        if _continues(rows[-1], glyph):
            rows[-1].append(glyph)
        else:
            rows.append([glyph])
    # In a column of Chinese, each upright character has so far made a row of its own.
    lines: list[tuple[list[Glyph], bool]] = []
    for row in rows:
        last, is_column = lines[-1] if lines else ([], False)
        if len(row) == 1 and (is_column or len(last) == 1) and _is_below(last[-1], row[0]):
            last += row
            lines[-1] = last, True
        else:
            lines.append((row, False))
    return [_line(*line) for line in lines]


def _continues(row: list[Glyph], glyph: Glyph) -> bool:
    last = row[-1]
    small, em = sorted((last.em, glyph.em))
    step = (glyph.centre - last.centre) / last.direction
    if abs(glyph.direction - last.direction) > 0.05 or em > 2 * small or abs(step.imag) > em / 2:
        return False
    if abs(step.real) - (last.advance + glyph.advance) / 2 > WIDEST_GAP * em:
        return False
    return step.real > -em / 2 or any(map(_runs_leftwards, (last, glyph)))


def _runs_leftwards(glyph: Glyph) -> bool:
    return unicodedata.bidirectional(glyph.text) in ("R", "AL")


def _is_below(last: Glyph, glyph: Glyph) -> bool:
    step = (glyph.centre - last.centre) / last.direction / last.em
    chinese = is_wide(last.text) or is_wide(glyph.text)
    return chinese and abs(step.real) < 0.65 and 0.3 < step.imag < 1.7


def _line(glyphs: list[Glyph], column: bool) -> GlyphLine:
    direction = glyphs[0].direction * (1j if column else 1)
    em = median(glyph.em for glyph in glyphs)
    centres = [glyph.centre / direction for glyph in glyphs]
    spans: list[tuple[float, float]] = []
    # The letters of a ligature share one box.
    for centre, same in groupby(zip(centres, glyphs, strict=True), lambda each: each[0].real):
        letters = [glyph for _, glyph in same]
        advance = em if column else letters[0].advance
        cuts = [centre + advance * (k / len(letters) - 0.5) for k in range(len(letters) + 1)]
        spans += pairwise(cuts)

    text, places, extents = glyphs[0].text, [0], [spans[0]]
    for glyph, (start, end) in zip(glyphs[1:], spans[1:], strict=True):
        before = extents[-1][1]
        closed = column or (is_wide(text[-1]) and is_wide(glyph.text))
        if glyph.spaced and (not closed or start - before > LEAST_CHINESE_SPACE * em):
            text += " "
            extents.append((before, start))
        places.append(len(text))
        text += glyph.text
        extents.append((start, end))

    starts, ends = np.array(extents).T
    first, middle = starts.min(), median(centre.imag for centre in centres)
    reach = [first, max(ends.max(), first + em / 10)]
    corners = np.add.outer([1j * (middle - em / 2), 1j * (middle + em / 2)], reach) * direction
    band = Band(np.stack([corners.real, corners.imag], -1))
    text = re.sub("[\ud800-\udfff]", UNKNOWN, text)
    return GlyphLine(EmbeddedText(band, text, starts - first, ends - first, column), glyphs, places)
