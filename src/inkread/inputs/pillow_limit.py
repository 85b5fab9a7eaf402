"""Applies our size limits in place of Pillow's while we decode, and only then.

Pillow's limit is one global, `Image.MAX_IMAGE_PIXELS`, which belongs to the host program and
refuses a 200-megapixel photo. No public call sets it for one image or one thread, so the private
function that enforces it is wrapped. pyproject.toml bounds Pillow's version for that reason.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from PIL import Image

type SizeCheck = Callable[[int, int], None]  # takes a width and a height, and raises to refuse them

_OURS: ContextVar[SizeCheck | None] = ContextVar("size_check", default=None)
_pillows = Image._decompression_bomb_check


def _check_size(size: tuple[int, int], **options: Any) -> None:
    if check := _OURS.get():
        check(max(size[0], 1), max(size[1], 1))
    else:
        _pillows(size, **options)


Image._decompression_bomb_check = _check_size


@contextmanager
def replaced_by(check: SizeCheck) -> Iterator[None]:
    """In this thread, Pillow calls `check` before it allocates an image or a tile."""
    before = _OURS.set(check)
    try:
        yield
    finally:
        _OURS.reset(before)
