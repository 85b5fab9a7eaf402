"""SCATTER as published (Litman et al., arXiv 2003.11288), for grey words of a fixed size."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from inkread.models.frames import PAPER_WIDTH
from inkread.training.models import TorchModel
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.layers import Residual, conv, grey, he_initialize
from inkread.training.models.tps import paper_rectifier
from inkread.training.models.trunk import bilstm_blocks, stacked


@dataclass(frozen=True)
class PaperScatterConfig:
    """The defaults are the paper's. `alphabet` holds classes 1 and up."""

    alphabet: str
    blocks: PositiveInt = 5
    channels: Annotated[int, Field(ge=16)] = 512
    state: PositiveInt = 512  # of each direction of a BiLSTM, and of a decoder
    width: Annotated[int, Field(ge=32, multiple_of=4)] = PAPER_WIDTH
    widest: float = 10.0  # in heights, of the crops that it was trained on


class PaperScatter(TorchModel):
    design = "scatter-paper"
    config: PaperScatterConfig

    def __init__(self, config: PaperScatterConfig) -> None:
        super().__init__()
        self.config = config
        channels, state, classes = config.channels, config.state, len(config.alphabet) + 1
        self.rectifier = paper_rectifier(channels, config.width)
        self.resnet = _resnet(channels)
        self.text_attention = nn.Conv2d(channels, 1, (1, 3), padding=(0, 1))  # F is one row high
        self.visual_ctc = nn.Linear(channels, classes)
        self.blocks = bilstm_blocks(channels, state, layers=2, blocks=config.blocks)
        sizes = channels + 2 * state, classes, classes
        self.decoders = nn.ModuleList(
            SelectiveDecoder(*sizes, state=state, keys=state, published=True)
            for _ in range(config.blocks)
        )
        he_initialize(self.blocks)

    @property
    def decoder(self) -> SelectiveDecoder:
        """The last block's decoder, which is the one that reads."""
        return cast(SelectiveDecoder, self.decoders[-1])

    def forward(self, lines: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Rectified words (B, 3, 32, W) to V and each block's H, all (B, W/4 + 1, channels)."""
        maps = self.resnet(grey(lines))
        visual = (maps * self.text_attention(maps).sigmoid()).squeeze(2).transpose(1, 2)
        return visual, stacked(self.blocks, visual)

    def embed(self, classes: Tensor) -> Tensor:
        """Characters as the decoders take them: one-hot."""
        every = torch.arange(self.visual_ctc.out_features, device=classes.device)
        return (classes[..., None] == every).float()

    def pruned(self, blocks: int) -> "PaperScatter":
        """The first `blocks` blocks, read by the decoder of the last of them."""
        short = PaperScatter(replace(self.config, blocks=blocks)).train(self.training)
        short.load_state_dict(self.state_dict(), strict=False)
        return short


def _resnet(channels: int) -> nn.Sequential:
    """29 convolutions, from 32x100 to one row of 26 columns."""
    eighth, quarter, half = channels // 8, channels // 4, channels // 2

    def residuals(inputs: int, outputs: int, count: int) -> nn.Sequential:
        return nn.Sequential(*map(Residual, [inputs] + [outputs] * (count - 1), [outputs] * count))

    def narrowing(stride: int, padding: int) -> nn.Sequential:
        convolution = nn.Conv2d(channels, channels, 2, (stride, 1), (0, padding), bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True))

    return nn.Sequential(
        *(conv(1, channels // 16), conv(channels // 16, eighth), nn.MaxPool2d(2)),
        *(residuals(eighth, quarter, 1), conv(quarter, quarter), nn.MaxPool2d(2)),
        *(residuals(quarter, half, 2), conv(half, half), nn.MaxPool2d(2, (2, 1), (0, 1))),
        *(residuals(half, channels, 5), conv(channels, channels)),
        *(residuals(channels, channels, 3), narrowing(2, 1), narrowing(1, 0)),
    )
