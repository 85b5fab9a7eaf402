"""Sets a page's lines as invisible text, in pixels. Points and directions are complex numbers.

A line is one string, and each character is exactly as wide as its place on the page. So there are
no gaps for a viewer to take for spaces.
"""

import cmath
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from statistics import median
from typing import NamedTuple

from inkread.core.geometry import middle_line
from inkread.core.results import Char, Line, Page
from inkread.outputs.pdf import font
from inkread.outputs.pdf.content import NOTHING

FONT = "/InkreadText"
LEAST_SPACE = 0.25  # of the height; viewers ignore a narrower space
LEVEL = 0.35  # a line that rises by less, in heights, is set level
ALIKE = 1.33  # heights within this ratio are made equal, or Poppler splits paragraphs
REACH_STEP, MOST_REACH = 0.25, 13

LayerGlyph = tuple[int, str]  # its number in the font, and the character that it stands for


@dataclass(frozen=True)
class Layer:
    """The compressed text `before` and `after` the page's own, and what its fonts must hold.

    `glyphs` and `characters` are those of codes 1 and up. `reaches` is for `reach_font`.
    """

    number: int
    width: int
    height: int
    dpi: float | None
    replaces_text: bool
    before: bytes
    after: bytes
    glyphs: bytes
    characters: str
    reaches: frozenset[int]


class _TextRun(NamedTuple):
    """A straight stretch of text. `start` is on its middle line."""

    start: complex
    direction: complex
    height: float
    glyphs: list[LayerGlyph]

    @property
    def size(self) -> float:
        return _font_size(self.height)

    @property
    def end(self) -> complex:
        length = sum(glyph for glyph, _ in self.glyphs) * self.size / font.STEPS
        return self.start + self.direction * length


def _font_size(height: float) -> float:
    return height * font.EM / font.LINE


def reach_font(reach: int) -> str:
    """The name of a font whose ascent, or if negative its descent, is greater by these steps."""
    return f"{FONT}{reach:+}".replace("+", "Up").replace("-", "Down")


def of(page: Page) -> Layer:
    def is_wanted(line: Line) -> bool:
        return page.text_replaced or not line.embedded

    usual = median([middle_line(line.polygon)[2] for line in page.lines] or [1])
    lines = [_runs(line, usual) for line in page.lines if is_wanted(line)]
    leading = len(list(takewhile(is_wanted, page.lines)))
    table = sorted({(1, " "), *(glyph for runs in lines for run in runs for glyph in run.glyphs)})
    setter = _Setter({glyph: f"{code:04x}" for code, glyph in enumerate(table, 1)})
    before, after = (
        zlib.compress("\n".join(map(setter.line, part)).encode()) if part else b""
        for part in (lines[:leading], lines[leading:])
    )
    glyphs, characters = bytes(glyph for glyph, _ in table), "".join(each for _, each in table)
    facts = page.number, page.width, page.height, page.dpi, page.text_replaced
    return Layer(*facts, before, after, glyphs, characters, frozenset(setter.reaches))


def _runs(line: Line, usual: float) -> list[_TextRun]:
    """One run for a level line; else one for each word."""
    start, end, height = middle_line(line.polygon)
    if 1 / ALIKE < height / usual < ALIKE:
        height = usual
    words = [word.chars for word in line.words]
    if len(line.polygon) > 4:
        outlines = ((w[0].polygon[0], *w[-1].polygon[1:3], w[0].polygon[3]) for w in words)
        ends = zip(words, map(middle_line, outlines), strict=True)
        return [_run([word], a, _direction(a, b), height) for word, (a, b, _) in ends]
    direction = _direction(start, end)
    square = _nearest_axis(direction)
    if abs(((end - start) / square).imag) < LEVEL * height:
        return [_run(words, (start + end) / 2, square, height)]
    return list(_words(_run(words, start, direction, height)))


def _words(run: _TextRun) -> Iterator[_TextRun]:
    start = run.start
    for is_space, glyphs in groupby(run.glyphs, lambda glyph: glyph[1] == " "):
        part = run._replace(start=start, glyphs=list(glyphs))
        start = part.end
        if not is_space:
            yield part


def _direction(start: complex, end: complex) -> complex:
    return cmath.rect(1, cmath.phase(end - start))


def _nearest_axis(direction: complex) -> complex:
    return (1, 1j, -1, -1j)[round(cmath.phase(direction) / (math.pi / 2)) % 4]


