"""Flattens a transparent image onto a shade of grey that keeps its text visible."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb

BLACK, WHITE = 0, 255
AT_ONCE = 1 << 20  # pixels
OPACITIES = 32, 160  # alpha thresholds: for faint text, and for text on a translucent panel
FEWEST_STROKES = 20  # crossings of a stroke by a row; about one character
FAINT, CLEAR = 64, 112  # differences in grey between ink and ground


def flatten(colour: Rgb, alpha: Array) -> Rgb:
    """Uses white, or black if that shows more. Uses grey if either would hide some strokes."""
    if alpha.min() == 255:
        return colour
    on_black, on_white, strokes = 0.0, 0.0, np.zeros(256)
    widest = max(min(alpha.shape) // 6, 32)
    for rows in _strips(alpha):
        grey = cv2.cvtColor(colour[rows], cv2.COLOR_RGB2GRAY)
        on_black += _detail(_laid_on(BLACK, grey, alpha[rows]))
        on_white += _detail(_laid_on(WHITE, grey, alpha[rows]))
        for opacity in OPACITIES:
            strokes += _stroke_tones(grey, alpha[rows] >= opacity, widest) / len(OPACITIES)
    ground = BLACK if on_black > 1.2 * on_white else WHITE
    contrast = np.abs(np.arange(256)[:, None] - np.arange(256))  # (ground, ink)
    if strokes[contrast[ground] < FAINT].sum() >= FEWEST_STROKES:
        # The square root lets a short caption count beside a page of text.
        loss = np.maximum(1 - contrast / CLEAR, 0) ** 3 @ np.sqrt(strokes)
        ground = int(np.median(np.flatnonzero(loss == loss.min())))
    flat = np.empty_like(colour)
    for rows in _strips(alpha):
        flat[rows] = _laid_on(ground, colour[rows], cv2.cvtColor(alpha[rows], cv2.COLOR_GRAY2RGB))
    return flat


def _strips(image: Array) -> Iterator[slice]:
    step = max(AT_ONCE // image.shape[1], 1)
    return (slice(top, top + step) for top in range(0, len(image), step))


def _laid_on(ground: int, image: Array, alpha: Array) -> Array:
    """`alpha` has the shape of `image`."""
    showing = cv2.convertScaleAbs(cv2.bitwise_not(alpha), alpha=ground / 255)
    return cv2.add(cv2.multiply(image, alpha, scale=1 / 255), showing)


def _detail(grey: Array) -> float:
    return cv2.norm(grey[:, 1:], grey[:, :-1], cv2.NORM_L1) if grey.shape[1] > 1 else 0


def _stroke_tones(grey: Array, opaque: Array, widest: int) -> Array:
    """A histogram (256,) of the grey in the middle of each short run of opaque pixels.

    A row of text has several such runs. The corner of a cut-out page or photo has one.
    """
    row, column = np.nonzero(np.diff(opaque, axis=1, prepend=False, append=False))
    row, start, stop = row[::2], column[::2], column[1::2]
    short = stop - start <= widest
    short &= np.bincount(row[short], minlength=len(grey))[row] > 1
    return np.bincount(grey[row[short], (start + stop)[short] // 2], minlength=256)
