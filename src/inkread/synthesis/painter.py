"""Colours and degrades batches of masks and pages to resemble photos and scans, on any device."""

import math
import random
from functools import cached_property, partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkread.models.frames import HEIGHT
from inkread.synthesis import damage, text_effects
from inkread.synthesis.backgrounds import Backgrounds
from inkread.synthesis.random_tensors import bernoulli, colour, luminance, sometimes, uniform
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources

TILE = 256  # px of each background in the atlas
ATLAS_SIDE, ATLAS_SIDE_ON_CPU = 32, 6  # tiles, at most
# Ranges of rows to which a line of HEIGHT is downsampled, and the least severity for each.
RESOLUTIONS = ((32, 32, 0.01), (26, 32, 0.05), (19, 26, 0.12), (14, 20, 0.2), (10, 15, 0.28))


class Painter:
    """Images are (batch, channel, height, width) in 0..1; per-image values are (batch, 1, 1, 1).

    No method changes its arguments or synchronizes with the device.
    """

    def __init__(self, resources: Resources | None, device: torch.device | str) -> None:
        self.device = torch.device(device)
        self._backgrounds = resources.backgrounds if resources else Backgrounds(())

    def paint(self, masks: Tensor, scene: Tensor) -> Tensor:
        """Ink on paper where `scene` is 0; signs, posters and packaging where it is 1."""
        scene = scene.to(masks.dtype)
        gap, inverse, paper, flat_ink = _palette(scene)
        second = colour(luminance(flat_ink), uniform(gap, 0.3, 1.5)) + gap * uniform(gap, -0.4, 0.4)
        edge = colour(uniform(gap), uniform(gap)) * 0.5 + 0.5 * (1 - inverse)
        others = masks.roll(1, 0)

        # An empty mask mostly shows the bare background, like a detector's false positive.
        pictured = bernoulli(gap, 0.85 * (masks.amax((2, 3), keepdim=True) == 0))
        strength = gap * uniform(gap) ** 2 * (0.25 + 1.3 * scene)
        ground = paper + (0.5 - paper) * pictured
        image = torch.addcmul(ground, self._texture(masks), strength + (1 - strength) * pictured)
        ink = flat_ink.expand_as(image).contiguous()
        ink = sometimes(0.25 * scene, self._mottle, ink, gap)
        ink = sometimes(0.2 * scene, text_effects.two_tone, ink, second)

        image = sometimes(0.15 * scene, text_effects.panels, image, paper, gap)
        image = sometimes(0.06 * scene, text_effects.glow, image, masks, second)
        image = sometimes(0.08, text_effects.show_through, image, others, ink)
        image = sometimes(0.05 - 0.03 * scene, text_effects.watermark, image, others, ink)
        image = sometimes(0.15 * scene, text_effects.shadow, image, masks)
        image = sometimes(0.08 * scene, text_effects.raised, image, masks, edge)
        image = sometimes(0.07 * scene, text_effects.rim, image, masks, ink)
        image = sometimes(0.16 * scene, text_effects.outline, image, masks, edge)

        masks = sometimes(0.035 * scene, text_effects.hollow, masks.clone())
        masks = _gamma(masks, 0.6)
        masks = sometimes(0.16, text_effects.worn, masks)
        masks = sometimes(0.03, text_effects.dot_matrix, masks)
        image = sometimes(0.1 * scene, text_effects.bevel, image.lerp_(ink, masks), masks)
        stamps = 0.09 * (1 - scene) * (1 - inverse) * (luminance(flat_ink) < 0.35)
        return sometimes(stamps, text_effects.stamped, image, others).clamp_(0, 1)

    def recolour(self, images: Tensor) -> Tensor:
        """Colour augmentation for real crops."""
        images = sometimes(0.35, _swap_channels, _copy(images))
        images = _gamma(sometimes(0.12, damage.invert, images).clamp_(0, 1), 0.4)
        mean = images.mean((1, 2, 3), keepdim=True)
        cast = uniform(images, -0.08, 0.08, channels=3)
        return ((images - mean) * uniform(images, 0.6, 1.3) + mean + cast).clamp_(0, 1)

    def capture(self, images: Tensor, severity: Tensor) -> Tensor:
        """Simulates photographing or scanning lines. A `severity` of 0 changes only the light."""
        damaged = severity > 0
        images = sometimes(0.35, partial(damage.shade, cell=48), _copy(images))
        images = sometimes((0.1 + 0.25 * severity) * damaged, damage.ripple, images)
        images = sometimes(0.1 * severity, damage.glare, images)
        images = sometimes(0.07 * severity, damage.shake, images)
        sigma = 0.2 + 1.7 * severity * uniform(images) ** 1.5
        images = sometimes(0.55 * damaged, damage.blur, images, sigma)
        images = sometimes(0.2, luminance, images)

        # Each resolution gets a fifth of the batch; the highest severities get the lowest. The
        # random offset spreads the remainder evenly.
        order = (severity * uniform(images)).flatten().argsort()
        offset, levels = random.random(), len(RESOLUTIONS)
        bounds = [int(len(images) * level / levels + offset) for level in range(1, levels)]
        for rows, (fewest, most, least) in zip(
            order.tensor_split(bounds), RESOLUTIONS, strict=True
        ):
            if len(rows):
                part = images.index_select(0, rows)
                recorded = _record(part, random.uniform(fewest, most))
                allowed = severity.index_select(0, rows) >= least
                images.index_copy_(0, rows, torch.lerp(part, recorded, allowed.to(part.dtype)))
        return images.clamp_(0, 1)

    def capture_pages(self, images: Tensor, text_height: Tensor) -> Tensor:
        """`capture` for pages, moving no pixels. Small `text_height` (px) gets less damage."""
        coarseness = uniform(images, 0.3, 2) * (text_height / 12).clamp(0.05, 1)
        images = sometimes(0.25, damage.compress, _copy(images), coarseness)
        sigma = (uniform(images, 0.017, 0.07) * text_height).clamp(0.1, 1.9)
        images = sometimes(1 / 3, damage.blur, images, sigma)
        images = sometimes((text_height > 15) / 8, _halve, images)
        images = sometimes(0.55, damage.saturate, images)
        images = sometimes(0.12, luminance, images)
        faded = bernoulli(images, 0.65)
        contrast = uniform(images, 0.4, 1.2) * (1 - 0.45 * bernoulli(images, 0.08))
        images = sometimes(faded, damage.fade, images, contrast)
        images = sometimes(0.1, damage.invert, images)
        shadows = partial(damage.shade, cell=max(images.shape[2:]) // 2 + 1, steepest=40)
        images = sometimes(0.35, shadows, images)
        noise = uniform(images) ** 2 * (text_height * 1.2).clamp(max=22) / 255
        noise = noise * (1 + (contrast - 1) * faded) * uniform(images, 0.5, 1.2, channels=3)
        return sometimes(0.45, damage.grain, images, noise).clamp_(0, 1)

    @cached_property
    def _atlas(self) -> Tensor:
        """Backgrounds side by side, (1, 3, n, n)."""
        count = len(self._backgrounds)
        most = ATLAS_SIDE_ON_CPU if self.device.type == "cpu" else ATLAS_SIDE
        side = min(math.isqrt(count - 1) + 1, most)
        pictures = (self._backgrounds.picture(k * count // side**2) for k in range(side**2))
        tiles = [cv2.resize(each, (TILE, TILE), interpolation=cv2.INTER_AREA) for each in pictures]
        grid = torch.from_numpy(np.stack(tiles)).to(self.device).view(side, side, TILE, TILE, 3)
        return grid.permute(4, 0, 2, 1, 3).reshape(1, 3, side * TILE, side * TILE) / 255

    def _texture(self, like: Tensor) -> Tensor:
        """A strip of background for each image, with its mean colour subtracted."""
        count, _, height, width = like.shape
        size = count, 1, height, width
        zoom = uniform(like, 0.1, 1.0) * 2 / self._atlas.shape[-1]
        across = torch.arange(width, device=self.device) * max(height / HEIGHT, 1)
        x = uniform(like, -1, 1) + zoom * across
        y = uniform(like, -1, 1) + zoom * torch.arange(height, device=self.device)[:, None]
        grid = torch.stack([x.expand(size), y.expand(size)], -1).view(1, -1, width, 2)
        tall = functional.grid_sample(self._atlas, grid, "bilinear", "reflection", False)
        strips = tall.view(3, count, height, width).transpose(0, 1).contiguous()
        return strips.sub_(strips.mean((2, 3), keepdim=True))

    def _mottle(self, ink: Tensor, gap: Tensor) -> Tensor:
        return torch.addcmul(ink, self._texture(ink), gap * uniform(ink, 0, 0.7))


def _palette(scene: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The contrast, whether the ink is lighter than the paper, and the colours of paper and ink."""
    page = 1 - scene
    gap = torch.lerp(1 - 0.75 * uniform(scene) ** 2, uniform(scene, 0.2, 0.9), scene)
    light = 1 - (1 - gap) * uniform(scene) ** (1 + 2 * page)
    inverse = bernoulli(scene, 0.1 + 0.4 * scene)
    paper = colour(light - gap * inverse, uniform(scene) ** (1 + 5 * page) * (0.4 + 0.8 * scene))
    vivid = uniform(scene, 0, 1.3) * bernoulli(scene, 0.25 + 0.5 * scene)
    return gap, inverse, paper, colour(light - gap * (1 - inverse), vivid)


def _copy(images: Tensor) -> Tensor:
    return images.clone(memory_format=torch.contiguous_format)


def _gamma(images: Tensor, reach: float) -> Tensor:
    # On a CPU, log and exp are several times quicker than a power.
    return images.clamp(min=1e-9).log_().mul_(uniform(images, -reach, reach).exp()).exp_()


def _swap_channels(images: Tensor) -> Tensor:
    return torch.stack([images[:, channel] for channel in random.sample(range(3), 3)], 1)


def _halve(images: Tensor) -> Tensor:
    small = damage.shrink(images, 0.5, antialias=False)
    return damage.enlarge(small, images, random.choice(["nearest-exact", "bilinear"]))


def _record(images: Tensor, rows: float) -> Tensor:
    """Simulates a sensor on which a line of HEIGHT px covers `rows` pixels."""
    small = damage.shrink(images, rows / HEIGHT, antialias=chance(0.7) or rows < 19)
    spread = (small - small.mean((1, 2, 3), keepdim=True)).square_().mean((1, 2, 3), True).sqrt()
    small = damage.grain(small, spread * 0.35 * uniform(small) ** 3)
    small = sometimes(0.5, damage.speckle, small, spread * 0.2 * uniform(small, 0.5, 1) ** 4)
    if rows >= 19:
        small = sometimes(0.16 * (spread > 0.2), damage.photocopy, small)
    small = damage.compress(small.clamp_(0, 1), 0.02 + 1.3 * uniform(small) ** 3)
    return damage.enlarge(small, images, random.choice(["bilinear", "bilinear", "bicubic"]))
