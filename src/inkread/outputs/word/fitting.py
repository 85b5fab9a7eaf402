"""Estimates whether reflowed pages still fit their paper.

Before a page break, a few lines too many make a nearly empty page. Smaller type avoids that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from inkread.core.characters import is_wide

FACTORS = 1, 0.95, 0.9, 0.85  # of the type size
LETTER = 0.43  # ems, the mean for Times New Roman
BEYOND_HELP = 1.5  # pages; a longer section ends wherever it may


@dataclass
class PageLoad:
    """What a section holds: `fixed` points of pictures and tables, and paragraphs by their ems."""

    width: float = 1
    height: float = 1
    fixed: float = 0
    paragraphs: list[float] = field(default_factory=list)

    def add_text(self, text: str) -> None:
        wide = 0 if text.isascii() else sum(map(is_wide, text))
        self.paragraphs.append(wide + LETTER * (len(text) - wide))

    def pages(self, size: float, pitch: float, gap: float) -> float:
        """`pitch` and `gap` are in ems."""
        lines = sum(math.ceil(ems * size / self.width) for ems in self.paragraphs)
        return (self.fixed + size * (lines * pitch + len(self.paragraphs) * gap)) / self.height


def factor(loads: Sequence[PageLoad], size: float, pitch: float, gap: float) -> float:
    """The largest one with which almost as few pages overflow as with the smallest."""
    near = [load for load in loads if load.pages(size, pitch, gap) < BEYOND_HELP]
    over = [sum(load.pages(size * each, pitch, gap) > 0.97 for load in near) for each in FACTORS]
    return next(
        f for f, count in zip(FACTORS, over, strict=True) if count <= over[-1] + len(near) // 10
    )
