"""Test-time augmentations of a crop. The network makes different mistakes on each."""

from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.imaging import paper_colour, resize
from inkread.models.frames import HEIGHT

CONTRAST = 55  # the standard deviation of the grey levels after `high_contrast`


def high_contrast(crop: Rgb) -> Rgb:
    """Converts to grey along the first principal component of the crop's colours."""
    pixels = crop.reshape(-1, 3).astype(np.float32)
    pixels -= pixels.mean(0)
    mix = np.linalg.eigh(pixels.T @ pixels)[1][:, -1]
    grey = pixels @ (mix if mix.sum() > 0 else -mix)
    levels = (128 + grey * CONTRAST / (grey.std() + 1)).clip(0, 255).astype(np.uint8)
    return levels.reshape(*crop.shape[:2], 1).repeat(3, 2)


def with_margin(crop: Rgb) -> Rgb:
    """Adds a margin, which a tight crop lacks."""
    height = 3 * HEIGHT // 2
    even = resize(crop, max(round(crop.shape[1] * height / len(crop)), 1), height)
    above, beside = round(0.1 * height), round(0.15 * height)
    return cast(Rgb, cv2.copyMakeBorder(even, above, above, beside, beside, cv2.BORDER_REPLICATE))


def on_paper(crop: Rgb) -> Rgb:
    """Adds a margin in the colour of most of the border, which the strokes end at."""
    paper = paper_colour(crop)
    above, beside = round(0.08 * len(crop)), round(0.15 * len(crop))
    return cast(Rgb, cv2.copyMakeBorder(crop, above, above, beside, beside, 0, value=paper))


def widened(crop: Rgb, factor: float) -> Rgb:
    """Stretches the crop, so that narrow letters and spaces get more frames."""
    return resize(crop, max(round(crop.shape[1] * factor), 1), len(crop))
