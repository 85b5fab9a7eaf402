"""Random colours for backgrounds, and for ink that is legible on them."""

from random import randint, uniform

import numpy as np

from inkread.core.arrays import Array
from inkread.synthesis.random_values import chance

Channels = tuple[float, ...]  # red, green and blue in 0..255


def any_colour() -> Channels:
    return randint(0, 255), randint(0, 255), randint(0, 255)


def grey(level: float, tint: int = 0) -> Channels:
    return tuple(min(255, max(0, int(level) + randint(-tint, tint))) for _ in range(3))


def brightness(colour: Channels) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]


def ink_for(ground: Channels, colourful: float = 0.25, contrast: float = 70) -> Channels:
    level = brightness(ground)
    if chance(colourful):
        for _ in range(8):
            if abs(brightness(colour := any_colour()) - level) > contrast:
                return colour
    extreme = 0 if level > 128 else 255
    faintness = uniform(0.3, 0.65) if chance(0.15) else uniform(0, 0.25)
    return grey(extreme + (level - extreme) * faintness, 6)


def flat(width: int, height: int, colour: Channels) -> Array:
    return np.repeat(np.full((1, width, 3), colour, np.uint8), height, axis=0)
