"""CTPN as published (Tian et al., arXiv 1609.03605): VGG16, a row BiLSTM and ten anchors."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from inkread.models import paper_anchors
from inkread.training.models import TorchModel
from inkread.training.models.ctpn import RowHead
from inkread.training.models.layers import he_initialize

CONVOLUTIONS = 2, 2, 3, 3, 3  # of VGG16's stages
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class PaperCtpnConfig:
    """The defaults are the paper's."""

    channels: Annotated[int, Field(ge=8)] = 512
    state: NonNegativeInt = 128  # each way; 0 leaves the BiLSTM out
    fc: PositiveInt = 512
    side_refinement: bool = True
    short_side: Annotated[int, Field(ge=32, le=4000)] = 600


class PaperCtpn(TorchModel):
    """(B, 3, H, W) to (B, H/16, W/16, anchors, values); see `inkread.models.paper_anchors`."""

    design = "ctpn-paper"
    config: PaperCtpnConfig
    mean: Tensor
    spread: Tensor

    def __init__(self, config: PaperCtpnConfig) -> None:
        super().__init__()
        self.config = config
        for name, values in ("mean", IMAGENET_MEAN), ("spread", IMAGENET_STD):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)
        self.features = _vgg16(config.channels)
        he_initialize(self.features)
        outputs = len(paper_anchors.HEIGHTS) * paper_anchors.VALUES
        self.head = RowHead(9 * config.channels, config.state, config.fc, outputs, direct=False)
        for weight in self.head.parameters():
            nn.init.normal_(weight, std=0.01 if weight.ndim > 1 else 0)

    def forward(self, images: Tensor) -> Tensor:
        cells: Tensor = self.head(windows(self.features((images - self.mean) / self.spread)))
        return cells.reshape(*cells.shape[:3], len(paper_anchors.HEIGHTS), paper_anchors.VALUES)


def windows(maps: Tensor) -> Tensor:
    """(B, C, H, W) to the 3x3 window around each place, (B, H, W, 9 C)."""
    padded = functional.pad(maps, (1, 1, 1, 1)).permute(0, 2, 3, 1)
    shifts = slice(None, -2), slice(1, -1), slice(2, None)
    return torch.cat([padded[:, down, across] for down in shifts for across in shifts], -1)


def _vgg16(channels: int) -> nn.Sequential:
    """Up to conv5_3, with its layers numbered as in the ImageNet weights."""
    layers: list[nn.Module] = []
    inputs = 3
    for count, divisor in zip(CONVOLUTIONS, (8, 4, 2, 1, 1), strict=True):
        for _ in range(count):
            layers += [nn.Conv2d(inputs, channels // divisor, 3, padding=1), nn.ReLU(inplace=True)]
            inputs = channels // divisor
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers[:-1])
