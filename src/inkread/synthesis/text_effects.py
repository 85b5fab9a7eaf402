"""Effects on text and its background. Each returns a changed version of its first argument."""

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
    return torch.lerp(image, ink, other_masks.flip(3) * uniform(image, 0, 0.22))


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
    stamp = other_masks.flip(2).roll(random.randint(4, 20), 2) * (noise_map(image, 64) > 0.55)
    red = colour(uniform(image, 0.3, 0.5), uniform(image, 0, 0.3))
    red[:, 0].fill_(1)
    return image * (1 - (1 - red) * stamp * uniform(image, 0.3, 0.9))
