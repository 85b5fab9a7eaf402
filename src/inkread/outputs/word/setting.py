"""Tells from a block's rows how it was set: its alignment and its indent."""

from collections.abc import Sequence

from inkread.joining.upright import Extent, UprightPage, around

# In sizes of the text.
FLUSH, CENTRED, INSET, DEEPEST_INDENT = 0.6, 1.2, 3.2, 4.5


def alignment(rows: Sequence[Extent], page: UprightPage) -> str:
    """Word's name for it, or "" for flush left."""
    body = page.column_of(whole := around(rows))

    def are_even(values: Sequence[float]) -> bool:
        return max(values) - min(values) < FLUSH * whole.size

    if len(rows) > 2 and are_even([row.right for row in rows[:-1]]):
        return "both"
    if rows[1:] and not are_even([row.left for row in rows]):
        is_centred = are_even([row.x for row in rows])
        return "center" if is_centred and not are_even([row.right for row in rows]) else ""
    if rows[1:] or whole.left - body.left < INSET * whole.size:
        return ""
    centres = (body.x, page.width / 2) if body is page.body else (body.x,)
    if any(abs(whole.x - centre) < CENTRED * whole.size for centre in centres):
        return "center"
    is_right = body.right - whole.right < INSET * whole.size
    return "right" if is_right and whole.left > body.x + 0.1 * body.width else ""


def first_indent(rows: Sequence[Extent], page: UprightPage) -> float:
    """In sizes of the text."""
    indent = (rows[0].left - (rows[1] if rows[1:] else page.column_of(rows[0])).left) / rows[0].size
    least = FLUSH if rows[1:] else 2 * FLUSH
    return round(indent) if least < indent < (DEEPEST_INDENT if rows[1:] else INSET) else 0


def side(box: Extent, page: UprightPage) -> str:
    """The alignment of a picture, or "" for centred."""
    column = page.column_of(box)
    offset = (box.x - column.x) / (column.width or 1)
    return "" if abs(offset) < 0.3 else "right" if offset > 0 else "left"
