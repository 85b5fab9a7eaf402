"""Measures how each piece of text looks: weight, slant, and the colours of its ink and ground.

Every piece is sampled on the same number of short scan lines, spread over its length, so that one
set of array operations measures many pieces.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from inkread.core.arrays import Array
from inkread.core.characters import is_wide
from inkread.core.imaging import Pyramid
from inkread.layout.boxes import Frame, Piece

FEATURES = 8
STEPS = 24  # samples per text size
SAMPLES = 112  # of a scan line
# Each scan line's distance below the piece's middle, in text sizes, and its place along the piece.
# Three groups of three cross the small letters. An italic stem moves by one sample between the
# lines of a group. The last two lines run just outside the text.
LEVELS = np.array([-0.24, -0.04, 0.16, -0.2, 0, 0.2, -0.16, 0.04, 0.24, -0.58, 0.58])
PLACES = np.array([0, 0, 0, 0.5, 0.5, 0.5, 1, 1, 1, 0.3, 0.7])
INNER = 9
INK_SHARE, GROUND_SHARE = 0.05, 0.3  # of the samples, at the two extremes
STROKE_LEVEL = 0.55  # of the contrast
USUAL_WIDTH, WIDEST_STROKE = 0.09, 0.3  # in text sizes
STROKE_SPREAD = 0.35  # of the log of a font's stroke widths
FADED_WIDTH, SHARP_WIDTH = 1.0, 4.5  # pixels; thin strokes do not reach the ink's full colour
PALEST = 0.3
HANZI_THINNER = 0.14  # in weight, than Latin letters of the same style
UPRIGHT_SHARE, ITALIC_SHARE = 0.3, 0.62  # of the edges that are slanted
SHORTEST_COLUMN = 1.6  # text sizes; a higher piece runs down the page
LONGEST_SIDE = 32_000  # of an image that OpenCV can sample
PIECES_AT_ONCE = 64  # so that the arrays stay in the processor's cache


def measure(page: Pyramid, frame: Frame, pieces: Sequence[Piece]) -> Array:
    """A row for each piece: weight, slant, the ink's RGB and the ground's RGB (0 to 1).

    Weight is log(stroke width / text size). Slant is from 0 for upright text to 1 for italics.
    """
    boxes = np.array([(p.left, p.right, p.y, p.height, p.size, p.slope) for p in pieces])
    looks = np.empty((len(pieces), FEATURES), np.float32)
    for start in range(0, len(pieces), PIECES_AT_ONCE):
        part = slice(start, start + PIECES_AT_ONCE)
        looks[part] = _measured(_sampled(page, frame, boxes[part]), boxes[part, 4])
    wide = np.array([sum(map(is_wide, piece.text)) / len(piece.text) for piece in pieces])
    looks[:, 0] += HANZI_THINNER * wide
    looks[:, 1] *= 1 - wide  # the sweeping strokes of upright hanzi look like italics
    return looks


def _sampled(page: Pyramid, frame: Frame, boxes: Array) -> Array:
    """RGB as (pieces, lines * SAMPLES, 3). A scan line wraps around a shorter piece."""
    left, right, y, height, size, slope = boxes.T[..., None]
    down = height > SHORTEST_COLUMN * size
    along = np.where(down, 1j, 1 + 1j * slope)
    length = np.maximum(np.where(down, height, right - left), 1)
    window = np.minimum(length, size * SAMPLES / STEPS)
    offsets = PLACES * (length - window) - length / 2 + 1j * LEVELS * size
    starts = (left + right) / 2 + 1j * y + along * offsets
    ends = np.stack([starts, starts + along * window], -1)
    image, factor = page.reduced(2 * max(page.width, page.height) / LONGEST_SIDE)
    on_page = frame.to_page(np.stack([ends.real, ends.imag], -1)).astype(np.float32) / factor - 0.5
    shares = np.modf(np.arange(SAMPLES) * size / STEPS / window)[0].astype(np.float32)
    blend = np.stack([1 - shares, shares], 1)
    xs, ys = np.ascontiguousarray(np.moveaxis(on_page, -1, 0)) @ blend
    maps = xs.reshape(len(boxes), -1), ys.reshape(len(boxes), -1)
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _measured(samples: Array, sizes: Array) -> Array:
    grey = cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY)
    ink, ground = _colours(samples, grey)
    ink_grey, ground_grey = cv2.cvtColor(np.stack([ink, ground]), cv2.COLOR_RGB2GRAY)[..., None]
    contrast = np.copysign(np.maximum(abs(ink_grey - ground_grey), 1), ink_grey - ground_grey)
    cover = ((grey[:, : INNER * SAMPLES] - ground_grey) / contrast).clip(0, 1.2)
    widths = _stroke_widths(cover)
    # A thin stroke is spread over paler pixels. Its true ink is taken to be full in some channel.
    room = np.where(contrast < 0, ground, 255 - ground)
    strength = (abs(ink - ground).max(1) / np.maximum(room.max(1), 1)).clip(PALEST, 1)
    faded = np.interp(widths * sizes, (FADED_WIDTH, SHARP_WIDTH), (1, 0))
    weights = np.log(widths) + faded * np.log(strength)
    return np.column_stack([weights, _slants(cover), ink / 255, ground / 255])


def _colours(samples: Array, grey: Array) -> tuple[Array, Array]:
    """The ink and the ground. The ground is the extreme that most samples are nearer to."""
    inner, outer = np.split(grey, [INNER * SAMPLES], 1)
    count, length = inner.shape
    # Sorting values that carry their index is several times faster than argsort.
    ranked = np.sort(inner.astype(np.int32) << 16 | np.arange(length, dtype=np.int32))
    inks, grounds = int(INK_SHARE * length), int(GROUND_SHARE * length)
    halfway = (ranked[:, [inks // 2, -inks // 2]] >> 16).mean(1, keepdims=True).astype(np.uint8)
    is_light = (outer < halfway).mean(1) + (inner < halfway).mean(1) > 1
    ranked[is_light] = ranked[is_light, ::-1]
    rows, flat = np.arange(count) * grey.shape[1], samples.reshape(-1, 3)
    ink, ground = (
        flat.take(rows + (part.T & 0xFFFF), 0).mean(0, dtype=np.float32)
        for part in (ranked[:, :inks:4], ranked[:, -grounds::16])
    )
    return ink, ground


def _stroke_widths(cover: Array) -> Array:
    """The usual width, in text sizes, of the strokes that the scan lines cross.

    A stroke's width is the sum of its ink, which blur does not change.
    """
    count, length = cover.shape
    inked = cover.reshape(-1, SAMPLES) > STROKE_LEVEL
    inked[:, [0, -1]] = False
    starts, stops = (np.flatnonzero(np.diff(inked.ravel())) + 1).reshape(-1, 2).T
    sums = cv2.integral(cover.reshape(1, -1), sdepth=cv2.CV_32F)[1]
    widths = (sums[stops + 1] - sums[starts - 1]) / STEPS
    owners, logs = starts // length, np.log(widths)
    # Strokes along the scan line and junctions give long runs, which are weighted down.
    trust = np.where(widths < WIDEST_STROKE, 1, 0.05)
    usual = np.full(count, np.log(USUAL_WIDTH))
    for _ in range(3):
        total = np.bincount(owners, trust, count) + 0.1
        usual = (np.bincount(owners, trust * logs, count) + 0.1 * usual) / total
        trust = 1 / (1 + np.square(np.square((logs - usual[owners]) / STROKE_SPREAD)))
    return np.exp(usual)


def _slants(cover: Array) -> Array:
    """Compares the edges that cross a group of scan lines slanted with those that are upright."""
    lines = cover.reshape(len(cover), 3, 3, SAMPLES)
    upper, middle, lower = np.moveaxis(np.maximum(np.diff(lines), 0), 2, 0)
    slanted, upright = (
        np.einsum("ngx,ngx,ngx->n", above, middle[..., 1:-1], below)
        for above, below in (
            (upper[..., 2:], lower[..., :-2]),
            (upper[..., 1:-1], lower[..., 1:-1]),
        )
    )
    share = slanted / (slanted + upright + 0.1)
    slants: Array = np.interp(share, (UPRIGHT_SHARE, ITALIC_SHARE), (0, 1))
    return slants
