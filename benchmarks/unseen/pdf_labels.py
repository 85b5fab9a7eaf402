"""Labels a PDF page: the text is the source's, and the positions are the PDF's.

A PDF does not say reliably where its spaces are, so only its other characters are used. They must
match the source exactly, apart from hyphens at line ends and leader dots.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from inkread.core.characters import is_wide

from .content import Block, Rendered, UnusableError

LEADER = "\t"  # in a source text
TAKEN = "\0"
HYPHENS = dict.fromkeys(map(ord, "\x02\ufffe\xad‐"), "-")  # PDFium marks those that end a line


@dataclass(frozen=True)
class Glyph:
    character: str
    left: float
    right: float
    baseline: float  # from the top of the page
    size: float


def sources_of(blocks: list[Block]) -> list[str]:
    return [
        block.text + LEADER + block.page_number if block.page_number else block.text
        for block in blocks
    ]


def labelled(file: Path, sources: list[str], dpi: int) -> Rendered:
    """`sources` are the page's paragraphs or cells, in any order."""
    with pdfium.PdfDocument(file) as document:
        if len(document) != 1:
            raise UnusableError("the text does not fit on one page")
        glyphs = _glyphs(document[0])
        pixels = document[0].render(scale=dpi / 72).to_numpy()[..., :3].copy()
    drawn, lines = "".join(glyph.character for glyph in glyphs), []
    for source in sorted(sources, key=len, reverse=True):
        for match in re.finditer(f"(?={_pattern(source)})", drawn):
            if found := _lines(source, match, glyphs):
                start, end = match.start(), match.end(match.re.groups)
                drawn = drawn[:start] + TAKEN * (end - start) + drawn[end:]
                lines += found
                break
        else:
            raise UnusableError(f"not drawn as written: {source!r}")
    if extra := drawn.replace(TAKEN, ""):
        raise UnusableError(f"drawn but not written: {extra!r}")
    if max(box[2] for _, box in lines) * dpi / 72 > pixels.shape[1]:
        raise UnusableError("text runs off the page")
    lines.sort(key=lambda line: (line[1][3], line[1][0]))
    return Rendered(pixels, [(text, [edge * dpi / 72 for edge in box]) for text, box in lines])


def _spelt_out(character: str) -> str:
    return unicodedata.normalize("NFKC", character.translate(HYPHENS))


def _glyphs(page: pdfium.PdfPage) -> list[Glyph]:
    text, glyphs = page.get_textpage(), []
    x, y = raw.ctypes.c_double(), raw.ctypes.c_double()
    for index in range(text.count_chars()):
        left, _, right, _ = text.get_charbox(index, loose=True)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        place = left, right, page.get_height() - y.value, raw.FPDFText_GetFontSize(text, index)
        letters = _spelt_out(chr(raw.FPDFText_GetUnicode(text, index)))
        glyphs += [Glyph(letter, *place) for letter in letters if not letter.isspace()]
    return glyphs


def _pattern(source: str) -> str:
    """One group for each character other than a space, including any hyphen added after it."""
    *first, last = source.replace(" ", "")
    groups = [
        r"\.{4,}" if character == LEADER else re.escape(_spelt_out(character)) + "-??"
        for character in first
    ]
    return "".join(f"({group})" for group in [*groups, re.escape(_spelt_out(last))])


def _lines(source: str, match: re.Match[str], glyphs: list[Glyph]) -> list[tuple[str, list[float]]]:
    """Empty if the match spans several cells."""
    texts: list[str] = []
    rows: list[list[Glyph]] = []
    for group, piece in enumerate(re.findall(r"[^ ] *", source), 1):
        own = glyphs[match.start(group) : match.end(group)]
        if not rows or abs(own[0].baseline - rows[-1][-1].baseline) > own[0].size / 2:
            if rows and (" " not in source and len(source) < 12):
                return []
            texts.append("")
            rows.append([])
        elif LEADER not in source:
            _check_gap(texts[-1], piece, (own[0].left - rows[-1][-1].right) / own[0].size)
        if piece[0] == LEADER:
            piece = f" {match[group]} "
        elif len(own) > len(_spelt_out(piece[0])):
            piece = piece[0] + "-"
        texts[-1] += piece
        rows[-1] += own
    gaps = ((b.left - a.right) / a.size for row in rows for a, b in pairwise(row))
    if max(gaps, default=0) > 2:
        return []
    return [(text.strip(), _box(row)) for text, row in zip(texts, rows, strict=True)]


def _check_gap(before: str, after: str, ems: float) -> None:
    """Typesetters swallow spaces beside Chinese punctuation, and add them beside Latin words."""
    pair = before.rstrip()[-1] + after[0]
    if before.endswith(" ") and ems < 0.03 and not pair.isascii():
        raise UnusableError(f"no space is drawn in {before + after!r}")
    changes_script = pair.isalnum() and is_wide(pair[0]) != is_wide(pair[1])
    if not before.endswith(" ") and changes_script and ems > 0.15:
        raise UnusableError(f"a space is drawn in {before + after!r}")


def _box(row: list[Glyph]) -> list[float]:
    size, baseline = max(glyph.size for glyph in row), row[0].baseline
    return [row[0].left, baseline - 0.9 * size, row[-1].right, baseline + 0.26 * size]
