"""Puts blocks in reading order, from how likely each is to come before each other one."""

from collections.abc import Sequence

import numpy as np

from inkread.core.arrays import Array
from inkread.layout.boxes import Box

SUREST = 0.999
ACROSS_COLUMNS = 20  # the factor on the odds that a heading with nothing beside it is read first


def of(before: Array, boxes: Sequence[Box], headings: Array) -> list[int]:
    """Takes next whatever has the least that should come before it."""
    left, right, top, bottom, last = np.array(
        [(box.left, box.right, box.top, box.bottom, box.bottom - box.size / 2) for box in boxes]
    ).T
    higher = last[:, None] < top
    alone = headings & (((top[:, None] < bottom) & (top < bottom[:, None])).sum(1) == 1)
    leads = alone[:, None] & higher
    raised = ACROSS_COLUMNS * before / (1 + (ACROSS_COLUMNS - 1) * before)
    before = np.where(leads, raised, np.where(leads.T, 1 - raised.T, before))
    # What stands right above a block always comes before it.
    shared = np.minimum(right, right[:, None]) - np.maximum(left, left[:, None])
    above = higher & (2 * shared > np.minimum(right - left, (right - left)[:, None]))
    against = -np.log1p(-np.where(above, 1, before * ~above.T).clip(max=SUREST))
    np.fill_diagonal(against, 0)
    waiting, order = against.sum(0), []
    for _ in boxes:
        order.append(first := int(waiting.argmin()))
        waiting -= against[first]
        waiting[first] = np.inf
    return order
