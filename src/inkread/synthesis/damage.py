"""Image degradations (light, blur, noise, JPEG) for batches (n, 3, height, width) in 0..1."""

import math
import random

import torch
from torch import Tensor
from torch.nn import functional

from inkread.synthesis.random_tensors import bernoulli, luminance, noise_map, uniform


def shade(images: Tensor, cell: int, steepest: float = 1.0) -> Tensor:
    """Uneven lighting. `steepest` is the largest gain on its gradient, which makes shadows."""
    steepness = uniform(images, 0, math.log(steepest)).exp()
    darkness = ((noise_map(images, cell) - 0.5) * steepness + 0.5).clamp(0, 1)
    return images * (1 - darkness * uniform(images, 0, 0.55))


def glare(images: Tensor) -> Tensor:
    patches = ((noise_map(images, 20) - 0.6) * 4).clamp(0, 1) * uniform(images, 0.3, 0.85)
    return torch.lerp(images, bernoulli(images, 0.7), patches)


def invert(images: Tensor) -> Tensor:
    return 1 - images


def saturate(images: Tensor) -> Tensor:
    """Scales the saturation, and sometimes inverts the hue."""
    chroma = uniform(images, 0.4, 1.4) * (1 - 2 * bernoulli(images, 0.25))
    return torch.lerp(luminance(images), images, chroma)


def fade(images: Tensor, contrast: Tensor) -> Tensor:
    gain = contrast * uniform(images, 0.92, 1.08, channels=3)
    return torch.addcmul((1 - contrast) * uniform(images), images, gain)


def shake(images: Tensor) -> Tensor:
    ghost = images.roll((random.randint(-1, 1), random.randint(1, 2)), (2, 3))
    return torch.lerp(images, ghost, uniform(images, 0.2, 0.5))


def ripple(images: Tensor) -> Tensor:
    """Elastic distortion, so that training never sees the same glyph or real crop twice."""
    height, width = images.shape[2:]
    reach = uniform(images, 0.7, 1.4) * height / 12
    cell = max(random.choice([10, 14, 20]) * height // 32, 1)
    x = torch.arange(width, device=images.device) + (noise_map(images, cell) - 0.5) * reach
    y = (
        torch.arange(height, device=images.device)[:, None]
        + (noise_map(images, cell) - 0.5) * reach
    )
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)[:, 0]
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def blur(images: Tensor, sigma: Tensor) -> Tensor:
    """An oriented Gaussian: defocus when round, motion when long."""
    steps = torch.arange(-3.0, 4.0, device=images.device)
    angle = uniform(images, 0, math.pi)
    cos, sin = angle.cos(), angle.sin()
    along = (steps * cos + steps[:, None] * sin) / (sigma * uniform(images, 1, 1.7))
    across = (steps * sin - steps[:, None] * cos) / (sigma * uniform(images, 0.5, 1))
    # The clamp avoids denormal numbers, on which a CPU is many times slower.
    kernels = (-0.5 * (along**2 + across**2)).clamp(min=-20).exp()
    kernels = (
        (kernels / kernels.sum((2, 3), keepdim=True)).expand(-1, 3, -1, -1).reshape(-1, 1, 7, 7)
    )
    planes = functional.pad(images, (3, 3, 3, 3), mode="replicate").flatten(0, 1)[None]
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN would autotune for each batch size
        return functional.conv2d(planes, kernels, groups=len(kernels)).reshape(images.shape)


def shrink(images: Tensor, scale: float, antialias: bool) -> Tensor:
    if scale == 1:
        return images.clone()
    size = [max(round(side * scale), 1) for side in images.shape[2:]]
    small: Tensor = functional.interpolate(images, size, mode="bilinear", antialias=antialias)
    return small


def enlarge(images: Tensor, like: Tensor, mode: str) -> Tensor:
    if images.shape == like.shape:
        return images
    large: Tensor = functional.interpolate(images, like.shape[2:], mode=mode)
    return large


def grain(images: Tensor, deviation: Tensor) -> Tensor:
    """Gaussian noise with one pattern for all channels; `deviation` may differ by channel."""
    return torch.addcmul(images, torch.randn_like(images[:, :1]), deviation)


def speckle(images: Tensor, deviation: Tensor) -> Tensor:
    return torch.addcmul(images, torch.randn_like(images), deviation)


def photocopy(images: Tensor) -> Tensor:
    grey = luminance(images)
    darkest, lightest = grey.amin((2, 3), keepdim=True), grey.amax((2, 3), keepdim=True)
    return (grey > torch.lerp(darkest, lightest, uniform(images, 0.42, 0.62))).to(images.dtype)


def compress(images: Tensor, coarseness: Tensor) -> Tensor:
    """JPEG's block quantization of brightness; a `coarseness` of 1 is about quality 50."""
    height, width = images.shape[2:]
    steps = torch.arange(8.0, device=images.device)
    norms = (8 - 4 * steps[:, None].sign()).sqrt()
    cosines = torch.cos(math.pi * steps[:, None] * (steps + 0.5) / 8) / norms
    transform = torch.kron(cosines, cosines)  # of a flattened block
    quantum = ((12 + 7 * (steps[:, None] + steps)) / 255).flatten() * coarseness
    grey = functional.pad(luminance(images), (0, -width % 8, 0, -height % 8), mode="replicate")
    blocks = grey[:, 0].unfold(1, 8, 8).unfold(2, 8, 8)
    spectrum = blocks.flatten(3) @ transform.T
    error = (((spectrum / quantum).round() * quantum - spectrum) @ transform).view(blocks.shape)
    return images + error.transpose(2, 3).reshape(grey.shape)[..., :height, :width]
