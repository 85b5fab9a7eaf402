"""Fast offline OCR for Chinese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inkread.core.errors import InkreadError, InputError, ModelError, OutputError
from inkread.core.results import (
    Block,
    Cell,
    Char,
    Document,
    Line,
    Page,
    Reading,
    Region,
    Table,
    Word,
)
from inkread.version import VERSION

if TYPE_CHECKING:
    from inkread.outputs.json_lines import from_json
    from inkread.outputs.saving import write
    from inkread.reader import Reader, read
    from inkread.stored.converting import convert

__version__ = VERSION
__all__ = [
    "Block",
    "Cell",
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
    "Table",
    "Word",
    "convert",
    "from_json",
    "read",
    "write",
]
_LAZY = {
    "Reader": "inkread.reader",
    "read": "inkread.reader",
    "write": "inkread.outputs.saving",
    "convert": "inkread.stored.converting",
    "from_json": "inkread.outputs.json_lines",
}


def __getattr__(name: str) -> Any:
    """Load NumPy and OpenCV on first use, so that `inkread --help` is quick."""
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
