"""Image resampling, and the rounding of input sizes for networks."""

import math
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb

Colour = tuple[float, float, float]


class Pyramid:
    """A page and its copies at 1/2, 1/4... of the size. Each copy is made once, on first use.

    Halving a large page takes as long as detection, and detection, cropping and layout all need it.
    """

    def __init__(self, pixels: Rgb) -> None:
        self.pixels, self._copies = pixels, {1: pixels}
        self.height, self.width = pixels.shape[:2]

    @cached_property
    def paper(self) -> Colour:
        return paper_colour(self.pixels)

    def reduced(self, max_factor: float) -> tuple[Rgb, int]:
        """The smallest copy that is reduced by at most `max_factor`, and its factor."""
        image, factor = self.pixels, 1
        while 2 * factor <= max_factor and min(image.shape[:2]) > 1:
            factor *= 2
            if factor not in self._copies:
                rows, columns = (side // 2 for side in image.shape[:2])
                self._copies[factor] = resize(image[: 2 * rows, : 2 * columns], columns, rows)
            image = self._copies[factor]
        return image, factor


def resize(image: Rgb, width: int, height: int) -> Rgb:
    """Resample without aliasing. Halving, then interpolating, is quicker than an area filter."""
    while True:
        rows, columns = image.shape[:2]
        size = (
            (columns + 1) // 2 if columns >= 2 * width + 1 else width,
            (rows + 1) // 2 if rows >= 2 * height + 1 else height,
        )
        if size == (columns, rows):
            return image
        image = cast(Rgb, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def border(image: Rgb) -> Array:
    """A sample (n, 3) of the pixels along the four sides."""
    step = max(max(image.shape) // 128, 1)
    sides = image[0, ::step], image[-1, ::step], image[::step, 0], image[::step, -1]
    return np.concatenate(sides)


def paper_colour(image: Rgb) -> Colour:
    """The background colour: the median along the border. Used to pad the image."""
    red, green, blue = np.median(border(image), axis=0).tolist()
    return red, green, blue


def is_blank(image: Rgb) -> bool:
    """Whether it is all one colour. A sample of rows is tested first, and rules out most pages."""
    parts = image[:: len(image) // 16 + 1], image
    return all(np.array_equal(part.min(0).min(0), part.max(0).max(0)) for part in parts)


def marked_rows(image: Rgb) -> Array:
    """Whether each row has anything but pure white."""
    marked: Array = image.reshape(len(image), -1).min(1) < 255
    return marked


def nearest_size(size: float, step: int) -> int:
    """The multiple of `step` nearest to `size` among 1 to 8, 10, 12, 14, 16, 20, 24... steps.

    The runtime compiles and keeps kernels for each input shape that it sees, so lines are
    stretched a little to one of a few shapes.
    """
    step <<= max(int(math.log2(max(size / step, 1))) - 2, 0)
    return max(round(size / step), 1) * step
