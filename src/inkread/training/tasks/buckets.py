"""A batch of lines has one of a few shapes. These are the shapes, and which lines suit each."""

import math
from dataclasses import dataclass

from inkread.models.frames import HEIGHT
from inkread.recognition.attention import MAX_LENGTH
from inkread.synthesis.lines import Shape

ANY = 0.0, math.inf


@dataclass(frozen=True)
class Bucket:
    shape: Shape
    size: float  # as a share of the setting `batch`
    odds: float  # among synthetic lines
    aspects: tuple[float, float] = ANY  # of the labelled crops that it takes
    stretched: bool = True  # labelled crops fill it, instead of being padded
    flips: float = 0.0  # share of the lines that are shown upside down


def word_bucket(width: int, aspects: tuple[float, float] = ANY) -> Bucket:
    return Bucket(Shape(HEIGHT, width, 24, MAX_LENGTH, 0.7, word=True), 1, 1, aspects)
