"""The inputs and outputs of the layout network."""

from enum import IntEnum

PIECE_FEATURES, PAIR_FEATURES = 120, 27
PADDING = 16  # a page's pieces are padded to a multiple of this, to keep the input shapes few


class PieceKind(IntEnum):
    """The first outputs for a piece, under one softmax."""

    TEXT, HEADING, CAPTION, RUNNING_HEAD, FIGURE, FORMULA, TABLE, CODE, FOOTNOTE = range(9)


class CellTrait(IntEnum):
    """The further outputs for a piece, which matter if it is in a table."""

    SPANS_ROWS, SPANS_COLUMNS, IN_HEADER = range(3)


class Relation(IntEnum):
    """The outputs for a pair of pieces. A table's cell counts as a block."""

    SAME_BLOCK, SAME_TABLE, SAME_ROW, SAME_COLUMN, BEFORE = range(5)
