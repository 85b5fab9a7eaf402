"""Single hanzi from fonts that students traced from their own handwriting, one scan to a glyph."""

import io
import random
from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np
from clones import Clone
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont
from storing import Crop

from inkread.core.arrays import Array

SIZE, STORED_HEIGHT, GRID = 72, 36, 32
DIRECTIONS = 8
WORST_RANK = 5  # of a glyph's own character, among all by likeness
LEAST_SOUND = 0.85  # share of a writer's glyphs; below it, whole sheets are shifted by a cell
PER_CHARACTER = 24


def ntut_chars(clone: Clone) -> Iterator[Crop]:
    """Some sheets were cut wrongly, so a glyph must resemble other writers' of its character."""
    dice = random.Random(0)
    writers = [_glyphs(clone.read(path), dice) for path in clone.files("display/ttf", ".ttf")]
    shapes = [np.stack([_shape(ink) for ink in glyphs.values()]) for glyphs in writers]
    numbers = {text: number for number, text in enumerate(sorted(set().union(*writers)))}
    rows = [np.array([numbers[text] for text in glyphs]) for glyphs in writers]
    total = np.zeros((len(numbers), shapes[0].shape[1]), np.float32)
    for row, shape in zip(rows, shapes, strict=True):
        total[row] += shape
    by_character = defaultdict(list)
    for glyphs, row, shape in zip(writers, rows, shapes, strict=True):
        others = total.copy()
        others[row] -= shape
        likeness = shape @ (others / (np.linalg.norm(others, axis=1, keepdims=True) + 1e-6)).T
        own = likeness[np.arange(len(row)), row]
        sound = (likeness > own[:, None]).sum(axis=1) < WORST_RANK
        if sound.mean() >= LEAST_SOUND:
            for (text, ink), is_sound in zip(glyphs.items(), sound, strict=True):
                if is_sound:
                    by_character[text].append(ink)
    for text, inks in by_character.items():
        for ink in dice.sample(inks, min(len(inks), PER_CHARACTER)):
            yield Image.fromarray(255 - ink), text


def _glyphs(file: bytes, dice: random.Random) -> dict[str, Array]:
    """White on black, cut tight, with pens of several widths."""
    font = ImageFont.truetype(io.BytesIO(file), SIZE, layout_engine=ImageFont.Layout.BASIC)
    glyphs = {}
    for code in TTFont(io.BytesIO(file), lazy=True).getBestCmap():
        if not "一" <= chr(code) <= "鿿":
            continue
        sheet = Image.new("L", (2 * SIZE, 2 * SIZE))
        ImageDraw.Draw(sheet).text((SIZE // 2, SIZE // 2), chr(code), 255, font)
        if box := sheet.getbbox():
            ink = np.asarray(sheet.crop(box))
            above = 3 + max(ink.shape[1] * 3 // 4 - len(ink), 0) // 2  # 一 must not fill the height
            ink = np.pad(ink, ((above, above), (3, 3)))
            ink = cv2.dilate(ink, np.ones((dice.choice((1, 2, 2, 3)),) * 2, np.uint8))
            scale = min(STORED_HEIGHT / len(ink), 1)
            glyphs[chr(code)] = cv2.resize(ink, None, None, scale, scale, cv2.INTER_AREA)
    return glyphs


def _shape(ink: Array) -> Array:
    """A unit vector: how much edge runs in each direction, in each of 8 x 8 cells."""
    square = cv2.resize(ink.astype(np.float32), (GRID, GRID))
    strength, angle = cv2.cartToPolar(cv2.Sobel(square, -1, 1, 0), cv2.Sobel(square, -1, 0, 1))
    direction = np.rint(angle * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
    planes = np.eye(DIRECTIONS, dtype=np.float32)[direction] * strength[..., None]
    shape = np.sqrt(cv2.GaussianBlur(planes, (0, 0), 2.2)[2::4, 2::4].ravel())
    shape -= shape.mean()
    unit: Array = shape / (np.linalg.norm(shape) + 1e-6)
    return unit
