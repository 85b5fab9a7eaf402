"""Finds the words that may be wrong, which Word and Excel files highlight."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby

from inkread.core.characters import is_hanzi_or_kana
from inkread.core.results import Block, Cell, Char, Line, Word

LEAST_SURE_WORD = 0.7
# A line's own confidence also shows what its characters cannot: that one, such as a decimal point,
# is missing. A long line's is low even if it is right, so each further character lowers the limit.
LEAST_SURE_LINE_IN_CELL, SHORT_LINE, PER_CHARACTER = 0.87, 10, 0.007


def runs(part: Block | Cell, start: int = 0) -> list[tuple[str, bool]]:
    """Its text from `start` on in runs, each with whether it is doubtful."""
    text, marks = part.text, bytearray(len(part.text))
    doubted = {id(piece) for line in part.lines for piece in _doubted(line, isinstance(part, Cell))}
    searched = 0
    for piece in (piece for line in part.lines for piece in _pieces(line)) if doubted else ():
        wanted = piece.text.removesuffix("-") or piece.text  # a joined word has lost its hyphen
        if (found := text.find(wanted, searched)) >= 0:
            searched = found + len(wanted)
            marks[found:searched] = bytes([id(piece) in doubted]) * len(wanted)
    if not doubted:
        return [(text[start:], False)] if text[start:] else []
    pairs = groupby(zip(text[start:], marks[start:], strict=True), lambda pair: pair[1])
    return [("".join(character for character, _ in run), bool(mark)) for mark, run in pairs]


def _doubted(line: Line, in_cell: bool) -> list[Word | Char]:
    allowance = PER_CHARACTER * max(len(line.text) - SHORT_LINE, 0)
    unsure_line = in_cell and line.confidence < LEAST_SURE_LINE_IN_CELL - allowance
    if not unsure_line and all(word.confidence >= LEAST_SURE_WORD for word in line.words):
        return []
    pieces = list(_pieces(line))
    # Doubt about a lone punctuation mark is mostly about its width, and would drown the rest.
    doubted = [p for p in pieces if p.confidence < LEAST_SURE_WORD and not _is_mark(p.text)]
    if unsure_line and pieces and not doubted:
        return [min(pieces, key=lambda piece: piece.confidence)]
    return doubted


def _pieces(line: Line) -> Iterator[Word | Char]:
    """A run of Chinese is one word, so its characters are doubted one by one."""
    for word in line.words:
        yield from word.chars if any(map(is_hanzi_or_kana, word.text)) else [word]


def _is_mark(text: str) -> bool:
    return len(text) == 1 and unicodedata.category(text).startswith("P")
