"""Joins a PDF's glyphs into lines like those that the detector finds. Distances are in ems."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.core.geometry import Band
from inkread.core.transcript import EmbeddedText
from inkread.inputs.pdf.glyphs import Glyph, Measures, Space

TOUCHING, WIDEST_SPACE, WIDEST_GAP = 0.2, 0.5, 1.1
OPEN_CHAINS = 6
SMALL = 0.87  # largest size of a superscript or subscript, as a share of its line's
UNLIKE = 2.05  # largest ratio of sizes in a line; a superscript may be half size
LEAST_GUESSED_SPACE, NO_GAP = 0.13, 0.03
LEAST_CHINESE_SPACE = 0.2  # other programs' OCR puts a space of no width between hanzi
FEWEST_SPREAD, SPREAD_SHARE = 4, 0.75  # of a justified line's pairs of hanzi, that stand apart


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
    if not glyphs:
        return []
    rows = [glyphs[:1]]
    for start, stop in pairwise([1, *_turning_points(glyphs), len(glyphs)]):
        if start < stop and not _continues(rows[-1], glyphs[start]):
            rows.append([])
        rows[-1] += glyphs[start:stop]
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
    return lines_of([*((row, False) for row in level), *(line for line in lines if line[1])])


def _turning_points(glyphs: list[Glyph]) -> list[int]:
    """Where a row may end. Elsewhere a glyph plainly follows three others of its size."""
    centre, direction, advance, em, *_ = Measures.of(glyphs)
    step, alike = np.diff(centre) / direction[1:], (np.diff(em) == 0) & (np.diff(direction) == 0)
    plain = alike & (abs(step.imag) < em[1:] / 4) & (step.real >= 0)
    plain &= step.real - (advance[:-1] + advance[1:]) / 2 < WIDEST_GAP * em[1:]
    plain[1:] &= alike[:-1]
    plain[2:] &= alike[:-2]
    points: list[int] = (np.flatnonzero(~plain) + 1).tolist()
    return points


def _runs(rows: list[list[Glyph]]) -> Iterator[tuple[complex, _GlyphRun]]:
    """Each run with its rough direction."""
    glyphs, counts = [glyph for row in rows for glyph in row], np.array([len(row) for row in rows])
    centre, direction, advance, em, *_ = Measures.of(glyphs)
    row, direction = np.arange(len(rows)).repeat(counts), direction[counts.cumsum() - counts]
    centre /= direction[row]
    left, right = centre.real - advance / 2, centre.real + advance / 2
    # Even a narrow gap may hold a glyph that is drawn later, such as a decimal point.
    apart = (left[1:] - right[:-1] > LEAST_GUESSED_SPACE * em[1:]) | (np.diff(row) > 0)
    apart |= centre.real[1:] < left[:-1] - advance[1:] / 4
    starts = np.flatnonzero(np.append(True, apart))
    stops = np.append(starts[1:], len(glyphs))
    fields = centre.imag[starts], left[starts], right[stops - 1], row[starts]
    members = map(glyphs.__getitem__, map(slice, starts.tolist(), stops.tolist()))
    runs = map(_GlyphRun, *(each.tolist() for each in fields), members)
    return zip(direction.round(2)[row[starts]].tolist(), runs, strict=True)


def _mended(rows: list[list[Glyph]]) -> Iterator[list[Glyph]]:
    """Joins runs that touch, because a file may draw a line's glyphs font by font."""
    forwards = []
    for row in rows:
        if any(map(_runs_leftwards, {glyph.text for glyph in row})):
            yield row
        else:
            forwards.append(row)
    runs: dict[complex, list[_GlyphRun]] = defaultdict(list)
    for direction, run in _runs(forwards) if forwards else ():
        runs[direction].append(run)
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
                if last.row != run.row and not (run.glyphs[0].spaced and gap > NO_GAP):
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
    return step.real > -em / 2 or any(map(_runs_leftwards, (last.text, glyph.text)))


@cache
def _runs_leftwards(character: str) -> bool:
    return unicodedata.bidirectional(character) in ("R", "AL")


def _is_below(last: Glyph, glyph: Glyph) -> bool:
    step = (glyph.centre - last.centre) / last.direction / last.em
    chinese = is_wide(last.text) or is_wide(glyph.text)
    return chinese and abs(step.real) < 0.65 and 0.3 < step.imag < 1.7


