"""Random values for a batch of images, drawn on its device."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def luminance(colour: Tensor) -> Tensor:
    return (0.3 * colour[:, :1]).add_(colour[:, 1:2], alpha=0.59).add_(colour[:, 2:], alpha=0.11)


def uniform(like: Tensor, low: float = 0.0, high: float = 1.0, channels: int = 1) -> Tensor:
    """A value (batch, channels, 1, 1) for each image of `like`."""
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def bernoulli(like: Tensor, probability: float | Tensor) -> Tensor:
    """1 with this probability, else 0, for each image."""
    return uniform(like).lt_(probability)


def noise_map(like: Tensor, cell: int) -> Tensor:
    """Smooth noise in 0..1 that varies over about `cell` pixels."""
    count, _, height, width = like.shape
    coarse = like.new_empty(count, 1, height // cell + 2, width // cell + 2).uniform_()
    smooth: Tensor = functional.interpolate(coarse, (height, width), mode="bilinear")
    return smooth


def colour(brightness: Tensor, saturation: Tensor) -> Tensor:
    hue = uniform(brightness, channels=3)
    return (brightness + (hue - luminance(hue)) * saturation).clamp(0, 1)


def sometimes(
    probability: float | Tensor, effect: Callable[..., Tensor], images: Tensor, *others: Tensor
) -> Tensor:
    """`effect(images, *others)` for each image with this probability. May overwrite `images`.

    On a CPU only the chosen images are processed. On other devices, selecting them would force a
    synchronization, so all are processed and the other results are discarded.
    """
    chosen = uniform(images) < probability
    if images.device.type != "cpu":
        return torch.where(chosen, effect(images, *others), images)
    rows = chosen.flatten().nonzero().flatten()
    if len(rows):
        parts = [each.index_select(0, rows) for each in (images, *others)]
        images.index_copy_(0, rows, effect(*parts).expand_as(parts[0]))
    return images
