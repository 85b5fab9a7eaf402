"""The thin-plate spline (TPS) that straightens a word before it is read."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkread.frames import WORD_INPUT, WORD_OUTPUT
from inkread.training.models.layers import conv, normalize

POINTS_PER_EDGE = 10
SHIFT_SCALE = 0.3  # keeps the control points calm early in training


class Rectifier(nn.Module):
    """Words (B, 3, 64, 128) to lines (B, 3, 32, 128), through 20 predicted control points."""

    controls: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        edges, along = torch.tensor([-1.0, 1.0]), torch.linspace(-1, 1, POINTS_PER_EDGE)
        controls = torch.cartesian_prod(edges, along).flip(1)
        self.register_buffer("controls", controls, persistent=False)
        self.register_buffer("spread", _spread(controls.double()).float(), persistent=False)
        self.locate = nn.Sequential(
            nn.AvgPool2d(2),
            conv(3, 16, 2),
            conv(16, 32, 2),
            conv(32, 64, 2),
            conv(64, 64, 2),
            nn.Flatten(),
            nn.Linear(64 * (WORD_INPUT[0] // 32) * (WORD_INPUT[1] // 32), 128),
            nn.ReLU(),
        )
        self.shift = nn.Linear(128, controls.numel())
        nn.init.zeros_(self.shift.weight)
        nn.init.zeros_(self.shift.bias)

    def forward(self, words: Tensor) -> Tensor:
        shift = self.shift(self.locate(normalize(words))).float().view(-1, *self.controls.shape)
        with torch.autocast(words.device.type, enabled=False):  # positions need float32
            grid = (self.spread @ (self.controls + SHIFT_SCALE * shift)).view(-1, *WORD_OUTPUT, 2)
            return functional.grid_sample(words, grid, padding_mode="border", align_corners=False)


def _basis(points: Tensor, controls: Tensor) -> Tensor:
    squared = (points[:, None] - controls[None]).square().sum(-1)
    return torch.cat([squared * (squared + 1e-9).log(), torch.ones(len(points), 1), points], 1)


def _spread(controls: Tensor) -> Tensor:
    """The matrix (pixels, controls) that takes moved control points to where each pixel samples."""
    system = controls.new_zeros(len(controls) + 3, len(controls) + 3)
    system[:-3] = _basis(controls, controls)
    system[-3:, :-3] = system[:-3, -3:].T
    centres = [(torch.arange(side) + 0.5) * 2 / side - 1 for side in WORD_OUTPUT]
    pixels = torch.cartesian_prod(*centres).flip(1).double()
    return _basis(pixels, controls) @ system.inverse()[:, :-3]
