"""Which pages of a file to read."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from operator import index

from inkread.core.errors import InputError

Pages = str | int | Iterable[int] | None


@dataclass(frozen=True)
class Selection:
    """Page numbers count from 1."""

    ranges: tuple[range, ...] = (range(1, sys.maxsize),)

    @classmethod
    def of(cls, pages: Pages) -> "Selection":
        """From numbers, or from text such as `1-3,7,10-`."""
        if pages is None:
            return cls()
        if isinstance(pages, str):
            ranges = tuple(map(_range, re.split("[,，]", pages)))
        elif isinstance(pages, range) and pages.step == 1:
            ranges = (pages,)
        else:
            numbers = map(index, pages if isinstance(pages, Iterable) else [pages])
            ranges = tuple(range(number, number + 1) for number in numbers)
        if not ranges or not all(1 <= each.start < each.stop for each in ranges):
            raise InputError(f"{pages!r} is no list of pages such as 1-3,7; the first page is 1")
        return cls(ranges)

    def among(self, count: int) -> list[int]:
        """The selected numbers, sorted. A range may end past the last page, but not start there."""
        if (last := max(each.start for each in self.ranges)) > count:
            cause = f"there is no page {last}: the last is page {count}"
            raise InputError(cause, "no_such_page", page=last, last=count)
        return sorted(
            {n for each in self.ranges for n in range(each.start, count + 1)[: len(each)]}
        )


def _range(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{1,9})?\s*)?", text)
    if not match:
        return range(0)
    first, dash, last = match.groups()
    return range(int(first), int(last) + 1 if last else sys.maxsize if dash else int(first) + 1)
