"""Finds the last rows of a table, which the layout may take for loose text on their page."""

from collections.abc import Callable
from itertools import takewhile

from inkread.core.results import Block
from inkread.joining.tables import OpenTable
from inkread.joining.upright import UprightPage


def as_rows(
    blocks: tuple[Block, ...],
    page: UprightPage,
    table: OpenTable,
    is_aside: Callable[[Block], bool],
) -> tuple[Block, ...]:
    """Blocks at the top that stand side by side in the table's columns become one row."""

    def is_loose(block: Block) -> bool:
        is_text = not (block.table or block.polygon) and block.continued is None
        return is_text and len(page.rows(block.lines)) == 1

    loose = list(takewhile(is_loose, blocks))
    places = {id(block): page.rows(block.lines)[0] for block in loose}
    levels: list[list[Block]] = []
    for block in sorted(loose, key=lambda block: places[id(block)].y):
        own = places[id(block)]
        if not levels or own.y - places[id(levels[-1][0])].y > own.size / 2:
            levels.append([])
        levels[-1].append(block)
    top: list[Block] = []
    taken: set[int] = set()
    for level in levels:
        level.sort(key=lambda block: places[id(block)].left)
        lines = tuple(line for block in level for line in block.lines)
        row = Block("row", " ".join(block.text for block in level), lines)
        if table.fit(row, page):
            top.append(row)
        elif all(map(is_aside, level)):
            top += level
        else:
            break
        taken.update(map(id, level))
    if all(id(block) in taken for block in top):
        return blocks
    return (*top, *(block for block in blocks if id(block) not in taken))
