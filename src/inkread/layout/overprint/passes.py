"""Compares the lines that were detected with the overprint, and those detected without it."""

import math
from collections.abc import Sequence

from inkread.core.geometry import Band, coverage

PARALLEL = math.radians(12)
SAME_LINE, SAME_SIZE = 0.5, 2  # the share of one band that another covers; their ratio of heights


def slant(band: Band, direction: float) -> float:
    """The angle between a band and the nearer axis of a page whose text runs in `direction`."""
    return abs((band.angle - direction + math.pi / 4) % (math.pi / 2) - math.pi / 4)


def left_over(first: Sequence[Band], again: Sequence[Band]) -> dict[Band, float]:
    """The `first` bands that were not found `again`, each with how much of it those cover."""
    bands = [*first, *again]
    covered, found = coverage(bands), {}
    for index, band in enumerate(first):
        others = {k: share for k, share in covered[index].items() if k >= len(first)}
        alike = [k for k in others if _are_alike(band, bands[k])]
        is_split = sum(others[k] for k in alike) > SAME_LINE
        if not is_split and all(covered[k][index] <= SAME_LINE for k in alike):
            found[band] = sum(others.values())
    return found


def _are_alike(one: Band, other: Band) -> bool:
    parallel = abs(math.sin(one.angle - other.angle)) < math.sin(PARALLEL)
    return parallel and 1 / SAME_SIZE < one.height / other.height < SAME_SIZE
