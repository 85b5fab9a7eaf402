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
class Sheet:
    """`embedded` is the PDF's own text that can be trusted; `pixels` need not show it."""

    pixels: Rgb
    number: int = 1
    dpi: float | None = None
    embedded: Sequence[EmbeddedText] = ()
    text_replaced: bool = False
    hidden_text: bool = False


@dataclass(frozen=True)
class Request:
    """`proofreader` checks a PDF's own text against its ink. Without one, none is taken.

    With `force` none is taken either, but the sheet tells whether there is any, and any hidden.
    """

    pages: Selection = field(default_factory=Selection)
    password: str | None = field(default=None, repr=False)
    proofreader: ReadBands | None = None
    force: bool = False
