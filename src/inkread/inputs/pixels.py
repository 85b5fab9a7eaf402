"""Turns arrays of any common shape and type into RGB bytes."""

from typing import cast

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.inputs import limits, transparency


def from_array(array: Array) -> Rgb:
    """Grey, grey with alpha, RGB or RGBA; channels last or first; integers, floats or booleans."""
    array = _channels_last(array)
    limits.check_page(array.shape[1], array.shape[0])
    has_alpha = array.shape[2] in (2, 4)
    colour = _as_bytes(array[..., :-1] if has_alpha else array)
    if colour.shape[2] == 1:
        colour = cast(Rgb, cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB))
    return transparency.flatten(colour, _as_bytes(array[..., -1])) if has_alpha else colour


def _channels_last(array: Array) -> Array:
    shape = array.shape
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim == 2:
        return array[..., None]
    if array.ndim == 3 and 1 <= array.shape[2] <= 4:
        return array
    if array.ndim == 3 and 1 <= len(array) <= 4:
        return array.transpose(1, 2, 0)
    raise InputError(f"an array of shape {shape} is not one image of 1 to 4 channels")


def _as_bytes(array: Array) -> Rgb:
    """Scales to 0..255 by the values, since the type does not tell the range (12 bits in 16)."""
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    if array.dtype.kind not in "buif":
        raise InputError(f"an array of type {array.dtype} is not an image")
    values = array.astype(np.float32, order="C")
    low, high = min(float(values.min()), 0), float(values.max())
    if not np.isfinite(high - low):
        raise InputError("the image holds values that are not finite")
    # Resampling overshoots a little, so a range is still 0..1 or 0..255 just past its end.
    white = next((end for end in (1, 255) if high <= 1.25 * end), high)
    if low < -0.25 * white:
        values -= low
        white = max(high - low, 1e-6)
    values *= 255 / white
    return values.clip(0, 255, out=values).round(out=values).astype(np.uint8)
