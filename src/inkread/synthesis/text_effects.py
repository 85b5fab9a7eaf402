"""Effects on text and its background. Each returns a changed version of its first argument."""

import math
import random

import torch
from torch import Tensor
from torch.nn import functional

from inkread.synthesis.random_tensors import bernoulli, colour, luminance, noise_map, uniform

DIRECTIONS = [(1, 1), (1, -1), (-1, 1), (0, 1), (0, -1), (1, 0)]


def _dilate(masks: Tensor) -> Tensor:
    """Dilates by one pixel. On a CPU this is many times faster than max pooling."""
    padded = functional.pad(masks, (1, 1, 1, 1))
    rows = padded[:, :, :-2].maximum(padded[:, :, 1:-1]).maximum(padded[:, :, 2:])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])


def two_tone(ink: Tensor, second: Tensor) -> Tensor:
    """Blends a second colour into the ink, as a gradient or in patches."""
    ramp = torch.linspace(0, 1, ink.shape[2], device=ink.device)[:, None]
    patches = ((noise_map(ink, 24) - 0.5) * 12 + 0.5).clamp(0, 1)
    return torch.lerp(
        ink, second, torch.lerp(ramp.expand_as(patches), patches, bernoulli(ink, 0.5))
    )


def panels(image: Tensor, paper: Tensor, gap: Tensor) -> Tensor:
    panel = colour(luminance(paper) + gap * uniform(gap, -0.5, 0.5), uniform(gap, 0, 1.2))
    return image + (panel - paper) * ((noise_map(image, 40) - 0.55) * 40).clamp(0, 1)


def glow(image: Tensor, masks: Tensor, light: Tensor) -> Tensor:
    haze = functional.avg_pool2d(functional.pad(masks, (3, 3, 3, 3)), 7, 1)
    return torch.lerp(image, light, (haze * uniform(image, 0.5, 1.3)).clamp(max=0.65))


def show_through(image: Tensor, other_masks: Tensor, ink: Tensor) -> Tensor:
    back = other_masks.flip(3).roll(random.randint(-12, 12), 2)
    return torch.lerp(image, ink, back * uniform(image, 0, 0.3))


def watermark(image: Tensor, other_masks: Tensor, ink: Tensor) -> Tensor:
    slope = uniform(image, 0.3, 0.9) * (2 * bernoulli(image, 0.8) - 1)
    marks = _turned(other_masks, slope, uniform(image, 0.45, 1.3))
    return torch.lerp(image, ink, marks * uniform(image, 0.12, 0.42))


def shadow(image: Tensor, masks: Tensor) -> Tensor:
    cast = masks.roll((random.randint(1, 2), random.randint(-2, 2)), (2, 3))
    return image * (1 - 0.8 * cast * uniform(image, 0.3, 1))


def raised(image: Tensor, masks: Tensor, edge: Tensor) -> Tensor:
    down, across = random.choice(DIRECTIONS)
    steps = range(1, masks.shape[2] // 16 + 2)
    depth = torch.stack([masks.roll((n * down, n * across), (2, 3)) for n in steps]).amax(0)
    return torch.lerp(image, edge, depth)


def rim(image: Tensor, masks: Tensor, ink: Tensor) -> Tensor:
    return torch.lerp(image, 1 - ink.clamp(0, 1), _dilate(_dilate(masks)))


def outline(image: Tensor, masks: Tensor, edge: Tensor) -> Tensor:
    return torch.lerp(image, edge, _dilate(masks))


def hollow(masks: Tensor) -> Tensor:
    return _dilate(masks) - masks


def worn(masks: Tensor) -> Tensor:
    wear = (noise_map(masks, 2) * 0.6 + noise_map(masks, 12) * 0.4 - 0.4).clamp(0, 0.3) / 0.3
    return masks * (1 - wear * uniform(masks, 0.3, 1.0))


def dot_matrix(masks: Tensor) -> Tensor:
    rows = torch.arange(masks.shape[2], device=masks.device)[:, None] * uniform(masks, 1.6, 2.8)
    return masks * (1 - (rows.sin() * 0.5 + 0.5) * uniform(masks, 0.3, 0.8))


def bevel(image: Tensor, masks: Tensor) -> Tensor:
    facet = masks - masks.roll(random.choice(DIRECTIONS), (2, 3))
    return image + facet * uniform(image, -0.4, 0.4)


def stamped(image: Tensor, other_masks: Tensor) -> Tensor:
    """Part of a round seal, mostly red: its rim, the text along it, and the star in its middle."""
    height, width = image.shape[2:]
    radius = height * uniform(image, 1.2, 3)
    x = torch.arange(width, device=image.device) - uniform(image, 0, min(width, 10 * height))
    y = torch.arange(height, device=image.device)[:, None] - height / 2
    y = y - radius * uniform(image, -0.9, 0.9)
    out, angle = torch.hypot(x, y) / radius, torch.atan2(y, x)
    rim = ((uniform(image, 0.015, 0.035) - (out - 0.97).abs()) * radius + 0.5).clamp(0, 1)
    point = (((angle * 5 / math.tau + uniform(image)) % 1) - 0.5).abs() * 2
    star = ((0.3 / (1 + 1.6 * point) - out) * radius + 0.5).clamp(0, 1)
    along = (angle * uniform(image, 2, 3.5) * height / width * 2 + 1) % 2 - 1
    grid = torch.stack([along, (0.74 - out) * 5.5], -1)[:, 0]
    text = functional.grid_sample(other_masks, grid, align_corners=False)
    stamp = (rim + star + 1.3 * text).clamp(max=1) * (1.3 - 0.7 * noise_map(image, 6)).clamp(max=1)
    red = colour(uniform(image, 0.12, 0.4), uniform(image, 0, 0.25))
    red[:, 0].copy_(uniform(image, 0.8, 1)[:, 0])
    ink = torch.lerp(red, red.flip(1) * 0.8 + 0.2, bernoulli(image, 0.15))
    return image * (1 - (1 - ink) * stamp * uniform(image, 0.5, 1))


def _turned(masks: Tensor, angle: Tensor, scale: Tensor) -> Tensor:
    """Rows of the masks' text that rise at `angle`, repeated with gaps."""
    height, width = masks.shape[2:]
    x = torch.arange(width, device=masks.device) - uniform(masks, 0, width)
    y = torch.arange(height, device=masks.device)[:, None]
    along = (x * angle.cos() - y * angle.sin()) * scale % min(width, 4 * height)
    across = (x * angle.sin() + y * angle.cos()) * scale % (height * uniform(masks, 1.3, 4))
    grid = torch.stack([2 * along / width - 1, 2 * across / height - 1], -1)[:, 0]
    return functional.grid_sample(masks, grid, align_corners=False)
