"""The thin-plate spline (TPS) that straightens a word before it is read."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkread.models.frames import HEIGHT, WORD_INPUT, WORD_OUTPUT
from inkread.training.models.layers import conv, grey, no_autocast, normalize

POINTS_PER_EDGE = 10


class Rectifier(nn.Module):
    """Resamples words (B, 3, H, W) to `size`, through 20 control points that `locate` moves.

    The last layer starts at zero and its output is added to the points' fixed layout, which is
    the same as starting its bias at that layout.
    """

    controls: Tensor
    spread: Tensor

    def __init__(
        self,
        preprocess: Callable[[Tensor], Tensor],
        locate: nn.Sequential,
        features: int,
        size: tuple[int, int],
        gain: float = 1.0,
    ) -> None:
        super().__init__()
        edges, along = torch.tensor([-1.0, 1.0]), torch.linspace(-1, 1, POINTS_PER_EDGE)
        controls = torch.cartesian_prod(edges, along).flip(1)
        self.register_buffer("controls", controls, persistent=False)
        self.register_buffer("spread", _spread(controls.double(), size).float(), persistent=False)
        self.preprocess, self.locate, self.size, self.gain = (preprocess, locate, size, gain)
        self.shift = nn.Linear(features, controls.numel())
        nn.init.zeros_(self.shift.weight)
        nn.init.zeros_(self.shift.bias)

    def forward(self, words: Tensor) -> Tensor:
        features = self.locate(self.preprocess(words))
        shift = self.shift(features).float().view(-1, *self.controls.shape)
        with no_autocast(words):  # positions need float32
            grid = (self.spread @ (self.controls + self.gain * shift)).view(-1, *self.size, 2)
            return functional.grid_sample(words, grid, padding_mode="border", align_corners=False)


def fast_rectifier() -> Rectifier:
    """64x128 to 32x128. A low gain keeps the control points stable early in training."""
    locate = nn.Sequential(
        nn.AvgPool2d(2),
        conv(3, 16, 2),
        conv(16, 32, 2),
        conv(32, 64, 2),
        conv(64, 64, 2),
        nn.Flatten(),
        nn.Linear(64 * (WORD_INPUT[0] // 32) * (WORD_INPUT[1] // 32), 128),
        nn.ReLU(),
    )
    return Rectifier(normalize, locate, 128, WORD_OUTPUT, gain=0.3)


def paper_rectifier(channels: int, width: int) -> Rectifier:
    """As published if `channels` is 512."""
    sizes = [1, channels // 8, channels // 4, channels // 2, channels]
    layers = [layer for a, b in pairwise(sizes) for layer in (conv(a, b), nn.MaxPool2d(2))]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, channels // 2), nn.ReLU()
    return Rectifier(grey, nn.Sequential(*layers[:-1], *head), channels // 2, (HEIGHT, width))


def _basis(points: Tensor, controls: Tensor) -> Tensor:
    squared = (points[:, None] - controls[None]).square().sum(-1)
    return torch.cat([squared * (squared + 1e-9).log(), torch.ones(len(points), 1), points], 1)


def _spread(controls: Tensor, size: tuple[int, int]) -> Tensor:
    """The matrix (pixels, controls) that maps moved control points to the sampling grid."""
    system = controls.new_zeros(len(controls) + 3, len(controls) + 3)
    system[:-3] = _basis(controls, controls)
    system[-3:, :-3] = system[:-3, -3:].T
    centres = [(torch.arange(side) + 0.5) * 2 / side - 1 for side in size]
    pixels = torch.cartesian_prod(*centres).flip(1).double()
    return _basis(pixels, controls) @ system.inverse()[:, :-3]
