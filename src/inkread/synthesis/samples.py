"""Generates finished samples on the CPU, reseeding the global generators.

A sample depends only on the seed and its index, not on the count or the caller's random draws.
"""

from collections.abc import Iterator
from itertools import count as numbers
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from inkread.core import imaging
from inkread.core.arrays import Rgb
from inkread.models.frames import HEIGHT
from inkread.synthesis.lines import LINE_SHAPES, Shape, draw_lines
from inkread.synthesis.pages import Drawing, draw_page, small_print
from inkread.synthesis.painter import Painter
from inkread.synthesis.random_values import seed_all, weighted
from inkread.synthesis.resources import Resources

BATCH = 8
WORD_SHAPE = Shape(2 * HEIGHT, 256, 24, 18, 0.95, word=True)


def line_samples(
    resources: Resources,
    count: int,
    seed: int,
    *,
    words: bool = False,
    plain: bool = False,
    damage: float = 1.0,
) -> Iterator[tuple[Rgb, str]]:
    """Lines HEIGHT px high, or words twice that, each with a text that is not empty."""
    painter = Painter(resources, "cpu")

    def batch(number: int) -> list[tuple[Rgb, str]]:
        seed_all(seed, number)
        shape = WORD_SHAPE if words else weighted(LINE_SHAPES)
        lines = draw_lines(resources, shape, BATCH, plain=plain)
        masks = np.zeros((BATCH, 1, shape.height, shape.width), np.float32)
        for mask, line in zip(masks, lines, strict=True):
            mask[0, :, : line.mask.shape[1]] = line.mask / 255
        scene = _each([line.scene and not plain for line in lines])
        images = painter.paint(torch.from_numpy(masks), scene)
        if damage:
            images = painter.capture(images, _each([line.severity * damage for line in lines]))
        samples = []
        for image, line in zip(images, lines, strict=True):
            rgb = _as_bytes(image[..., : line.mask.shape[1]])
            if words:
                rgb = imaging.resize(rgb, max(round(line.aspect * shape.height), 8), shape.height)
            samples.append((rgb, line.text))
        return samples

    return islice((each for number in numbers() for each in batch(number) if each[1]), count)


def page_samples(
    resources: Resources,
    count: int,
    seed: int,
    size: tuple[int, int],
    *,
    plain: bool = False,
    damage: float = 1.0,
) -> Iterator[Drawing]:
    """Pages of `size` (width, height). Lines cut by an edge become ignored regions."""
    painter = Painter(resources, "cpu")
    for number in range(count):
        seed_all(seed, number)
        drawing = draw_page(resources, *size, plain=plain)
        rgb = drawing.rgb
        if damage:
            image = torch.from_numpy(rgb).permute(2, 0, 1)[None] / 255
            rgb = _as_bytes(painter.capture_pages(image, _each([small_print(drawing) * damage]))[0])
        lines, outlines = [], list(drawing.ignored)
        for band, text in drawing.lines:
            if ((band.edges >= 0) & (band.edges <= size)).all():
                lines.append((band, text))
            else:
                outlines.append(band.outline)
        seen = [each for each in outlines if ((each.max(0) > 0) & (each.min(0) < size)).all()]
        yield Drawing(rgb, lines, seen)


def _each(values: list[float]) -> Tensor:
    return torch.tensor(values, dtype=torch.float32).view(-1, 1, 1, 1)


def _as_bytes(image: Tensor) -> Rgb:
    return (image * 255).round().byte().permute(1, 2, 0).contiguous().numpy()
