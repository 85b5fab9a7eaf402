"""A page as it comes out of a file, before it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from inkread.core.arrays import Rgb
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.core.selection import Selection
from inkread.core.transcript import EmbeddedText, Transcript

POINTS = 72  # of a PDF, per inch

ReadBands = Callable[[Pyramid, Sequence[Band]], list[Transcript]]


@dataclass(frozen=True, eq=False)
class DecodedPage:
    """`embedded` is the PDF's own verified text.

    If it has been left out of `pixels`, `with_text` is the page as a viewer shows it.
    """

    pixels: Rgb
    number: int = 1
    dpi: float | None = None
    embedded: Sequence[EmbeddedText] = ()
    text_replaced: bool = False
    hidden_text: bool = False
    with_text: Rgb | None = None


@dataclass(frozen=True)
class DecodeOptions:
    """What to decode.

    `read_bands` verifies a PDF's own text against the pixels; without it, the text is ignored. With
    `force` the text is not used, but the page still reports whether it has any, and any hidden.
    """

    pages: Selection = field(default_factory=Selection)
    password: str | None = field(default=None, repr=False)
    read_bands: ReadBands | None = None
    force: bool = False
