"""The blocks of a document, each joined with those that continue it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from inkread.core.results import Block, Page, Table
from inkread.joining import tables
from inkread.joining.continuity import Continuity
from inkread.joining.tables import Continuation
from inkread.joining.upright import UprightPage
from inkread.layout import wording

MOST_PARTS = 8  # that are held in memory


@dataclass(eq=False)
class Passage:
    """`parts` are the blocks that `block` was joined from, each with its page.

    A long table comes in several passages, with nothing between them. All but the last are
    `unfinished`, and all but the first are `resumed`. A page without blocks comes as a figure
    without an outline, since it may be one picture.
    """

    block: Block
    parts: list[tuple[Block, UprightPage]]
    unfinished: bool = False
    resumed: bool = False

    @property
    def page(self) -> UprightPage:
        return self.parts[0][1]


def joined(pages: Iterable[Page]) -> Iterator[Passage]:
    """What stood between the parts of a passage, such as a running head, comes after it."""
    continuity, queue = Continuity(), _Queue()
    for page in pages:
        upright, blocks = continuity.turn_to(page)
        for block in blocks or [Block("figure", "", ())]:
            match continuity.take(block):
                case Continuation() as rest:
                    queue.continue_table(rest, block, upright)
                case True:
                    queue.continue_text(block, upright)
                case _:
                    is_text = continuity.text is not None and continuity.text.block is block
                    queue.add(Passage(block, [(block, upright)]), is_text)
        yield from queue.ready(bool(continuity.text), bool(continuity.table))
    yield from queue.ready(False, False)


class _Queue:
    """Holds passages back while one before them may still grow."""

    def __init__(self) -> None:
        self._waiting: deque[Passage] = deque()
        self._text: Passage | None = None
        self._table: Passage | None = None

    def add(self, passage: Passage, is_text: bool) -> None:
        self._waiting.append(passage)
        if passage.block.table:
            self._table = passage
        elif is_text:
            self._text = passage

    def continue_text(self, block: Block, page: UprightPage) -> None:
        assert self._text
        if len(self._text.parts) == MOST_PARTS:
            self.add(Passage(block, [(block, page)]), is_text=True)
            return
        first = self._text.block
        join = "\n".join if first.kind == "code" else wording.unwrapped
        text = join([first.text, block.text])
        self._text.block = replace(first, text=text, lines=first.lines + block.lines)
        self._text.parts.append((block, page))

    def continue_table(self, rest: Continuation, block: Block, page: UprightPage) -> None:
        passage = self._table
        assert passage and passage.block.table
        if len(passage.parts) >= MOST_PARTS and rest.cells:
            self._table = Passage(Block.of(Table(tuple(rest.cells))), [(block, page)], resumed=True)
            self._waiting.insert(self._waiting.index(passage) + 1, self._table)
            passage.unfinished = True
            return
        cells = tables.appended(list(passage.block.table.cells), rest.cells)
        header_rows = 0 if passage.resumed else max(passage.block.table.header_rows, rest.repeated)
        passage.block = Block.of(Table(tuple(cells), header_rows))
        passage.parts.append((block, page))

    def ready(self, text_is_open: bool, table_is_open: bool) -> Iterator[Passage]:
        growing = self._text if text_is_open else None, self._table if table_is_open else None
        while self._waiting and self._waiting[0] not in growing:
            yield self._waiting.popleft()
