"""Changes the size, place or direction of one glyph."""

from random import uniform

import cv2
import numpy as np
from PIL import Image

from inkread.core.arrays import Array
from inkread.synthesis.fonts import GlyphBitmap

MIDDLE = 0.36  # of a hanzi, in ems above the baseline


def jittered(glyph: GlyphBitmap, em: int, turn: bool) -> GlyphBitmap:
    """Tilts and resizes a glyph as in a logo or, without `turn`, enlarges it as an initial."""
    scale, angle = (uniform(0.82, 1.18), uniform(-14, 14)) if turn else (uniform(1.15, 1.4), 0)
    larger = scaled(glyph, scale, scale)
    moved = Image.fromarray(larger.bitmap).rotate(angle, Image.Resampling.BILINEAR, expand=True)
    return glyph if max(moved.size) > 2 * em else larger._replace(bitmap=np.array(moved))


def scaled(glyph: GlyphBitmap, across: float, down: float, lift: float = 0) -> GlyphBitmap:
    """Scales about the pen's position, and then raises the glyph by `lift` px."""
    height, width = glyph.bitmap.shape
    size = max(round(width * across), 1), max(round(height * down), 1)
    method = cv2.INTER_AREA if across < 1 else cv2.INTER_LINEAR
    bitmap = cv2.resize(glyph.bitmap, size, interpolation=method)
    left, top = round(glyph.left * across), round(glyph.top * down - lift)
    return GlyphBitmap(bitmap, left, top, glyph.advance * across)


def half_width(glyph: GlyphBitmap, em: int, flush_left: bool) -> GlyphBitmap:
    """In a cell of half an em, as in SimSun. A stop at the cell's left seems to have a space."""
    room = max(round(0.45 * em), 1)
    if glyph.bitmap.shape[1] > room:
        glyph = scaled(glyph, room / glyph.bitmap.shape[1], 1)
    left = em // 16 if flush_left else (em // 2 - glyph.bitmap.shape[1]) // 2
    return glyph._replace(left=left, advance=em / 2)


def centred(glyph: GlyphBitmap, em: int) -> GlyphBitmap:
    height, width = glyph.bitmap.shape
    return GlyphBitmap(glyph.bitmap, (em - width) // 2, -int(MIDDLE * em) - height // 2, em)


def on_its_side(glyph: GlyphBitmap, em: int, cornered: bool) -> GlyphBitmap:
    """As it stands in a column that is then turned counter-clockwise."""
    turned = glyph._replace(bitmap=glyph.bitmap.T[::-1])
    if cornered:
        return GlyphBitmap(turned.bitmap, em // 10, -int(0.78 * em), em)
    return centred(turned, em)


def trimmed(canvas: Array, x: int, baseline: int, advance: float) -> GlyphBitmap | None:
    """The ink on a canvas, for a pen that stands at `x` on the row `baseline`."""
    left, top, width, height = cv2.boundingRect(canvas)
    if not width:
        return None
    bitmap = canvas[top : top + height, left : left + width]
    return GlyphBitmap(bitmap, left - x, top - baseline, advance)
