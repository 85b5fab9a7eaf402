"""Gives a line a new text, with words and characters in the places of the old ones."""

from itertools import groupby, islice

from rapidfuzz.distance import Levenshtein

from inkread.core.results import Char, Line, Polygon, Word
from inkread.stored.indices import squeezed


def rewritten(line: Line, text: str) -> Line:
    """A person has checked it, so all of it has a confidence of 1."""
    half = len(line.polygon) // 2
    corners = tuple(line.polygon[k] for k in (0, half - 1, half, -1))
    places = [(c, char.polygon) for char in line.chars for c in char.text] or [("", corners)]
    old, new = "".join(character for character, _ in places), squeezed(text)
    sources: list[int] = []  # for each new character, the old one whose place it takes or shares
    for step in Levenshtein.opcodes(old, new):
        start, count = step.src_start, step.dest_end - step.dest_start
        sources += (
            [max(start - 1, 0)] * count if step.tag == "insert" else range(start, start + count)
        )
    outlines = []
    for source, sharing in groupby(sources):
        count = len(list(sharing))
        outlines += [_share(places[source][1], k / count, (k + 1) / count) for k in range(count)]
    chars = map(Char, new, [1.0] * len(new), outlines)
    words = []
    for word in text.split():
        own = tuple(islice(chars, len(word)))
        outline = own[0].polygon[0], *own[-1].polygon[1:3], own[0].polygon[3]
        words.append(Word(word, 1.0, outline, own))
    return Line(" ".join(text.split()), 1.0, line.polygon, tuple(words), line.embedded)


def _share(outline: Polygon, start: float, end: float) -> Polygon:
    a, b, c, d = (complex(*point) for point in outline[:4])
    points = a + (b - a) * start, a + (b - a) * end, d + (c - d) * end, d + (c - d) * start
    return tuple((round(point.real, 1), round(point.imag, 1)) for point in points)
