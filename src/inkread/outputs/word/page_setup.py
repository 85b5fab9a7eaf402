"""Chooses the paper and margins for a page, and converts its measures to points."""

from typing import NamedTuple

from inkread.joining.upright import Extent, UprightPage
from inkread.outputs import paper
from inkread.outputs.word.styles import USUAL_SIZE

# All in points.
A4 = 595.3, 841.9
SHORTEST_SIDE, LONGEST_SIDE = 144, 1584  # the second is Word's limit
LEAST_MARGIN, MOST_MARGIN, MOST_TOP_MARGIN, BOTTOM_MARGIN = 28, 85, 57, 43
FULL_PAGE = 500  # the least width of a page that states no resolution


class PageSetup(NamedTuple):
    """`scale` is points per short side of the source page. `left` is where its body starts."""

    width: float
    height: float
    margin: float
    top: float
    scale: float
    left: float

    @classmethod
    def of(cls, page: UprightPage) -> "PageSetup":
        """A crop or a long screenshot is no sheet of paper, and is set on A4."""
        body = page.body or Extent(0, 0, page.width, page.height, 0)
        short, long = sorted(paper.size(*page.pixels, page.dpi, is_photo=False))
        is_stated = (page.dpi or 0) >= 120 and short >= SHORTEST_SIDE and long < 6 * short
        is_whole = short >= FULL_PAGE and 1.2 < long / short < 1.85
        if (is_stated or is_whole) and long <= LONGEST_SIDE:
            sides = (body.left + page.width - body.right) / 2 * short
            margin = min(max(sides, LEAST_MARGIN), MOST_MARGIN, short / 6)
            top = min(max(body.top * short, LEAST_MARGIN), MOST_TOP_MARGIN, short / 6)
            return cls(page.width * short, page.height * short, margin, top, short, body.left)
        scale = (A4[0] - 2 * BOTTOM_MARGIN) / max(body.width, 1e-3)
        scale = min(scale, USUAL_SIZE / body.size if body.size else short)
        return cls(*A4, BOTTOM_MARGIN, BOTTOM_MARGIN, scale, body.left)

    @property
    def text_width(self) -> float:
        return self.width - 2 * self.margin

    @property
    def text_height(self) -> float:
        return self.height - self.top - self.bottom

    @property
    def bottom(self) -> float:
        """Small, so that text which has reflowed still fits on its page."""
        return min(self.top, BOTTOM_MARGIN)

    def is_like(self, other: "PageSetup") -> bool:
        """The scans of one document differ a little in size."""
        return max(abs(self.width / other.width - 1), abs(self.height / other.height - 1)) < 0.04

    def position(self, x: float) -> float:
        """Points from the left margin."""
        return min(max((x - self.left) * self.scale, 0), self.text_width)
