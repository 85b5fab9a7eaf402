"""Turns batches of ink masks into photographs and scans, on the training device."""

import math
import random
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

TILE = 256


def luminance(colour: Tensor) -> Tensor:
    return 0.3 * colour[:, :1] + 0.59 * colour[:, 1:2] + 0.11 * colour[:, 2:]


class Painter:
    """Images are (batch, channel, height, width) in 0..1; a value each is (batch, 1, 1, 1)."""

    def __init__(self, backgrounds: Path, device: torch.device) -> None:
        self.device = device
        files = sorted(backgrounds.iterdir())
        side = math.isqrt(len(files))
        tiles = np.stack(
            [
                cv2.resize(cv2.imread(str(f)), (TILE, TILE), interpolation=cv2.INTER_AREA)
                for f in files
            ]
        )
        atlas = (
            torch.from_numpy(tiles[: side * side])
            .to(device)
            .view(side, side, TILE, TILE, 3)
            .flip(-1)
        )
        self.atlas = atlas.permute(4, 0, 2, 1, 3).reshape(1, 3, side * TILE, side * TILE) / 255
        steps = torch.arange(8.0, device=device)
        self.dct = torch.cos(math.pi * steps[:, None] * (steps + 0.5) / 8) / 2
        self.dct[0] /= math.sqrt(2)
        self.quantum = (12 + 7 * (steps[:, None] + steps)) / 255
        self.count = 0

    def uniform(self, low: float = 0.0, high: float = 1.0, channels: int = 1) -> Tensor:
        return torch.empty(self.count, channels, 1, 1, device=self.device).uniform_(low, high)

    def chance(self, probability: float | Tensor) -> Tensor:
        return (self.uniform() < probability).float()

    def field(self, like: Tensor, cell: int) -> Tensor:
        """Smooth noise in 0..1 that varies over about `cell` pixels."""
        height, width = like.shape[2:]
        coarse = torch.rand(
            self.count, 1, height // cell + 2, width // cell + 2, device=self.device
        )
        return functional.interpolate(coarse, (height, width), mode="bilinear")

    def texture(self, like: Tensor) -> Tensor:
        height, width = like.shape[2:]
        zoom = self.uniform(0.1, 1.0) * 2 / self.atlas.shape[-1]
        x = self.uniform(-1, 1) + zoom * torch.arange(width, device=self.device) * max(
            height / 32, 1
        )
        y = self.uniform(-1, 1) + zoom * torch.arange(height, device=self.device)[:, None]
        grid = torch.stack(torch.broadcast_tensors(x, y), -1).view(1, -1, width, 2)
        sampled = functional.grid_sample(
            self.atlas, grid, padding_mode="reflection", align_corners=False
        )
        return sampled.view(3, self.count, height, width).transpose(0, 1)

    def colour(self, brightness: Tensor, saturation: Tensor) -> Tensor:
        hue = self.uniform(channels=3)
        return (brightness + (hue - luminance(hue)) * saturation).clamp(0, 1)

    def paint(self, masks: Tensor, scene: Tensor) -> Tensor:
        """Ink on paper where `scene` is 0; signs, posters and packaging where it is 1."""
        self.count = len(masks)
        page = 1 - scene
        gap = torch.lerp(1 - 0.75 * self.uniform() ** 2, self.uniform(0.2, 0.9), scene)
        light = 1 - (1 - gap) * self.uniform() ** (1 + 2 * page)
        inverse = self.chance(0.1 + 0.4 * scene)
        paper = self.colour(
            light - gap * inverse, self.uniform() ** (1 + 5 * page) * (0.4 + 0.8 * scene)
        )
        ink = self.colour(
            light - gap * (1 - inverse), self.uniform(0, 1.3) * self.chance(0.25 + 0.5 * scene)
        )

        texture = self.texture(masks)
        texture = texture - texture.mean((2, 3), keepdim=True)
        image = paper + texture * gap * self.uniform() ** 2 * (0.25 + 1.3 * scene)
        wordless = (masks.amax((2, 3), keepdim=True) == 0).float()
        image = torch.lerp(image, 0.5 + texture, wordless * self.chance(0.85))
        ink = ink + texture.roll(1, 0) * gap * self.uniform(0, 0.7) * self.chance(0.25 * scene)
        second = self.colour(luminance(ink).mean((2, 3), keepdim=True), self.uniform(0.3, 1.5))
        second = second + gap * self.uniform(-0.4, 0.4)
        ramp = torch.linspace(0, 1, masks.shape[2], device=self.device)[:, None]
        patches = ((self.field(masks, 24) - 0.5) * 12 + 0.5).clamp(0, 1)
        blend = torch.lerp(ramp.expand_as(patches), patches, self.chance(0.5))
        ink = torch.lerp(ink, second, blend * self.chance(0.2 * scene))  # gradients, gaudy letters
        panel = self.colour(luminance(paper) + gap * self.uniform(-0.5, 0.5), self.uniform(0, 1.2))
        shapes = ((self.field(masks, 40) - 0.55) * 40).clamp(0, 1)
        image = image + (panel - paper) * shapes * self.chance(0.15 * scene)
        glow = functional.avg_pool2d(masks, 7, 1, 3) * self.uniform(0.5, 1.3)
        image = torch.lerp(image, second, glow.clamp(max=0.65) * self.chance(0.06 * scene))
        image = torch.lerp(
            image, ink, masks.roll(1, 0).flip(3) * self.uniform(0, 0.22) * self.chance(0.08)
        )

        edge = self.colour(self.uniform(), self.uniform()) * 0.5 + 0.5 * (1 - inverse)
        shadow = masks.roll((random.randint(1, 2), random.randint(-2, 2)), (2, 3))
        image = torch.lerp(
            image, image * 0.2, shadow * self.uniform(0.3, 1) * self.chance(0.15 * scene)
        )
        down, across = random.choice([(1, 1), (1, -1), (-1, 1), (0, 1), (0, -1), (1, 0)])
        steps = range(1, masks.shape[2] // 16 + 2)
        depth = torch.stack([masks.roll((n * down, n * across), (2, 3)) for n in steps]).amax(0)
        image = torch.lerp(image, edge, depth * self.chance(0.08 * scene))  # raised letters
        halo = functional.max_pool2d(masks, 3, 1, 1)
        rim = functional.max_pool2d(halo, 3, 1, 1)
        image = torch.lerp(image, 1 - ink.clamp(0, 1), rim * self.chance(0.07 * scene))
        image = torch.lerp(image, edge, halo * self.chance(0.16 * scene))
        hollow = self.chance(0.035 * scene)
        masks = torch.lerp(masks, halo - masks, hollow) ** self.uniform(-0.6, 0.6).exp()

        worn = (self.field(masks, 2) * 0.6 + self.field(masks, 12) * 0.4 - 0.4).clamp(0, 0.3) / 0.3
        masks = masks * (1 - worn * self.uniform(0.3, 1.0) * self.chance(0.16))
        rows = torch.arange(masks.shape[2], device=self.device)[:, None] * self.uniform(1.6, 2.8)
        masks = masks * (1 - (rows.sin() * 0.5 + 0.5) * self.uniform(0.3, 0.8) * self.chance(0.03))
        image = torch.lerp(image, ink, masks)
        bevel = masks - masks.roll((down, across), (2, 3))
        image = image + bevel * self.uniform(-0.4, 0.4) * self.chance(0.1 * scene)

        stamp = masks.roll(2, 0).flip(2).roll(random.randint(4, 20), 2) * (
            self.field(masks, 64) > 0.55
        )
        red = self.colour(self.uniform(0.3, 0.5), self.uniform(0, 0.3))
        red[:, 0] = 1
        return image * torch.lerp(
            torch.ones_like(red), red, stamp * self.uniform(0.3, 0.9) * self.chance(0.03)
        )

    def recolour(self, images: Tensor) -> Tensor:
        """Colour changes for real crops."""
        self.count = len(images)
        images = torch.lerp(images, images[:, random.sample(range(3), 3)], self.chance(0.35))
        images = torch.lerp(images, 1 - images, self.chance(0.12))
        images = images.clamp(0, 1) ** self.uniform(-0.4, 0.4).exp()
        mean = images.mean((1, 2, 3), keepdim=True)
        return (
            (images - mean) * self.uniform(0.6, 1.3) + mean + self.uniform(-0.08, 0.08, channels=3)
        )

    def ripple(self, images: Tensor, severity: Tensor) -> Tensor:
        """Moves pixels a little, so that no outline or real crop is seen twice."""
        height, width = images.shape[2:]
        reach = self.uniform(0.5, 1) * height / 12 * self.chance(0.1 + 0.25 * severity)
        cell = random.choice([10, 14, 20]) * height // 32
        x = torch.arange(width, device=self.device) + (self.field(images, cell) - 0.5) * reach * 1.4
        y = torch.arange(height, device=self.device)[:, None]
        y = y + (self.field(images, cell) - 0.5) * reach * 1.4
        grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)[:, 0]
        return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)

    def blur(self, images: Tensor, sigma: Tensor) -> Tensor:
        """An oriented Gaussian: defocus when round, motion when long."""
        steps = torch.arange(-3.0, 4.0, device=self.device)
        angle = self.uniform(0, math.pi)
        along = (steps * angle.cos() + steps[:, None] * angle.sin()) / (
            sigma * self.uniform(1, 1.7)
        )
        across = (steps * angle.sin() - steps[:, None] * angle.cos()) / (
            sigma * self.uniform(0.5, 1)
        )
        kernels = (-0.5 * (along**2 + across**2)).exp()
        kernels = kernels / kernels.sum((2, 3), keepdim=True)
        padded = functional.pad(images, (3, 3, 3, 3), mode="replicate").transpose(0, 1).contiguous()
        with torch.backends.cudnn.flags(enabled=False):
            return functional.conv2d(padded, kernels, groups=self.count).transpose(0, 1)

    def compress(self, images: Tensor) -> Tensor:
        """JPEG's block quantization of brightness."""
        height, width = images.shape[2:]
        grey = functional.pad(luminance(images), (0, -width % 8, 0, -height % 8), mode="replicate")
        blocks = grey.unfold(2, 8, 8).unfold(3, 8, 8)
        quantum = self.quantum * (0.02 + 1.3 * self.uniform() ** 3)[..., None, None]
        spectrum = self.dct @ blocks @ self.dct.T
        error = self.dct.T @ ((spectrum / quantum).round() * quantum - spectrum) @ self.dct
        return images + error.permute(0, 1, 2, 4, 3, 5).reshape(grey.shape)[..., :height, :width]

    def capture(self, images: Tensor, severity: Tensor) -> Tensor:
        """Light, lens and sensor. `severity` is 0..1; dense scripts and real crops take less."""
        self.count = len(images)
        images = images * (1 - self.field(images, 48) * self.uniform(0, 0.55) * self.chance(0.35))
        images = self.ripple(images, severity)
        glare = ((self.field(images, 20) - 0.6) * 4).clamp(0, 1) * self.uniform(0.3, 0.85)
        images = torch.lerp(images, self.chance(0.7), glare * self.chance(0.1 * severity))
        shaken = images.roll((random.randint(-1, 1), random.randint(1, 2)), (2, 3))
        images = torch.lerp(images, shaken, self.uniform(0.2, 0.5) * self.chance(0.07 * severity))
        images = self.blur(images, 0.2 + 1.7 * severity * self.uniform() ** 1.5 * self.chance(0.55))
        images = torch.lerp(images, luminance(images), self.chance(0.2))
        size = images.shape[2:]
        order = (severity.flatten() * torch.rand(self.count, device=self.device)).argsort()
        parts = []
        for part, (low, high) in zip(
            images[order].chunk(5), ((32, 32), (26, 32), (19, 26), (14, 20), (10, 15)), strict=False
        ):
            self.count = len(part)
            rows = random.uniform(low, high)
            small = (round(rows * size[0] / 32), round(size[1] * rows / 32))
            part = functional.interpolate(
                part, small, mode="bilinear", antialias=random.random() < 0.7 or rows < 19
            )
            spread = part.std((1, 2, 3), keepdim=True)
            part = part + torch.randn_like(part[:, :1]) * spread * 0.35 * self.uniform() ** 3
            part = part + torch.randn_like(part) * spread * 0.2 * self.uniform() ** 4
            if rows >= 19:  # fax and photocopy
                grey = luminance(part)
                darkest, lightest = grey.amin((2, 3), keepdim=True), grey.amax((2, 3), keepdim=True)
                black_and_white = (
                    grey > torch.lerp(darkest, lightest, self.uniform(0.42, 0.62))
                ).float()
                part = torch.lerp(part, black_and_white, self.chance(0.16) * (spread > 0.2))
            part = self.compress(part.clamp(0, 1))
            parts.append(
                functional.interpolate(
                    part, size, mode=random.choice(["bilinear", "bilinear", "bicubic"])
                )
            )
        return torch.cat(parts)[order.argsort()].clamp(0, 1)
