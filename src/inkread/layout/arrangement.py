"""From a page's lines to its blocks in reading order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from inkread.core.characters import is_wide
from inkread.core.imaging import Pyramid
from inkread.core.results import Block, Line
from inkread.core.transcript import Transcript
from inkread.layout import (
    aligned,
    columns,
    evidence,
    paragraphs,
    ruled,
    strays,
    vertical,
    wording,
)
from inkread.layout.boxes import Box, Figure, Frame, Inset, Piece, inset, joined, usual_size
from inkread.layout.rows import interlocked, rows

TOUCHING, AFTER_MARKER = 0.45, 2.2


def arrange(
    page: Pyramid,
    lines: Sequence[Line],
    angle: int,
    read: strays.ReadCrops,
    limited: Callable[[Transcript], Transcript] = lambda transcript: transcript,
    with_text: Pyramid | None = None,
) -> list[Block]:
    """`angle` is how far the content of `page` is turned.

    `read` reads what was passed over, and `limited` leaves of that what is to be given.
    """
    if not lines:
        return []
    frame, pieces, found, drawn, _ = evidence.gather(page, lines, angle, read, limited, with_text)
    size = usual_size(pieces)
    tables, pieces = ruled.extract(pieces, found, size)
    level, down = evidence.by_direction(pieces, frame)
    if sum(len(piece.text) for piece in down) > 2 * sum(len(piece.text) for piece in level):
        passages = [down]
    else:
        passages = vertical.passages(down)
    body, notes = [*level, *tables], []
    for passage in passages:
        passed = inset(passage, _turned(passage, frame, size))
        if len(passage) < 3 <= len(body) and not any(map(passed.is_above_or_below, body)):
            notes += passed.blocks  # in the margin, where it would interrupt the text
        else:
            tables.append(passed)
    return [*_in_order(level, [*tables, *drawn], size, with_tables=True), *notes]


def _turned(passage: list[Piece], frame: Frame, size: float) -> list[Block]:
    """Columns of Chinese, or text on its side, laid out in the frame in which they are rows."""
    lines = [piece.spans[0].line for piece in passage]
    down = sum(vertical.runs_downwards(line, frame) for line in lines) * 2 >= len(lines)
    turned = Frame(frame.turn * (1j if down else -1j))
    chinese = down and sum(is_wide(line.text[0]) for line in lines) > 0.8 * len(lines)
    return list(_in_order([*map(turned.piece, lines)], [], size, with_tables=not chinese))


def _in_order(
    pieces: list[Piece], others: list[Box], size: float, *, with_tables: bool
) -> Iterator[Block]:
    boxes: list[Box] = [*(phrase for row in rows(pieces) for phrase in _phrases(row)), *others]
    for region in columns.regions(boxes) if boxes else []:
        # Text beside an inset follows it, unless it starts higher.
        region = [box for box in region if not isinstance(box, Figure)]
        region.sort(key=lambda box: box.first_level)
        for _, group in groupby(region, type):
            run = list(group)
            for row in rows(box for box in run if isinstance(box, Inset)):
                yield from (block for each in row for block in each.blocks)
            texts = interlocked(rows(box for box in run if isinstance(box, Piece)))
            for part in aligned.divide(texts) if with_tables else [texts]:
                yield from [part] if isinstance(part, Block) else paragraphs.blocks(part, size)


def _phrases(row: list[Piece]) -> Iterator[Piece]:
    """Pieces that nearly touch belong together, and so do a list's marker and its text."""
    phrase = [row[0]]
    for piece in row[1:]:
        last = phrase[-1]
        gap = (piece.left - last.right) / max(piece.size, last.size)
        marks = gap < AFTER_MARKER and len(phrase) == 1 and wording.MARKER.fullmatch(last.text)
        if gap < TOUCHING or (marks and wording.is_wordy(piece.text)):
            phrase.append(piece)
        else:
            yield joined(phrase)
            phrase = [piece]
    yield joined(phrase)
