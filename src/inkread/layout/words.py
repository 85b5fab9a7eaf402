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
    chars = list(map(Char, text, confidences, corners))
    return tuple(
        _word(match[0], tuple(chars[match.start() : match.end()]), band.straight)
        for match in re.finditer("[^ ]+", text)
    )


def _word(text: str, chars: tuple[Char, ...], straight: bool) -> Word:
    confidence = round(math.prod(char.confidence for char in chars), 3)
    return Word(text, confidence, _outline(chars, straight), chars)


def _outline(chars: Sequence[Char], straight: bool) -> Polygon:
    bends = chars[:1] if straight else chars
    above = [char.polygon[0] for char in bends]
    below = [char.polygon[3] for char in reversed(bends)]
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
