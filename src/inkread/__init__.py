"""Fast offline OCR for Chinese and English."""

from typing import TYPE_CHECKING, Any

from inkread.errors import InkreadError, InputError, ModelError, OutputError
from inkread.results import Block, Char, Document, Line, Page, Reading, Region, Word

if TYPE_CHECKING:
    from inkread.reader import Reader, read

__version__ = "0.1.0"
__all__ = [
    "Block",
    "Char",
    "Document",
    "InkreadError",
    "InputError",
    "Line",
    "ModelError",
    "OutputError",
    "Page",
    "Reader",
    "Reading",
    "Region",
    "Word",
    "read",
]


def __getattr__(name: str) -> Any:
    """Load NumPy and OpenCV on first use, so that `inkread --help` is quick."""
    if name in ("Reader", "read"):
        from inkread import reader

        return getattr(reader, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
