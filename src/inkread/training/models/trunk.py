"""SCATTER's trunk: a ResNet, text attention and stacked BiLSTM blocks. With CTC, it is a CRNN."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from inkread.models import frames
from inkread.training.models.layers import normalize, stage


@dataclass(frozen=True)
class Stage:
    channels: PositiveInt
    stride: tuple[PositiveInt, PositiveInt]  # down, across
    residuals: NonNegativeInt


@dataclass(frozen=True)
class TrunkConfig:
    stages: tuple[Stage, ...]
    blocks: PositiveInt
    layers: PositiveInt  # of each block's BiLSTM

    def __post_init__(self) -> None:
        strides = [math.prod(each.stride[axis] for each in self.stages) for axis in (0, 1)]
        if strides != [16, frames.STRIDE] or self.features % 2:
            raise ValueError(f"stages must stride [16, {frames.STRIDE}] and end in even channels")

    @property
    def features(self) -> int:
        return self.stages[-1].channels


class Encoding(NamedTuple):
    """All are (batch, frames, channels)."""

    visual: Tensor  # V
    contexts: list[Tensor]  # H_j of each block
    embeddings: Tensor  # for the classifier, from V and the last H
    cues: Tensor  # see `inkread.models.frames`


class VisualEncoder(nn.Module):
    """Lines (B, 3, 32, W) to visual features V (B, W/4, features)."""

    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        inputs = [3, *(each.channels for each in config.stages)]
        self.resnet = nn.Sequential(
            *(
                stage(channels, each.channels, each.stride, each.residuals)
                for channels, each in zip(inputs, config.stages, strict=False)
            )
        )
        features = config.features
        self.text_attention = nn.Conv2d(features, 1, (3, 1), padding=(1, 0))
        self.collapse = nn.Sequential(
            nn.Conv2d(features, features, (2, 1), bias=False), nn.BatchNorm2d(features)
        )

    def forward(self, lines: Tensor) -> Tensor:
        maps = self.resnet(normalize(lines).contiguous(memory_format=torch.channels_last))
        columns: Tensor = self.collapse(maps * self.text_attention(maps).sigmoid())
        return columns.squeeze(2).transpose(1, 2)


class Trunk(nn.Module):
    def __init__(self, config: TrunkConfig, embedding: int) -> None:
        super().__init__()
        features = config.features
        self.visual = VisualEncoder(config)
        self.blocks = bilstm_blocks(features, features // 2, config.layers, config.blocks)
        self.embed = nn.Linear(2 * features, embedding)
        self.cues = nn.Linear(2 * features, frames.CUES)
        # A cue that gets no training signal from the data must stay negative.
        nn.init.zeros_(self.cues.weight)
        nn.init.constant_(self.cues.bias, -2)

    def forward(self, lines: Tensor) -> Encoding:
        visual = self.visual(lines)
        contexts = stacked(self.blocks, visual)
        both = join(visual, contexts[-1])
        return Encoding(visual, contexts, self.embed(both), self.cues(both))


def bilstm_blocks(features: int, state: int, layers: int, blocks: int) -> nn.ModuleList:
    inputs = [features] + [2 * state] * (blocks - 1)
    return nn.ModuleList(
        nn.LSTM(size, state, layers, batch_first=True, bidirectional=True) for size in inputs
    )


def stacked(blocks: Iterable[nn.Module], visual: Tensor) -> list[Tensor]:
    """The paper's H_1 = BiLSTM(V) and H_j = BiLSTM(H_j-1)."""
    contexts = [visual.float()]
    for block in blocks:
        contexts.append(block(contexts[-1])[0])
    return contexts[1:]


def join(visual: Tensor, context: Tensor) -> Tensor:
    """The paper's D = (V, H)."""
    return torch.cat([visual, context.to(visual.dtype)], -1)
