"""Builds a line's words and characters from where each character peaked."""

import math
import re
import unicodedata
from functools import cache

import numpy as np

from inkread.arrays import Array
from inkread.geometry import Band, as_polygon, distances_in_crop, on_page
from inkread.results import Char, Line, Word
from inkread.transcript import Transcript

WIDEST = 1.25  # times its usual width, for a character that stands apart


def build_line(band: Band, transcript: Transcript, width: int, height: int) -> Line:
    """`width` and `height` are the page's."""
    text = transcript.text
    starts, ends = _extents(band, transcript)
    above, below = on_page(band.edges_at(np.concatenate([starts, ends])), width, height).tolist()
    above, below = list(map(tuple, above)), list(map(tuple, below))
    count = len(text)
    corners = zip(above[:count], above[count:], below[count:], below[:count], strict=True)
    chars = list(map(Char, text, transcript.confidences.round(3).tolist(), corners))
    words = tuple(
        _word(match[0], tuple(chars[match.start() : match.end()]), band.straight)
        for match in re.finditer("[^ ]+", text)
    )
    return Line(text, transcript.confidence, as_polygon(band.outline, width, height), words)


def _word(text: str, chars: tuple[Char, ...], straight: bool) -> Word:
    bends = chars[:1] if straight else chars
    above = [char.polygon[0] for char in bends]
    below = [char.polygon[3] for char in reversed(bends)]
    confidence = round(math.prod(char.confidence for char in chars), 3)
    return Word(text, confidence, (*above, *chars[-1].polygon[1:3], *below), chars)


def _extents(band: Band, transcript: Transcript) -> tuple[Array, Array]:
    """Where each character starts and ends along the band."""
    centres = distances_in_crop(band, transcript.centres).clip(0, band.length)
    usual = np.array([_usual_width(character) for character in transcript.text])
    # Neighbours share the distance between them by their usual widths.
    between = centres[:-1] + (centres[1:] - centres[:-1]) * usual[:-1] / (usual[:-1] + usual[1:])
    bounds = np.concatenate([[0], between, [band.length]])
    reach = WIDEST / 2 * usual * max(band.height, min(band.length / usual.sum(), 2 * band.height))
    return np.maximum(bounds[:-1], centres - reach), np.minimum(bounds[1:], centres + reach)


@cache
def _usual_width(character: str) -> float:
    """In heights of the line."""
    if character in " iljI.,:;!|'‘’()[]，。、：；":
        return 0.32
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.85 if character in "mwMW@%—…" else 0.68 if character.isupper() else 0.56
