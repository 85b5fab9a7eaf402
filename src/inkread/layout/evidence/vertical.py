"""Lines that run down the page: columns of Chinese, or table cells that only look like one."""

from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.core.results import Line
from inkread.layout.boxes import Box, Frame, Piece
from inkread.layout.evidence.cutting import cut
from inkread.layout.evidence.rules import Rules
from inkread.layout.words import standing_alone

LEAST_STEP = 1.3  # between characters that stand in rows of their own
UPRIGHT_STEP = 0.8  # the least between upright characters, in widths of their column
IN_ROW = 0.45  # between a character and a row of level text
HANZI_IN_ROWS, DIGITS_IN_ROWS = 0.75, 0.4  # the share of a stack that must have a row
REREAD_REACH = 0.55  # from a character to its new reading, in steps of its stack


def runs_downwards(line: Line, frame: Frame) -> bool:
    """As opposed to upwards."""
    return frame.x(line.polygon[0]) > frame.x(line.polygon[-1])


def stacks(
    down: Sequence[Piece], frame: Frame, level: Sequence[Piece], rules: Rules
) -> list[Piece]:
    """Those of the lines `down` that are columns of cells, each of a character or two."""
    if not down or not level:
        return []
    rows = np.array(sorted((piece.y, piece.size) for piece in level))
    return [piece for piece in down if _is_stack(piece.spans[0].line, frame, rows, rules)]


def unstacked(stacked: Sequence[Piece], strays: list[Piece], frame: Frame) -> list[Piece]:
    """The cells of the stacks, and the other `strays`.

    Cells that were read again as strays are better placed, and whole if they have two digits.
    """
    cells = list(strays)
    places = np.array([(each.x, each.y) for each in strays]).reshape(-1, 2)
    for stack in stacked:
        line = stack.spans[0].line
        reread = places[(stack.left < places[:, 0]) & (places[:, 0] < stack.right), 1]
        reach = REREAD_REACH * stack.height / len(line.chars)
        alone = (frame.piece(standing_alone(line, char)) for char in line.chars)
        cells += [cell for cell in alone if not (np.abs(reread - cell.y) < reach).any()]
    return cells


def divided(down: Sequence[Piece], frame: Frame, rules: Rules) -> list[Piece]:
    """Whole lines that run down or up the page, cut as level ones are, into lines of their own."""
    lines: list[Line] = []
    wholes = [piece.spans[0].line for piece in down]
    for downwards in (True, False):
        turned = frame.turned(downwards)
        own = [turned.piece(line) for line in wholes if runs_downwards(line, frame) == downwards]
        for part in cut(own, turned, rules.turned(downwards), None) if own else []:
            line, whole = part.spans[0].as_line(), part.spans[0].line
            upright = line is not whole and len(line.text) == 1 and _is_upright(whole, frame)
            lines.append(standing_alone(line, line.chars[0]) if upright else line)
    return [frame.piece(line) for line in lines]


def _is_upright(line: Line, frame: Frame) -> bool:
    """Whether its characters stand upright. Letters on their side are closer together."""
    box = frame.box(line.polygon)
    return runs_downwards(line, frame) and box.height > UPRIGHT_STEP * box.size * len(line.chars)


def _is_stack(line: Line, frame: Frame, rows: Array, rules: Rules) -> bool:
    """Whether it is a column of cells. `rows` has the y and size of the level text, by y."""
    if len(line.chars) < 2 or not _is_upright(line, frame):
        return False
    box, ys = frame.box(line.polygon), np.array([frame.box(char.polygon).y for char in line.chars])
    after = rows[:, 0].searchsorted(ys)
    near = rows[np.clip([after - 1, after], 0, len(rows) - 1)]
    in_rows = (np.abs(near[..., 0] - ys) < IN_ROW * near[..., 1]).any(0).mean()
    step = np.median(np.diff(ys)) / min(box.size, np.median(near[..., 1]))
    if not any(is_wide(char.text) for char in line.chars):
        return bool(step >= 1 and in_rows >= DIGITS_IN_ROWS)
    # A word that is set down a narrow cell looks the same, but does not repeat its characters.
    around = Box(box.left - 3 * box.size, box.right + 3 * box.size, box.y, 0, box.size)
    repeats = len({char.text for char in line.chars}) < len(line.chars)
    return bool(step >= LEAST_STEP and in_rows >= HANZI_IN_ROWS) and (
        repeats or not rules.through([around])
    )
