"""Joins a PDF's glyphs into lines like those that the detector finds. Distances are in ems."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from inkread.core.characters import UNREAD, is_wide
from inkread.core.geometry import Band
from inkread.core.transcript import EmbeddedText
from inkread.inputs.pdf.glyphs import Glyph, Space

TOUCHING, WIDEST_SPACE, WIDEST_GAP = 0.2, 0.5, 1.1
OPEN_CHAINS = 6
SMALL = 0.87  # largest size of a superscript or subscript, as a share of its line's
UNLIKE = 2.05  # largest ratio of sizes in a line; a superscript may be half size
LEAST_GUESSED_SPACE = 0.13
LEAST_CHINESE_SPACE = 0.2  # other programs' OCR puts a space of no width between hanzi


class GlyphLine(NamedTuple):
    """`places` gives the index in the text of each glyph."""

    embedded: EmbeddedText
    glyphs: list[Glyph]
    places: list[int]

    def band_of(self, part: slice) -> Band:
        """The strip that these characters of the text fill."""
        band, _, starts, ends, _ = self.embedded
        first = starts[part].min()
        reach = np.array([first, max(ends[part].max(), first + band.height / 2)])
        return Band(band.edges_at(reach))


class _GlyphRun(NamedTuple):
    """Glyphs without a gap. `row` numbers the glyphs that the file draws in one go."""

    y: float
    start: float
    end: float
    row: int
    glyphs: list[Glyph]


def join(glyphs: list[Glyph]) -> list[GlyphLine]:
    rows: list[list[Glyph]] = []
    for glyph in glyphs:
        if rows and _continues(rows[-1], glyph):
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
    level = _mended([row for row, is_column in lines if not is_column])
    return [line_of(row, False) for row in level] + [line_of(*line) for line in lines if line[1]]


def _mended(rows: list[list[Glyph]]) -> Iterator[list[Glyph]]:
    """Joins runs that touch, because a file may draw a line's glyphs font by font."""
    runs: dict[complex, list[_GlyphRun]] = defaultdict(list)
    for number, row in enumerate(rows):
        if any(map(_runs_leftwards, row)):
            yield row
            continue
        direction = row[0].direction
        spans = [(glyph.centre / direction, glyph.advance / 2) for glyph in row]
        gaps = (b.real - before - a.real - after for (a, after), (b, before) in pairwise(spans))
        cuts = [k for k, gap in enumerate(gaps, 1) if gap > TOUCHING * row[k].em]
        for start, stop in pairwise([0, *cuts, len(row)]):
            (first, before), (last, after) = spans[start], spans[stop - 1]
            run = _GlyphRun(
                first.imag, first.real - before, last.real + after, number, row[start:stop]
            )
            runs[complex(round(direction.real, 2), round(direction.imag, 2))].append(run)
    for own in runs.values():
        own.sort(key=lambda run: run.y)
        level = [own[0]]
        for run in own[1:]:
            if run.y - level[-1].y > run.glyphs[0].em / 2:
                yield from _chained(level)
                level = []
            level.append(run)
        yield from _chained(level)


def _chained(level: list[_GlyphRun]) -> Iterator[list[Glyph]]:
    chains: list[list[_GlyphRun]] = []
    for run in sorted(level, key=lambda run: run.start):
        em = run.glyphs[0].em
        for chain in reversed(chains[-OPEN_CHAINS:]):
            last, gap = chain[-1], (run.start - chain[-1].end) / em
            reach = WIDEST_GAP if last.row == run.row else WIDEST_SPACE
            if -TOUCHING < gap < reach and _are_level(last.glyphs[-1], run.glyphs[0]):
                if last.row != run.row:
                    run.glyphs[0].spaced = Space.GUESSED
                chain.append(run)
                break
        else:
            chains.append([run])
    return ([glyph for run in chain for glyph in run.glyphs] for chain in chains)


def _are_level(last: Glyph, glyph: Glyph) -> bool:
    small, em = (last.em, glyph.em) if last.em < glyph.em else (glyph.em, last.em)
    rise = ((glyph.centre - last.centre) / last.direction).imag
    return (
        abs(glyph.direction - last.direction) < 0.05 and em < UNLIKE * small and abs(rise) < em / 2
    )


def _continues(row: list[Glyph], glyph: Glyph) -> bool:
    last = row[-1]
    if last.em < SMALL * row[0].em > glyph.em:  # a superscript over a subscript, as in HCO₃⁻
        last = max(reversed(row[-3:]), key=lambda each: each.em)
    em, step = max(last.em, glyph.em), (glyph.centre - last.centre) / last.direction
    gap = abs(step.real) - (last.advance + glyph.advance) / 2
    if gap > WIDEST_GAP * em or not _are_level(last, glyph):
        return False
    return step.real > -em / 2 or any(map(_runs_leftwards, (last, glyph)))


def _runs_leftwards(glyph: Glyph) -> bool:
    return glyph.text > "\u058f" and unicodedata.bidirectional(glyph.text) in ("R", "AL")


def _is_below(last: Glyph, glyph: Glyph) -> bool:
    step = (glyph.centre - last.centre) / last.direction / last.em
    chinese = is_wide(last.text) or is_wide(glyph.text)
    return chinese and abs(step.real) < 0.65 and 0.3 < step.imag < 1.7


def line_of(glyphs: list[Glyph], column: bool) -> GlyphLine:
    """Builds a line from glyphs that are in reading order."""
    direction = glyphs[0].direction * (1j if column else 1)
    em = median(glyph.em for glyph in glyphs)
    centres = [glyph.centre / direction for glyph in glyphs]
    spans: list[tuple[float, float]] = []
    for centre, same in groupby([each.real for each in centres]):
        advance = em if column else glyphs[len(spans)].advance
        if (count := len(list(same))) == 1:
            spans.append((centre - advance / 2, centre + advance / 2))
        else:  # the letters of a ligature share one box
            spans += pairwise(centre + advance * (k / count - 0.5) for k in range(count + 1))

    text, places, extents = glyphs[0].text, [0], [spans[0]]
    for glyph, (start, end) in zip(glyphs[1:], spans[1:], strict=True):
        before = extents[-1][1]
        if glyph.spaced:
            closed = column or (is_wide(text[-1]) and is_wide(glyph.text))
            least = LEAST_CHINESE_SPACE if closed else LEAST_GUESSED_SPACE
            if (glyph.spaced is Space.WRITTEN and not closed) or start - before > least * em:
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
    text = re.sub("[\ud800-\udfff]", UNREAD, text)
    return GlyphLine(EmbeddedText(band, text, starts - first, ends - first, column), glyphs, places)
