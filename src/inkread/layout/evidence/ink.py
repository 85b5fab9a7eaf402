"""A small, level, grey copy of the page, in which to look for what is not text."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.imaging import Pyramid
from inkread.layout.boxes import Box, Frame, hull

LARGEST_SIZE = 19  # of the text in the copy, in pixels
MARGIN = 14  # around the text, for the rules of a table's outer cells
BUSY_CONTRAST, MOST_BUSY = 18, 0.12  # grey levels; of the ground
FEWEST_ON_SHEET = 12  # lines; a photograph with fewer is taken for a scene
MAP_STEP = 16  # pixels between the points at which a warp is computed
MOST_PIXELS = 24_000_000


class Ink:
    """A point of the frame lies at (point - `origin`) * `scale` in `grey`.

    `text` is a mask of the text with its surroundings, and `core` of the text alone.
    With a `scale` of its own the copy is interpolated, and is also kept in colour as `rgb`.
    """

    def __init__(
        self,
        page: Pyramid,
        frame: Frame,
        boxes: Sequence[Box],
        margin: float = MARGIN,
        scale: float | None = None,
    ) -> None:
        text = hull(boxes)
        shares = 0, 0.5, 1
        rim = [
            frame.point(complex(x * page.width, y * page.height)) for x in shares for y in shares
        ]
        sides = np.array([(point.real, point.imag) for point in rim])
        margin *= text.size
        self.origin = np.maximum((text.left - margin, text.top - margin), sides.min(0))
        extent = np.minimum((text.right + margin, text.bottom + margin), sides.max(0)) - self.origin
        # The sides, as (low, high) for x and y, at which the copy stops short of the page's edge.
        own = np.stack([self.origin, self.origin + extent], 1)
        self._cuts = np.where(abs(own - np.stack([sides.min(0), sides.max(0)], 1)) > 1, own, np.inf)
        most = min((MOST_PIXELS / max(extent.prod(), 1)) ** 0.5, 1)
        # Halving keeps a hairline's share of the ink; other factors can step over it.
        halved = 2.0 ** math.floor(math.log2(min(LARGEST_SIZE / text.size, most)))
        self.scale, self.size = min(scale, most) if scale else halved, text.size
        self._frame, self._shape = frame, np.maximum(extent * self.scale, 1).astype(int).tolist()

        reduced, factor = page.reduced(1 / self.scale)
        if scale:
            self.rgb = self._levelled(reduced, factor, cv2.INTER_LINEAR)
            self.grey = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        else:
            grey = cv2.cvtColor(reduced, cv2.COLOR_RGB2GRAY)
            self.grey = self._levelled(grey, factor, cv2.INTER_NEAREST)
        self.text, self.core = self.cover(boxes, 0.15), self.cover(boxes, -0.05)

    @property
    def is_paper(self) -> bool:
        """Whether the text lies on a mostly plain ground. A photograph has edges everywhere."""
        grey, ground = self.grey[::4].astype(np.int16), self.text[::4, 3:] == 0
        edges = np.abs(grey[:, 3:] - grey[:, :-3]) > BUSY_CONTRAST
        return bool(np.count_nonzero(edges & ground) <= MOST_BUSY * np.count_nonzero(ground))

    def cuts_off(self, axis: int, start: float, end: float) -> bool:
        """Whether a stretch along x (0) or y (1) ends where the copy does, inside the page."""
        return bool((abs(self._cuts[axis] - (start, end)) < self.size).any())

    def pixels(self, sizes: float) -> int:
        """An odd count, so that a kernel of this length has a middle."""
        return int(sizes * self.size * self.scale) // 2 * 2 + 1

    def to_frame(self, points: Array) -> Array:
        moved: Array = points / self.scale + self.origin
        return moved

    def _levelled(self, image: Array, factor: int, interpolation: int) -> Array:
        """`image` is the page, reduced by `factor`."""
        if self._frame.warp:
            # Enlarging puts the first node half a step before the copy.
            xs, ys = (np.arange(-0.5, side / MAP_STEP + 1.5) * MAP_STEP for side in self._shape)
            nodes = self._frame.to_page(self.to_frame(np.stack(np.meshgrid(xs, ys), -1)))
            width, height = (MAP_STEP + side for side in self._shape)
            x, y = (
                cv2.resize(each, None, None, MAP_STEP, MAP_STEP)[MAP_STEP:height, MAP_STEP:width]
                for each in np.moveaxis(nodes / factor - 0.5, -1, 0).astype(np.float32, order="C")
            )
            return cv2.remap(image, x, y, interpolation, None, cv2.BORDER_REPLICATE)
        unit = self.to_frame(np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]))
        first, across, down = self._frame.to_page(unit) / factor - 0.5
        matrix = np.stack([across - first, down - first, first], 1)
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, self._shape, None, flags, cv2.BORDER_REPLICATE)

    def cover(self, boxes: Sequence[Box], margin: float) -> Array:
        """A mask of the boxes, with this margin above and below, and a little at the ends."""
        mask = np.zeros_like(self.grey)
        left, right, y, height, size, slope = np.array(
            [(box.left, box.right, box.y, box.height, box.size, box.slope) for box in boxes]
        ).T
        half, rise = height / 2 + margin * size, slope * (right - left) / 2
        left, right = left - 0.25 * size, right + 0.25 * size
        xs, ys = [left, right, right, left], [-rise - half, rise - half, rise + half, half - rise]
        quads = (np.stack([xs, y + np.array(ys)]).T - self.origin) * self.scale
        for quad in quads.astype(np.int32, order="C"):
            cv2.fillConvexPoly(mask, quad, 255)
        return mask
