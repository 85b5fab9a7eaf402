"""CRNN as published (Shi et al., arXiv 1507.05717): seven convolutions, two BiLSTMs and CTC."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from inkread.training.models import TorchModel
from inkread.training.models.layers import conv, grey, he_initialize


@dataclass(frozen=True)
class CrnnConfig:
    """The defaults are the paper's. `alphabet` holds classes 1 and up; class 0 is the blank."""

    alphabet: str
    channels: Annotated[int, Field(ge=8)] = 512
    state: PositiveInt = 256


class Crnn(TorchModel):
    """Lines (B, 3, 32, W) to the logits of each frame, (B, W/4, classes)."""

    design = "crnn"
    config: CrnnConfig

    def __init__(self, config: CrnnConfig) -> None:
        super().__init__()
        self.config = config
        full, state = config.channels, config.state
        self.convolutions = nn.Sequential(
            *(_plain(1, full // 8), nn.MaxPool2d(2)),
            *(_plain(full // 8, full // 4), nn.MaxPool2d(2)),
            *(_plain(full // 4, full // 2), _plain(full // 2, full // 2), nn.MaxPool2d((2, 1))),
            *(conv(full // 2, full), conv(full, full), nn.MaxPool2d((2, 1))),
            nn.ZeroPad2d((0, 1, 0, 0)),  # for the paper's 25 frames from 100 px
            _plain(full, full, kernel=2),
        )
        self.first = nn.LSTM(full, state, batch_first=True, bidirectional=True)
        self.between = nn.Linear(2 * state, state)
        self.second = nn.LSTM(state, state, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * state, len(config.alphabet) + 1)
        he_initialize(self)

    def forward(self, lines: Tensor) -> Tensor:
        columns = self.convolutions(grey(lines)).squeeze(2).transpose(1, 2)
        context = self.between(self.first(columns.float())[0])
        logits: Tensor = self.classifier(self.second(context.float())[0])
        return logits


def _plain(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=(kernel - 1) // 2)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))