def lines_of(rows: list[tuple[list[Glyph], bool]]) -> list[GlyphLine]:
    """Builds lines from glyphs that are in reading order. Each says whether it is a column."""
    if not rows:
        return []
    glyphs = [glyph for row, _ in rows for glyph in row]
    counts, columns = np.array([len(row) for row, _ in rows]), np.array([c for _, c in rows])
    line, firsts = np.arange(len(rows)).repeat(counts), counts.cumsum() - counts
    centre, direction, advance, em, *_ = Measures.of(glyphs)
    direction = direction[firsts] * np.where(columns, 1j, 1)
    centre /= direction[line]
    em, middle = (_medians(each, line, counts) for each in (em, centre.imag))
    start, end = _spans(centre.real, np.where(columns[line], em[line], advance), line)

    letters = "".join([glyph.text for glyph in glyphs])
    wide, before = np.fromiter(map(is_wide, letters), bool, len(glyphs)), np.roll(end, 1)
    closed = columns[line] | (wide & np.roll(wide, 1))
    gets_space = _spaces(glyphs, (start - before) / em[line], closed, line)
    places, at = np.arange(len(glyphs)) + gets_space.cumsum(), np.flatnonzero(gets_space)
    starts, ends = np.insert(start, at, before[at]), np.insert(end, at, start[at])
    codes = np.frombuffer(letters.encode("utf-32-le", "surrogatepass"), "<u4")
    text = np.insert(codes, at, ord(" ")).tobytes().decode("utf-32-le", "replace")

    offsets = places[firsts]
    first = np.minimum.reduceat(starts, offsets)
    reach = np.stack([first, np.maximum(np.maximum.reduceat(ends, offsets), first + em / 10)], 1)
    sides = 1j * np.stack([middle - em / 2, middle + em / 2], 1)
    corners = (sides[:, :, None] + reach[:, None]) * direction[:, None, None]
    edges, places = np.stack([corners.real, corners.imag], -1), places - offsets[line]
    lines = []
    for k, span in enumerate(pairwise([*offsets.tolist(), len(text)])):
        (row, column), own = rows[k], slice(*span)
        extents = starts[own] - first[k], ends[own] - first[k]
        embedded = EmbeddedText(Band(edges[k]), text[own], *extents, column)
        lines.append(GlyphLine(embedded, row, places[firsts[k] : firsts[k] + len(row)].tolist()))
    return lines


def _spaces(glyphs: list[Glyph], gaps: Array, closed: Array, line: Array) -> Array:
    """Whether each glyph follows a space. `closed` marks those that need none, as hanzi do."""
    spaced = np.frombuffer(bytes([glyph.spaced for glyph in glyphs]), np.uint8)
    inner = np.append(False, np.diff(line) == 0)
    written, guessed = spaced == Space.WRITTEN, spaced == Space.GUESSED
    # pdfium guesses no space after a superscript.
    for k in np.flatnonzero(inner & (spaced == Space.NONE) & (gaps > TOUCHING)).tolist():
        guessed[k] = glyphs[k - 1].em < SMALL * glyphs[k].em
    # Justified Chinese has the same gap between all its characters.
    apart = closed & inner & guessed & (gaps > LEAST_CHINESE_SPACE)
    count, pairs = np.bincount(line, apart), np.bincount(line, closed & inner)
    is_spread = count >= np.maximum(FEWEST_SPREAD, SPREAD_SHARE * pairs)
    tracking = is_spread * np.bincount(line, np.where(apart, gaps, 0)) / count.clip(1)
    least = np.where(closed, LEAST_CHINESE_SPACE + guessed * tracking[line], LEAST_GUESSED_SPACE)
    # Some programs write a space after a ligature, and then move back over it.
    for k in np.flatnonzero(written & inner & (gaps < NO_GAP)).tolist():
        written[k] = k < 2 or glyphs[k - 1].centre != glyphs[k - 2].centre
    found: Array = inner & ((written & ~closed) | ((written | guessed) & (gaps > least)))
    return found


def _medians(values: Array, line: Array, counts: Array) -> Array:
    """One for each line. `line` numbers the values, and `counts` says how many each line has."""
    ranked, firsts = values[np.lexsort((values, line))], counts.cumsum() - counts
    medians: Array = (ranked[firsts + (counts - 1) // 2] + ranked[firsts + counts // 2]) / 2
    return medians


def _spans(centre: Array, advance: Array, line: Array) -> tuple[Array, Array]:
    """Where each glyph starts and ends. The letters of a ligature share one box."""
    is_new = np.append(True, (np.diff(centre) != 0) | (np.diff(line) > 0))
    box = is_new.cumsum() - 1
    first, count = np.flatnonzero(is_new)[box], np.bincount(box)[box]
    rank = np.arange(len(centre)) - first
    start, end = (centre + advance[first] * (k / count - 0.5) for k in (rank, rank + 1))
    return start, end
