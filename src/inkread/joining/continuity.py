"""Follows the blocks of a document, and finds those that continue an earlier one."""

import re
from dataclasses import dataclass, replace
from functools import partial

from inkread.core.results import Block, Page
from inkread.joining import leftovers, paragraphs
from inkread.joining.paragraphs import SetText
from inkread.joining.tables import Continuation, OpenTable
from inkread.joining.upright import UprightPage

_CONTINUED = re.compile(
    r"\b(?:continued|cont['’]?d)(?:\W*$| (?:on|from|overleaf)\b)"
    r"|[续續]表|[（(][续續][)）]|[接转][上下]页",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\W*(?:金额)?单位[:：]")  # it is repeated above each part of a table
LONGEST_NOTICE = 120  # characters


@dataclass
class Continuity:
    """`text` and `table` are what may still go on. It never looks ahead, so pages can stream."""

    page: UprightPage | None = None
    text: SetText | None = None
    table: OpenTable | None = None
    _table_page: UprightPage | None = None  # of its latest part
    _table_went_on: bool = False
    _text_is_parted: bool = False  # by a figure or a table

    def turn_to(self, page: Page) -> tuple[UprightPage, tuple[Block, ...]]:
        """Returns the page's frame, and its blocks with any leftover rows of a table as rows."""
        before, self.page = self.page, UprightPage(page)
        if before is None or before.number + 1 != page.number:
            self.text = self.table = None
        if self.text and self.text.page is not before:
            self.text = None
        if self._table_page is not before:
            self.table = None
        blocks = page.blocks
        if self.table:
            blocks = leftovers.as_rows(blocks, self.page, self.table, partial(_is_aside, self.page))
        if blocks is not page.blocks:
            self.page = UprightPage(replace(page, blocks=blocks))
        return self.page, blocks

    def take(self, block: Block) -> bool | Continuation:
        """Whether the next block continues `text`, or its cells if it continues `table`.

        Where `block.continued` is set, it decides.
        """
        assert self.page
        if continuation := self._in_table(block, self.page):
            self._table_page, self._table_went_on = self.page, True
            return continuation
        own = SetText(block, self.page)
        if continues := self._in_text(own):
            self.text, self.table, self._text_is_parted = own, None, False
        elif block.table:
            self.table, self._table_page = OpenTable(block.table, self.page), self.page
            self._table_went_on, self._text_is_parted = False, True
        elif _is_aside(self.page, block) or (self.text and self.text.has_note(own)):
            pass
        elif block.kind in ("figure", "caption"):
            self.table, self._text_is_parted = None, True
        else:
            can_go_on = block.kind in ("paragraph", "item", "code") and block.text
            self.text, self.table, self._text_is_parted = own if can_go_on else None, None, False
        return continues

    def _in_table(self, block: Block, page: UprightPage) -> Continuation | None:
        if not self.table or block.kind not in ("table", "row") or block.continued is False:
            return None
        # Rows that are left over come as a block each.
        at_top = self._table_page is not page or (self._table_went_on and block.kind == "row")
        known = bool(block.continued)
        return self.table.fit(block, page, known) if at_top or known else None

    def _in_text(self, own: SetText) -> bool:
        block, earlier = own.block, self.text
        if not earlier or not block.text or block.kind not in ("paragraph", "code"):
            return False
        if block.continued is not None:
            return block.continued
        if not (own.rows and earlier.rows) or (block.kind == "code") != (
            earlier.block.kind == "code"
        ):
            return False
        if block.kind == "code":
            return earlier.precedes_break(own) and not self._text_is_parted
        parted = earlier.precedes_break(own) or (self._text_is_parted and len(earlier.rows) > 1)
        return parted and paragraphs.goes_on(earlier, own)


def _is_aside(page: UprightPage, block: Block) -> bool:
    """Whether it can stand between the parts of anything."""
    if block.kind in ("running_head", "footnote"):
        return True
    if len(block.text) < LONGEST_NOTICE and (
        _CONTINUED.search(block.text) or _UNIT.match(block.text)
    ):
        return len(page.rows(block.lines)) < 2 or block.kind == "caption"
    # Results from before 0.6 have no running heads. A logo may stand among them.
    if block.kind == "figure" and block.polygon:
        return page.box(block.polygon).bottom < 0.12 * page.height
    return block.kind in ("paragraph", "row") and page.is_in_margin(block)
