"""The header and footer of a section, from the running heads of its pages."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from inkread.joining.upright import Extent, UprightPage, around
from inkread.outputs.word import markup
from inkread.outputs.word.markup import Paragraph

MOST_HEADS = 6  # in a header or a footer
EDGES = "header", "footer"
_DIGITS = re.compile(r"(\d{1,6})")


@dataclass
class _RunningHead:
    """`place` is 0, 1 or 2 for left, centre and right. `last` ends a range of page numbers."""

    text: str
    edge: str
    place: int
    page: int
    last: str = ""

    def counts_to(self, other: "_RunningHead") -> bool:
        """Whether they differ only in a number that rises with the page."""
        mine, its = _DIGITS.split(self.text), _DIGITS.split(other.text)
        if mine[::2] != its[::2]:
            return False
        steps = [int(b) - int(a) for a, b in zip(mine[1::2], its[1::2], strict=True) if a != b]
        return steps == [other.page - self.page]


class RunningHeads:
    """A section has several pages' heads if a table runs through them.

    `surplus` is the texts for which there is no room. They go into the body, so none is lost.
    """

    def __init__(self) -> None:
        self._heads: list[_RunningHead] = []
        self.surplus: dict[str, None] = {}

    def are_those_of(self, page: UprightPage) -> bool:
        return {head.text for head in self._heads} == {head.text for head in _heads_of(page)}

    def add(self, page: UprightPage) -> None:
        earlier = list(self._heads)
        for head in _heads_of(page):
            if any(each.text == head.text for each in earlier):
                continue
            if first := next((each for each in earlier if each.counts_to(head)), None):
                first.last = head.text
            elif sum(each.edge == head.edge for each in self._heads) < MOST_HEADS:
                self._heads.append(head)
            else:
                self.surplus[head.text] = None

    def paragraphs(self, edge: str, width: float) -> str:
        """Empty if there are no heads at this edge."""
        places: list[list[str]] = [[], [], []]
        for head in self._heads:
            if head.edge == edge:
                places[head.place].append(f"{head.text} – {head.last}" if head.last else head.text)
        found = []
        for row in zip_longest(*places):
            texts, paragraph = list(filter(None, row)), Paragraph(style=edge.title())
            if texts[1:]:
                stops = [("center", width / 2)] * bool(row[1]) + [("right", width)] * bool(row[2])
                paragraph.tabs, texts = markup.tab_stops(stops), [""] * (not row[0]) + texts
            else:
                paragraph.alignment = ("", "center", "right")[row.index(texts[0])]
            paragraph.content = markup.runs([("\t".join(texts), False)])
            found.append(str(paragraph))
        return "".join(found)


def _heads_of(page: UprightPage) -> list[_RunningHead]:
    """Those that stand side by side in one place become one."""
    middle = page.body.y if page.body else page.height / 2
    nowhere = Extent(0, 0, 0, 0, 0)
    placed = [
        (around(page.extents(block.lines, 0) or [nowhere]), block.text)
        for block in page.running_heads
    ]
    heads: list[tuple[_RunningHead, Extent]] = []
    for box, text in sorted(placed):
        place = (box.x > 0.38 * page.width) + (box.x > 0.62 * page.width)
        level = (h for h, other in heads if h.place == place and other.top < box.y < other.bottom)
        if beside := next(level, None):
            beside.text += f"  {text}"
        else:
            heads.append((_RunningHead(text, EDGES[box.y > middle], place, page.number), box))
    return [head for head, _ in sorted(heads, key=lambda each: each[1].top)]
