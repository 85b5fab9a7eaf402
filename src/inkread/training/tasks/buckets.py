"""A batch of lines has one of a few shapes. These are the shapes, and which lines suit each."""

import math
from dataclasses import dataclass
from itertools import pairwise

from inkread.models.frames import HEIGHT, PAPER_WIDTH, WORD_INPUT
from inkread.recognition.attention import MAX_LENGTH
from inkread.synthesis.lines import LINE_SHAPES, Shape
from inkread.training.models import Crnn, PaperScatter, RecognizerModule

ANY = 0.0, math.inf
CRNN_WIDTHS = PAPER_WIDTH, 200, 280, 400, 560, 800, 1120, 1600


@dataclass(frozen=True)
class Bucket:
    shape: Shape
    size: float  # as a share of the setting `batch`
    odds: float  # among synthetic lines
    aspects: tuple[float, float] = ANY  # of the labelled crops that it takes
    stretched: bool = True  # labelled crops fill it, instead of being padded
    flips: float = 0.0  # share of the lines that are shown upside down


_SHORT, _MEDIUM, _LONG = LINE_SHAPES
FAST = (
    Bucket(Shape(*WORD_INPUT, 24, 18, 0.95, word=True), 1.09, 0.2, (0, 6)),
    Bucket(_SHORT, 1, LINE_SHAPES[_SHORT] / 100, (0, 5.6), False, 0.04),
    Bucket(_MEDIUM, 0.545, LINE_SHAPES[_MEDIUM] / 100, (4.5, 12), False, 0.04),
    Bucket(_LONG, 0.25, LINE_SHAPES[_LONG] / 100, (10, 30), False, 0.04),
    Bucket(Shape(HEIGHT, 1408, 704, 208, 0.12), 0.125, 0, (30, math.inf), False, 0.04),
)


def buckets_for(network: RecognizerModule, words_only: bool) -> tuple[Bucket, ...]:
    if isinstance(network, PaperScatter):
        return (_words(network.config.width, ANY),)
    if not isinstance(network, Crnn):
        return FAST
    if words_only:
        return (_words(PAPER_WIDTH, ANY),)
    # CRNN reads a line at its own aspect, so it must learn lines near theirs.
    limits = [math.sqrt(low * high) / HEIGHT for low, high in pairwise(CRNN_WIDTHS)]
    lines = (
        Bucket(
            Shape(HEIGHT, width, int(low * HEIGHT), width // 4, 0.3),
            min(200 / width, 1),
            0.5 if width in (200, 400) else 0,
            (low, high),
        )
        for width, (low, high) in zip(CRNN_WIDTHS[1:], pairwise([*limits, math.inf]), strict=True)
    )
    return _words(PAPER_WIDTH, (0, limits[0])), *lines


def _words(width: int, aspects: tuple[float, float]) -> Bucket:
    return Bucket(Shape(HEIGHT, width, 24, MAX_LENGTH, 0.7, word=True), 1, 1, aspects)
