"""CRNN as published (Shi et al., arXiv 1507.05717): seven convolutions, two BiLSTMs and CTC."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from inkread.models.frames import HEIGHT, PAPER_WIDTH
from inkread.recognition import crnn
from inkread.synthesis.lines import Shape
from inkread.training.designs import TrainingDesign
from inkread.training.graphs import LINES, Graph, Graphs, Outputs, channels_first
from inkread.training.models import TorchModel
from inkread.training.models.layers import conv, grey, he_initialize
from inkread.training.tasks.line_batches import Bucket, word_bucket
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.task import Tensors

WIDTHS = PAPER_WIDTH, 200, 280, 400, 560, 800, 1120, 1600


@dataclass(frozen=True)
class CrnnConfig:
    """The defaults are the paper's. `alphabet` holds classes 1 and up; class 0 is the blank."""

    alphabet: str
    channels: Annotated[int, Field(ge=8)] = 512
    state: PositiveInt = 256


class Crnn(TorchModel):
    """Lines (B, 3, 32, W) to the logits of each frame, (B, W/4, classes)."""

    design = "crnn"

    def __init__(self, config: CrnnConfig) -> None:
        super().__init__(config)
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


class CrnnTask(RecognizerTask):
    def buckets(self) -> tuple[Bucket, ...]:
        if self.settings.data.alphabet == "alphanumeric":
            return (word_bucket(PAPER_WIDTH),)
        # CRNN keeps a line's aspect ratio when it reads, so training must nearly keep it too.
        limits = [math.sqrt(low * high) / HEIGHT for low, high in pairwise(WIDTHS)]
        lines = (
            Bucket(
                Shape(HEIGHT, width, int(low * HEIGHT), width // 4, 0.3),
                min(200 / width, 1),
                0.5 if width in (200, 400) else 0,
                (low, high),
            )
            for width, (low, high) in zip(WIDTHS[1:], pairwise([*limits, math.inf]), strict=True)
        )
        return word_bucket(PAPER_WIDTH, (0, limits[0])), *lines

    def forward(self, batch: Tensors) -> Tensors:
        return {"ctc": label_scores(log_probabilities(self.network(batch["images"])), batch)}


def _graphs(model: Crnn) -> Graphs:
    def read(lines: Tensor) -> Outputs:
        return (model(channels_first(lines)).softmax(-1),)

    return {"crnn": Graph(model, read, LINES, ["probabilities"], lambda crop: crnn.fit(crop)[None])}


DESIGN = TrainingDesign(Crnn, CrnnConfig, CrnnTask, _graphs)
