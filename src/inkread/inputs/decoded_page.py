"""A page as it comes out of a file, before it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from inkread.core.arrays import Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.selection import Selection
from inkread.core.transcript import EmbeddedText, Transcript

POINTS = 72  # of a PDF, per inch

ReadBands = Callable[[Pyramid, Sequence[Band]], list[Transcript]]


class Verifier(NamedTuple):
    """Reads the pixels under a PDF's own text. `skim` is faster than `read`, and errs more."""

    read: ReadBands
    skim: ReadBands

    def read_unless(
        self, page: Pyramid, bands: Sequence[Band], confirms: Callable[[int, Transcript], bool]
    ) -> list[Transcript]:
        """Keeps each skimmed reading that `confirms` the file, given the index of its band.

        A misreading does not agree with the file by chance, so agreement needs no second reading.
        """
        readings = self.skim(page, bands)
        doubted = [k for k, reading in enumerate(readings) if not confirms(k, reading)]
        for k, reading in zip(doubted, self.read(page, [bands[k] for k in doubted]), strict=True):
            readings[k] = reading
        return readings


@dataclass(frozen=True, eq=False)
class DecodedPage:
    """`embedded` is the PDF's own verified text.

    If it has been left out of `pixels`, `with_text` is the page as a viewer shows it.
    Then only the `searched` rows of `pixels` may have more to read.
    """

    pixels: Rgb
    number: int = 1
    dpi: float | None = None
    embedded: Sequence[EmbeddedText] = ()
    text_replaced: bool = False
    hidden_text: bool = False
    with_text: Rgb | None = None
    searched: range | None = None


@dataclass(frozen=True)
class DecodeOptions:
    """What to decode.

    `verifier` checks a PDF's own text against the pixels; without it, the text is ignored. With
    `force` the text is not used, but the page still reports whether it has any, and any hidden.
    """

    pages: Selection = field(default_factory=Selection)
    password: str | None = field(default=None, repr=False)
    verifier: Verifier | None = None
    force: bool = False
