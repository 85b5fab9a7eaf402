"""Builds lines with their words and characters, and parts of lines."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import UNREAD, usual_width
from inkread.core.geometry import Band, as_polygon, distances_in_crop, on_page
from inkread.core.results import Char, Line, Polygon, Word
from inkread.core.transcript import EmbeddedText, Transcript

WIDEST = 1.25  # times its usual width, for a character that stands apart


def build_line(band: Band, transcript: Transcript, width: int, height: int) -> Line:
    """`width` and `height` are the page's."""
    read = zip(transcript.text, transcript.confidences.round(3).tolist(), strict=True)
    confidences = [0.0 if character == UNREAD else sure for character, sure in read]
    words = _words(band, transcript.text, confidences, _extents(band, transcript), width, height)
    outline = as_polygon(band.outline, width, height)
    return Line(transcript.text, transcript.confidence, outline, words)


def embedded_line(source: EmbeddedText, width: int, height: int) -> Line:
    band, text, starts, ends, _ = source
    confidences = [float(character != UNREAD) for character in text]
    words = _words(band, text, confidences, (starts, ends), width, height)
    outline = as_polygon(band.outline, width, height)
    return Line(text, min(confidences), outline, words, embedded=True)


def part_of(line: Line, start: int, stop: int) -> Line:
    """The line that holds `line.chars[start:stop]`."""
    words, passed, straight = [], 0, len(line.polygon) == 4
    for word in line.words:
        chars = word.chars[max(start - passed, 0) : max(stop - passed, 0)]
        passed += len(word.chars)
        if chars:
            words.append(_word("".join(char.text for char in chars), chars, straight))
    text = " ".join(word.text for word in words)
    outline = _outline([char for word in words for char in word.chars], straight)
    sure = max(line.confidence, round(math.prod(word.confidence for word in words), 3))
    return Line(text, sure, outline, tuple(words), line.embedded)


def spaces_of(line: Line) -> list[int]:
    """The index in `line.chars` at which each word but the first starts."""
    return list(accumulate(len(word.chars) for word in line.words[:-1]))


def standing_alone(line: Line, char: Char) -> Line:
    """A character of a column, as a level line."""
    char = Char(char.text, char.confidence, (char.polygon[3], *char.polygon[:3]))
    word = Word(char.text, char.confidence, char.polygon, (char,))
    return Line(char.text, char.confidence, char.polygon, (word,), line.embedded)


def _words(
    band: Band,
    text: str,
    confidences: list[float],
    extents: tuple[Array, Array],
    width: int,
    height: int,
) -> tuple[Word, ...]:
    edges = on_page(band.edges_at(np.concatenate(extents)), width, height)
    above, below = (list(zip(*axes, strict=True)) for axes in edges.transpose(0, 2, 1).tolist())
    count = len(text)
    corners = zip(above[:count], above[count:], below[count:], below[:count], strict=True)
    chars = tuple(map(Char, text, confidences, corners))
    words, start, straight = [], 0, band.straight
    for word in text.split(" "):
        if word:
            words.append(_word(word, chars[start : start + len(word)], straight))
        start += len(word) + 1
    return tuple(words)


def _word(text: str, chars: tuple[Char, ...], straight: bool) -> Word:
    confidence = math.prod([char.confidence for char in chars])
    confidence = confidence if confidence == 1 else round(confidence, 3)  # rounding is slow
    return Word(text, confidence, _outline(chars, straight), chars)


def _outline(chars: Sequence[Char], straight: bool) -> Polygon:
    if straight:
        first, last = chars[0].polygon, chars[-1].polygon
        return first[0], last[1], last[2], first[3]
    above = [char.polygon[0] for char in chars]
    below = [char.polygon[3] for char in reversed(chars)]
    return (*above, *chars[-1].polygon[1:3], *below)


def _extents(band: Band, transcript: Transcript) -> tuple[Array, Array]:
    """Where each character starts and ends along the band, from where it peaked.

    The mark of an unread run fills the run.
    """
    centres = distances_in_crop(band, transcript.centres).clip(0, band.length)
    usual = np.array(list(map(usual_width, transcript.text)))
    marks = [mark.start() for mark in re.finditer(UNREAD, transcript.text)]
    runs = [
        distances_in_crop(band, np.array([run.start, run.end])).clip(0, band.length)
        for run in transcript.unread[: len(marks)]
    ]
    for index, (start, end) in zip(marks, runs, strict=False):
        usual[index] = max((end - start) / band.height, usual[index])
    # Neighbours share the distance between them by their usual widths.
    between = centres[:-1] + (centres[1:] - centres[:-1]) * usual[:-1] / (usual[:-1] + usual[1:])
    bounds = np.concatenate([[0], between, [band.length]])
    reach = WIDEST / 2 * usual * max(band.height, min(band.length / usual.sum(), 2 * band.height))
    extents = np.array(
        [np.maximum(bounds[:-1], centres - reach), np.minimum(bounds[1:], centres + reach)]
    )
    for index, run in zip(marks, runs, strict=False):
        extents[:, :index] = extents[:, :index].clip(max=run[0])
        extents[:, index] = run
        extents[:, index + 1 :] = extents[:, index + 1 :].clip(min=run[1])
    return extents[0], extents[1]
