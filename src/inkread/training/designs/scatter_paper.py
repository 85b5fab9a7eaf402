"""SCATTER as published (Litman et al., arXiv 2003.11288), for grey words of a fixed size."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from inkread.datasets import spread
from inkread.models.frames import HEIGHT, PAPER_WIDTH
from inkread.training import graphs
from inkread.training.designs import TrainingDesign
from inkread.training.export import CALIBRATION_LINES
from inkread.training.graphs import BATCH, Graph, Graphs, Outputs, channels_first, resized
from inkread.training.models import TorchModel
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.layers import Residual, conv, grey, he_initialize
from inkread.training.models.tps import paper_rectifier
from inkread.training.models.trunk import bilstm_blocks, join, stacked
from inkread.training.settings import TomlTable
from inkread.training.tasks import line_losses
from inkread.training.tasks.line_batches import Bucket, word_bucket
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.line_rows import loaded
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.task import Tensors


@dataclass(frozen=True)
class PaperScatterConfig:
    """The defaults are the paper's. `alphabet` holds classes 1 and up."""

    alphabet: str
    blocks: PositiveInt = 5
    channels: Annotated[int, Field(ge=16)] = 512
    state: PositiveInt = 512  # of each direction of a BiLSTM, and of a decoder
    width: Annotated[int, Field(ge=32, multiple_of=4)] = PAPER_WIDTH
    widest: float = 10.0  # the largest aspect ratio that it was trained for


class PaperScatter(TorchModel):
    design = "scatter-paper"
    config: PaperScatterConfig

    def __init__(self, config: PaperScatterConfig) -> None:
        super().__init__(config)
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
        """The last block's decoder, which is the one used for reading."""
        return cast(SelectiveDecoder, self.decoders[-1])

    def forward(self, lines: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Rectified words (B, 3, 32, W) to V and each block's H, all (B, W/4 + 1, channels)."""
        maps = self.resnet(grey(lines))
        visual = (maps * self.text_attention(maps).sigmoid()).squeeze(2).transpose(1, 2)
        return visual, stacked(self.blocks, visual)

    def embed(self, classes: Tensor) -> Tensor:
        """The decoders' input for these classes: one-hot vectors."""
        every = torch.arange(self.visual_ctc.out_features, device=classes.device)
        return (classes[..., None] == every).float()

    def pruned(self, blocks: int) -> "PaperScatter":
        """A copy with only the first `blocks` blocks, and their decoders."""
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


class PaperScatterTask(RecognizerTask):
    network: PaperScatter
    reads_lines = False

    def buckets(self) -> list[Bucket]:
        return [word_bucket(self.network.config.width)]

    def config_from_data(self) -> TomlTable:
        if not self.rows or self.inputs.old:
            return {}
        lines = loaded(spread(self.rows, CALIBRATION_LINES), self.inputs.warn)
        aspects = [line.image.shape[1] / line.image.shape[0] for _, line in lines]
        return {"widest": round(1.25 * max(aspects, default=1), 1)}

    def forward(self, batch: Tensors) -> Tensors:
        return loss_terms(self.network, self.settings.loss, batch)


def loss_terms(network: PaperScatter, weights: dict[str, float], batch: Tensors) -> Tensors:
    visual, contexts = network(network.rectifier(batch["images"]))
    previous, wanted, counted = line_losses.teacher_forcing(batch)
    embedded = network.embed(previous)
    blocks = list(zip(network.decoders, contexts, strict=True))
    used = blocks if weights["intermediate"] else blocks[-1:]
    logits = (decoder(join(visual, context), embedded)[0] for decoder, context in used)
    *earlier, last = (line_losses.negative_log_likelihood(each, wanted, counted) for each in logits)
    scores = label_scores(log_probabilities(network.visual_ctc(visual)), batch)
    intermediate = {"intermediate": torch.stack(earlier).sum()} if earlier else {}
    return {"visual": scores, "decoder": last} | intermediate


def _graphs(model: PaperScatter) -> Graphs:
    def encode(lines: Tensor) -> Outputs:
        visual, contexts = model(channels_first(lines))
        return (join(visual, contexts[-1]),)

    size = HEIGHT, model.config.width
    inputs = {"lines": (graphs.example_image(*size), BATCH)}
    return {
        "rectifier": graphs.rectifier_graph(model.rectifier, size),
        "encoder": Graph(model, encode, inputs, ["features"], resized(model.config.width, HEIGHT)),
        **graphs.decoder_graphs(model.decoder, model.embed, lambda logits: logits.softmax(-1)),
    }


DESIGN = TrainingDesign(PaperScatter, PaperScatterConfig, PaperScatterTask, _graphs)
