"""Relates each page to those before it. Its blocks stay its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from inkread.core.results import Page
from inkread.joining.continuity import Continuity
from inkread.joining.headings import HeadingLevels


def linked(pages: Iterable[Page]) -> Iterator[Page]:
    """Sets `continued`, and the levels of headings. Each page is yielded as soon as it comes."""
    continuity, headings = Continuity(), HeadingLevels()
    for page in pages:
        upright, own = continuity.turn_to(page)
        levels = headings.of(own, upright)
        blocks = (
            replace(block, continued=bool(continuity.take(block)), level=levels.get(k, block.level))
            for k, block in enumerate(own)
        )
        yield replace(page, blocks=tuple(blocks))
