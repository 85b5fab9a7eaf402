"""Writes raised and lowered glyphs as Unicode's superscripts and subscripts, so 10³ is not 103."""

from itertools import pairwise

import numpy as np

from inkread.core.transcript import EmbeddedText
from inkread.inputs.pdf.glyphs import MIDDLE, Glyph, Measures
from inkread.inputs.pdf.lines import SMALL, GlyphLine

_RAISED = str.maketrans(
    "0123456789+-−–=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
    "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
)
_LOWERED = str.maketrans("0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ")
# In ems of the text beside it: the least shift of a script, and the widest gap before it.
UP, DOWN, NEAR = 0.2, 0.08, 0.6
FAR, TOUCHING = 0.28, 0.15  # the same shift and gap for digits of the full size
MOST_LETTERS = 3
ORDINALS = "st", "nd", "rd", "th", "er", "re"  # left level, so that a search finds them


def with_scripts(lines: list[GlyphLine]) -> list[EmbeddedText]:
    centre, direction, _, em, *_ = Measures.of([glyph for line in lines for glyph in line.glyphs])
    settings = np.rint([em, (centre / direction).imag + MIDDLE * em])  # size and baseline
    changes = np.flatnonzero(np.diff(settings).any(0)) + 1
    texts, start = [], 0
    for line in lines:
        stop = start + len(line.glyphs)
        cuts = (changes[(start < changes) & (changes < stop)] - start).tolist()
        texts.append(_in_line(line, [line.glyphs[a:b] for a, b in pairwise([0, *cuts, None])]))
        start = stop
    return texts


def _in_line(line: GlyphLine, runs: list[list[Glyph]]) -> EmbeddedText:
    embedded, _, places = line
    if len(runs) == 1 or embedded.column:
        return embedded
    text, done = list(embedded.text), 0
    base, before = None, None  # the last glyph on the baseline, and the last of all
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        table = _table(run, base, _gap(before, run[0])) if base and before else None
        if not table and following and run[0].em < SMALL * following[0].em:
            table = _table(run, following[0], _gap(run[-1], following[0]))
            table = table if table is _RAISED or not base else None
        if table:
            script = _written("".join(glyph.text for glyph in run), table)
            for place, character in zip(places[done:], script, strict=False):
                text[place] = character
        else:
            base = run[-1]
        before, done = run[-1], done + len(run)
    return embedded._replace(text="".join(text))


def _gap(first: Glyph, second: Glyph) -> float:
    step = ((second.centre - first.centre) / first.direction).real
    return step - (first.advance + second.advance) / 2


def _table(run: list[Glyph], base: Glyph, gap: float) -> dict[int, int] | None:
    """The table for a run that is raised or lowered against `base`."""
    rise = ((base.origin - run[0].origin) / base.direction).imag / base.em
    size, gap = run[0].em / base.em, gap / base.em
    if size < SMALL and gap < NEAR:
        return _RAISED if rise > UP else _LOWERED if rise < -DOWN else None
    digits = all(glyph.text.isdigit() for glyph in run)
    if digits and size < 1.01 and abs(gap) < TOUCHING and abs(rise) > FAR:
        return _RAISED if rise > 0 else _LOWERED
    return None


def _written(text: str, table: dict[int, int]) -> str:
    """Converts a run. Citations in brackets stay level, and so do letters unless all convert."""
    letters = [each for each in text if each.isalpha()]
    if text[0] in "[［〔【" or text in ORDINALS:
        return text
    if len(letters) <= MOST_LETTERS and all(ord(each) in table for each in letters):
        return text.translate(table)
    digits = len(text) - len(text.lstrip("0123456789"))  # level, they would join the number before
    return text[:digits].translate(table) + text[digits:]
