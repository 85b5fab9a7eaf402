"""Gives headings that look alike, or are numbered alike, one level in all of a document.

The layout sees one page at a time, so it cannot know which higher headings there were.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from inkread.core.results import Block
from inkread.joining.upright import UprightPage
from inkread.layout.arranging.ranks import DEEPEST, SAME_SIZE, numbering_of

SAME_SIZE_IF_NUMBERED = 1.3

_Key = tuple[int, int | None]  # a level on its page, and a numbering


class _Look(NamedTuple):
    """`numbering` comes from `numbering_of`."""

    numbering: int | None
    size: float
    level: int

    def differs_by(self, other: "_Look") -> float:
        return max(self.size / other.size, other.size / self.size)

    def is_above(self, other: "_Look") -> bool:
        if self.numbering is None or other.numbering is None:
            return self.size > SAME_SIZE * other.size
        return self.numbering < other.numbering and SAME_SIZE_IF_NUMBERED * self.size > other.size


@dataclass
class HeadingLevels:
    """Remembers the looks of the earlier pages. A level, once given, stays."""

    _known: list[_Look] = field(default_factory=list)

    def of(self, blocks: tuple[Block, ...], page: UprightPage) -> dict[int, int]:
        """The level of each heading, by its index in `blocks`."""
        groups: dict[_Key, list[int]] = defaultdict(list)
        for index, block in enumerate(blocks):
            if block.kind == "heading" and block.lines:
                groups[block.level, numbering_of(block.text)].append(index)
        earlier = list(self._known)
        levels: dict[int, int] = {}
        given: list[tuple[int, int]] = []  # each rank on this page, with its level
        for (rank, numbering), indices in sorted(
            _ranked(groups), key=lambda e: (e[0][0], e[0][1] or 0)
        ):
            size = median(e.size for k in indices for e in page.extents(blocks[k].lines))
            least = max([rank, 1, *(level + 1 for higher, level in given if higher < rank)])
            look = _Look(numbering, max(size, 1e-6), least)
            if match := _match(look, earlier):
                level = match.level if numbering is not None else max(match.level, least)
            else:
                above = (known.level + 1 for known in self._known if known.is_above(look))
                level = min(max([least, *above]), DEEPEST)
                self._known.append(look._replace(level=level))
            given.append((rank, level))
            levels |= dict.fromkeys(indices, min(level, DEEPEST))
        return levels


def _ranked(groups: dict[_Key, list[int]]) -> Iterator[tuple[_Key, list[int]]]:
    """A heading ranks no lower than those with a lower kind of numbering."""
    for (rank, numbering), indices in groups.items():
        lower = (r for r, n in groups if numbering is not None and n is not None and n > numbering)
        yield (min([rank, *lower]), numbering), indices


def _match(look: _Look, known: list[_Look]) -> _Look | None:
    """The one with the same numbering, or else the one of the nearest size."""
    if look.numbering is None:
        alike = [each for each in known if look.differs_by(each) < SAME_SIZE]
    else:
        near = (each for each in known if look.differs_by(each) < SAME_SIZE_IF_NUMBERED)
        alike = [each for each in near if each.numbering == look.numbering]
    return min(alike, key=look.differs_by, default=None)
