"""Finds the captions of tables, from which their sheets are named."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from inkread.outputs.spreadsheet_rows import Part

LOOK_AHEAD = 5  # parts: a caption, three lines such as a date and a unit, and the table
LONGEST_LINE = 90  # characters, of such a line
_OF_FIGURE = re.compile(r"\W*(?:fig|chart|photo|[图圖](?!表))", re.IGNORECASE)


def with_captions(parts: Iterable[Part]) -> Iterator[tuple[Part, str | None]]:
    """Each part, with a caption if a captioned table starts there. A heading can be one too."""
    window: deque[Part] = deque()
    passed = 0  # parts that are left of the latest captioned table
    for part in chain(parts, [None] * (LOOK_AHEAD - 1)):
        window.extend(filter(None, [part]))
        if window and (part is None or len(window) == LOOK_AHEAD):
            caption, length = (None, passed) if passed else _caption(list(window))
            passed = max(length - 1, 0)
            yield window.popleft(), caption


def _caption(parts: list[Part]) -> tuple[str | None, int]:
    """The caption of a table that starts with these parts, and how many of them it covers."""
    kinds, text = [part.kind for part in parts], _text(parts[0])
    if kinds[0] in ("caption", "heading") and "table" in kinds and not _OF_FIGURE.match(text):
        between = parts[1 : kinds.index("table")]
        allowed = {"paragraph", "row", "item", kinds[0]} - {"heading"}
        if all(part.kind in allowed and len(_text(part)) < LONGEST_LINE for part in between):
            return text, len(between) + 2
    is_below = kinds[:2] == ["table", "caption"] and kinds[2:3] != ["table"]
    if is_below and not parts[0].passage.resumed and not _OF_FIGURE.match(_text(parts[1])):
        return _text(parts[1]), 2
    return None, 0


def _text(part: Part) -> str:
    return "" if part.kind == "table" else " ".join(cell.text for cell in part.table.cells)
