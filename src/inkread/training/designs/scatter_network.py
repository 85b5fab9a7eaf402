"""SCATTER (Litman et al., arXiv 2003.11288), sized for CPUs and for Chinese lines.

Departures from the paper: lines have any width; every head ends in one shared classifier, whose
rows also embed the decoders' input, because 9,000 one-hot classes would dominate the size; CTC
also reads the last block; and a small second trunk, the skimmer, learns to read the easy lines.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, cast

import numpy as np
import torch
from pydantic import BeforeValidator, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import resize
from inkread.models import frames
from inkread.runtime import Runtime
from inkread.training import graphs
from inkread.training.graphs import BATCH, FRAMES, LINES, Graph, Graphs, Outputs, channels_first
from inkread.training.models import TorchModel
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.tps import fast_rectifier
from inkread.training.models.trunk import Stage, Trunk, TrunkConfig, join

FAST_TRUNK = TrunkConfig(
    stages=(
        Stage(32, (2, 2), 0),
        Stage(64, (1, 1), 0),
        Stage(112, (2, 2), 2),
        Stage(176, (2, 1), 3),
        Stage(256, (2, 1), 1),
    ),
    blocks=2,
    layers=2,
)
FAST_SKIMMER = TrunkConfig(
    (Stage(32, (2, 2), 0), Stage(64, (2, 2), 1), Stage(96, (2, 1), 2), Stage(192, (2, 1), 1)),
    blocks=1,
    layers=1,
)
FALSE_AS_NONE = BeforeValidator(lambda value: None if value is False else value)  # TOML has no null


@dataclass(frozen=True)
class ScatterConfig:
    """The defaults are the `fast` size. `alphabet` holds classes 1 and up; class 0 is the blank."""

    alphabet: str
    trunk: TrunkConfig = FAST_TRUNK
    skimmer: Annotated[TrunkConfig | None, FALSE_AS_NONE] = FAST_SKIMMER
    embedding: PositiveInt = 192
    decoder_state: PositiveInt = 256
    decoder_keys: PositiveInt = 128


class Scatter(TorchModel):
    """The parts of the recognizer. It has no `forward`: training and export call the parts."""

    design = "scatter"
    config: ScatterConfig

    def __init__(self, config: ScatterConfig) -> None:
        super().__init__(config)
        self.rectifier = fast_rectifier()
        self.trunk = Trunk(config.trunk, config.embedding)
        self.skimmer = Trunk(config.skimmer, config.embedding) if config.skimmer else None
        sizes = 2 * config.trunk.features, config.embedding, config.embedding
        self.decoders = nn.ModuleList(
            SelectiveDecoder(*sizes, state=config.decoder_state, keys=config.decoder_keys)
            for _ in range(config.trunk.blocks)
        )
        self.visual_ctc = nn.Linear(config.trunk.features, config.embedding)
        self.classifier = nn.Linear(config.embedding, len(config.alphabet) + 1)

    @property
    def decoder(self) -> SelectiveDecoder:
        """The last block's decoder, which is the one used for reading."""
        return cast(SelectiveDecoder, self.decoders[-1])

    def embed(self, classes: Tensor) -> Tensor:
        """The decoders' input for these classes: their normalized rows of the classifier."""
        return self.as_input(functional.embedding(classes, self.classifier.weight.detach()))

    def as_input(self, classifier_rows: Tensor) -> Tensor:
        return functional.layer_norm(classifier_rows, (self.config.embedding,))


def scatter_graphs(model: Scatter) -> Graphs:
    # `as_input` normalizes each row, so rows are stored as int8 without a scale.
    rows = model.classifier.weight.detach()
    table = (rows * 127 / rows.abs().amax(1, keepdim=True)).round().to(torch.int8)
    trunk = _trunk(model.trunk)
    opened = cache(lambda name: Runtime().open(trunk[name].traced().SerializeToString()))

    def embed(classes: Tensor) -> Tensor:
        return model.as_input(table[classes].float())

    def embeddings(crop: Rgb) -> Array:
        (visual,) = opened("visual")(_calibration_line(crop))
        return np.asarray(opened("context")(visual, np.zeros_like(visual[..., :1]))[0][0])

    parts = {
        **trunk,
        "classifier": _classifier(model, list(range(len(rows))), embeddings),
        "shortlist": _classifier(model, frames.shortlist(model.alphabet), embeddings),
        "rectifier": graphs.rectifier_graph(model.rectifier, frames.WORD_INPUT),
        **graphs.decoder_graphs(model.decoder, embed, lambda x: x),
    }
    if model.skimmer:
        parts |= {f"skimmer_{name}": graph for name, graph in _trunk(model.skimmer).items()}
    return parts


def _calibration_line(crop: Rgb) -> Array:
    width = 64 * min(max(round(crop.shape[1] / crop.shape[0] / 2), 1), 8)
    return resize(crop, width, frames.HEIGHT)[None]


def _trunk(trunk: Trunk) -> Graphs:
    """The ResNet takes one line at a time; the blocks take many, packed with gaps between."""
    layers = nn.ModuleList(
        layer for block in trunk.blocks for layer in _with_reset(cast(nn.LSTM, block))
    )

    def encode_visual(lines: Tensor) -> Outputs:
        return (trunk.visual(channels_first(lines)),)

    def encode_context(visual: Tensor, gaps: Tensor) -> Outputs:
        context, gaps = visual.transpose(0, 1), gaps.transpose(0, 1)
        for layer in layers:
            context = layer(torch.cat([context, gaps], -1))[0]
        features = join(visual, context.transpose(0, 1))
        return trunk.embed(features), trunk.cues(features), features

    packed = {
        "visual": (torch.zeros(2, 8, trunk.embed.in_features // 2), FRAMES),
        "gaps": (torch.zeros(2, 8, 1), FRAMES),
    }
    outputs = ["embeddings", "cues", "features"]
    return {
        "visual": Graph(trunk, encode_visual, LINES, ["visual"], _calibration_line),
        "context": Graph(nn.ModuleList([trunk, layers]), encode_context, packed, outputs),
    }


def _with_reset(block: nn.LSTM) -> Iterator[nn.LSTM]:
    """Each layer, with an extra input that resets the state (it closes input and forget gates)."""
    size = block.hidden_size
    reset = next(block.parameters()).new_zeros(4 * size, 1)
    reset[: 2 * size] = -1000
    for depth in range(block.num_layers):
        weights = {
            name.replace(f"_l{depth}", "_l0"): torch.cat([value, reset], 1)
            if "weight_ih" in name
            else value
            for name, value in block.state_dict().items()
            if f"_l{depth}" in name
        }
        inputs = weights["weight_ih_l0"].shape[1]
        layer = nn.LSTM(inputs, size, bidirectional=True, device=reset.device)
        layer.load_state_dict(weights)
        yield layer


def _classifier(model: Scatter, classes: list[int], embed: Callable[[Rgb], Array]) -> Graph:
    layer = nn.Linear(model.config.embedding, len(classes), device=model.classifier.weight.device)
    layer.load_state_dict({k: v[classes] for k, v in model.classifier.state_dict().items()})
    inputs = {"embeddings": (torch.zeros(2, model.config.embedding), BATCH)}
    return Graph(layer, lambda rows: (layer(rows).softmax(-1),), inputs, ["probabilities"], embed)
