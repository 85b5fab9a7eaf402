"""Explains a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkread.core.errors import InkreadError


@contextmanager
def needing_extra(extra: str, command: str) -> Iterator[None]:
    """Turns a failed import in the block into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InkreadError(f"{command} needs {error.name}: install the `{extra}` extra") from error