def _run(
    words: Sequence[Sequence[Char]], through: complex, direction: complex, height: float
) -> _TextRun:
    def along(char: Char, first: int, second: int) -> float:
        (x0, y0), (x1, y1) = char.polygon[first], char.polygon[second]
        return ((complex(x0 + x1, y0 + y1) / 2 - through) / direction).real

    step = _font_size(height) / font.STEPS
    pen = origin = min(along(char, 0, 3) for char in words[0])
    glyphs: list[LayerGlyph] = []
    starts = [min(along(char, 0, 3) for char in word) for word in words[1:]]
    for word, following in zip(words, [*starts, math.inf], strict=True):
        end = min(max(along(char, 1, 2) for char in word), following - LEAST_SPACE * height)
        stops = [min(along(char, 0, 3), end) for char in word[1:]]
        texts = [char.text for char in word] + [" "] * (following < math.inf)
        for text, stop in zip(texts, [*stops, end, following], strict=False):
            least = math.ceil(LEAST_SPACE * height / step) if text == " " else 2
            glyph = min(max(round((stop - pen) / step), least), font.GLYPHS - 1)
            glyphs += [(max(glyph // len(text), 1), each) for each in text]
            pen += glyph * step
    return _TextRun(through + direction * origin, direction, height, glyphs)


class _Setter:
    def __init__(self, codes: dict[LayerGlyph, str]) -> None:
        self._codes = codes
        self.reaches: set[int] = set()

    def line(self, runs: list[_TextRun]) -> str:
        level = len(runs) == 1 and runs[0].direction == _nearest_axis(runs[0].direction)
        shown = [self._show(runs[0])] if level else self._tilted(runs)
        parts = (part + self._separator(run) for part, run in zip(shown, runs, strict=True))
        return f"{FONT} {runs[0].size:.2f} Tf " + "\n".join(parts)

    def _separator(self, run: _TextRun) -> str:
        """pdfium sorts strings that start level from left to right, until it meets a lower one."""
        if _nearest_axis(run.direction) == 1:
            return ""
        aside = _matrix(run.end + run.direction * 1j * run.height, run.direction, run.height)
        return f" /Span <</ActualText ({NOTHING})>> BDC {aside} <{self._codes[1, ' ']}> Tj EMC"

    def _show(self, run: _TextRun) -> str:
        codes = "".join(map(self._codes.__getitem__, run.glyphs))
        return f"{_matrix(run.start, run.direction, run.height)} <{codes}> Tj"

    def _tilted(self, runs: list[_TextRun]) -> Iterator[str]:
        """Sets a tilted line word by word, because Poppler would shuffle its pieces.

        Each word gets an ActualText, which Poppler places at the span's first glyph and sizes by
        its last font. That glyph is a tiny space on a common baseline, and the font's ascent or
        descent reaches from there to the word. pdfium ignores the tiny space, and uses the real
        glyphs because of the inner, empty ActualText.
        """
        square = _nearest_axis(runs[-1].end - runs[0].start)
        middle, height = ((runs[0].start + runs[-1].end) / 2 / square).imag, runs[0].height
        space = self._codes[1, " "]
        for run in runs:
            ends = run.start / square, run.end / square
            rise = max((middle - end.imag for end in ends), key=abs) / height
            reach = min(max(round(rise / REACH_STEP), -MOST_REACH), MOST_REACH)
            self.reaches.add(reach)
            text = "".join(character for _, character in run.glyphs).encode("utf-16-be").hex()
            anchor = _matrix(complex(ends[0].real, middle) * square, square, height)
            yield (
                f"/Span <</ActualText <feff{text}>>> BDC {FONT} 0.001 Tf {anchor} <{space}> Tj "
                f"{FONT} {run.size:.2f} Tf /Glyphs <</ActualText ()>> BDC {self._show(run)} EMC "
                f"{anchor} {reach_font(reach)} {run.size:.2f} Tf <> Tj EMC {FONT} {run.size:.2f} Tf"
                + f" {_matrix(run.end, run.direction, height)} <{space}> Tj"
                * (run is not runs[-1])
            )


def _matrix(start: complex, direction: complex, height: float) -> str:
    """Pixels count downwards, so the glyphs are mirrored to stand upright."""
    origin = start + direction * 1j * height * (font.ASCENT / font.LINE - 0.5)
    cos, sin = direction.real, direction.imag
    return f"{cos:.4f} {sin:.4f} {sin:.4f} {-cos:.4f} {origin.real:.1f} {origin.imag:.1f} Tm"
