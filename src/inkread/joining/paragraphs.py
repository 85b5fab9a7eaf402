"""Decides whether a paragraph goes on in another block."""

import re
from dataclasses import dataclass
from functools import cached_property

from inkread.core.characters import is_wide
from inkread.core.results import Block
from inkread.joining.upright import Extent, UprightPage, around
from inkread.layout import wording

# In sizes of the text. A column is no narrower than SHORTEST_LINE.
SHORTEST_LINE, INDENT, RAGGED = 7, 0.7, 1.5
SAME_SIZE, SAME_WIDTH, SMALL_PRINT = 1.25, 1.3, 0.88
_REFERENCE = re.compile(r"(?<!\d\.)(?<![\d,–-])\[?[\d⁰¹²³⁴⁵⁶⁷⁸⁹,–-]+\]?$")


@dataclass(eq=False)
class SetText:
    """A block with its rows of text."""

    block: Block
    page: UprightPage

    @cached_property
    def rows(self) -> list[Extent]:
        return [] if self.block.table else self.page.rows(self.block.lines)

    def precedes_break(self, other: "SetText") -> bool:
        """Whether `other` starts in a later column or on the next page."""
        if other.page is not self.page:
            return True
        last, first = self.rows[-1], other.rows[0]
        return first.top < last.bottom and first.left > last.right - last.size

    def has_note(self, other: "SetText") -> bool:
        """Whether `other` is small print that interrupts its sentence, as a footnote does."""
        if other.page is not self.page or other.block.kind not in ("paragraph", "item"):
            return False
        if _is_finished(self.block.text) or len(self.rows) < 2 or not other.rows:
            return False
        own, its = around(self.rows), around(other.rows)
        return its.size < SMALL_PRINT * own.size and its.top > own.bottom


def goes_on(first: SetText, second: SetText) -> bool:
    """The two are known to be parted by a break, a figure or a table."""
    before, after = first.block.text, second.block.text
    last, top = first.rows[-1], second.rows[0]
    size, next_size = around(first.rows).size, around(second.rows).size
    if not 1 / SAME_SIZE < next_size / size < SAME_SIZE or wording.MARKER.match(after):
        return False
    widths = [max(row.width for row in each.rows[-3:]) for each in (first, second)]
    if last.width < SHORTEST_LINE * size or widths[1] > SAME_WIDTH * widths[0] + 2 * size:
        return False
    indent = top.left - second.rows[1].left if second.rows[1:] else 0
    room = max(row.right for row in first.rows[-3:]) - last.right
    if indent > INDENT * size or room > (wording.first_word_width(after) + RAGGED) * size:
        return False
    chinese = any(map(is_wide, before[-12:]))
    if chinese != any(map(is_wide, after[:12])):
        return False
    if not chinese and after[0].islower():
        return len(first.rows) > 1 or not _is_finished(before)
    if second.page.is_in_margin(second.block) and not (chinese and _is_finished(after)):
        return False  # it may be a running head that was taken for text
    as_wide = len(second.rows) > 1 and widths[0] < SAME_WIDTH * widths[1]
    if not _is_finished(before):
        if len(first.rows) > 1:
            return as_wide or _is_finished(after)
        return as_wide and widths[1] < widths[0] + 3 * size and (chinese or " " in before)
    # A sentence ends with the line. Only the missing indent shows that the paragraph does not.
    indents = len(first.rows) > 2 and first.rows[0].left - first.rows[1].left > INDENT * size
    return indents and as_wide and room < size and before[-1] not in ":："


def _is_finished(text: str) -> bool:
    """The number of a reference or a footnote may follow the full stop."""
    return wording.ends_sentence(_REFERENCE.sub("", text[-16:]) if text[-1] != "," else "")
