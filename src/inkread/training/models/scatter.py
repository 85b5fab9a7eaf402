"""SCATTER (Litman et al., arXiv 2003.11288), sized for CPUs and for Chinese lines.

Departures from the paper: lines have any width; every head ends in one shared classifier, whose
rows also embed the decoders' input, because 9,000 one-hot classes would outweigh the network; CTC
also reads the last block; and a slim second trunk, the skimmer, learns to read the easy lines.
"""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkread.training.models.tps import Rectifier
from inkread.training.models.trunk import Stage, Trunk, TrunkConfig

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
    stages=(
        Stage(32, (2, 2), 0),
        Stage(64, (2, 2), 1),
        Stage(96, (2, 1), 2),
        Stage(192, (2, 1), 1),
    ),
    blocks=1,
    layers=1,
)


@dataclass(frozen=True)
class ScatterConfig:
    """The defaults are the `fast` size. `alphabet` holds classes 1 and up; class 0 is the blank."""

    alphabet: str
    trunk: TrunkConfig = FAST_TRUNK
    skimmer: TrunkConfig | None = FAST_SKIMMER
    embedding: int = 192
    decoder_state: int = 256
    decoder_keys: int = 128


class SelectiveDecoder(nn.Module):
    """Gates the features D = (V, H), then decodes them with additive attention and a GRU."""

    def __init__(self, config: ScatterConfig) -> None:
        super().__init__()
        features, state = 2 * config.trunk.features, config.decoder_state
        self.gate = nn.Linear(features, features)
        self.key = nn.Linear(features, config.decoder_keys)
        self.query = nn.Linear(state, config.decoder_keys, bias=False)
        self.energy = nn.Linear(config.decoder_keys, 1, bias=False)
        self.cell = nn.GRUCell(features + config.embedding, state)
        self.output = nn.Linear(state + features, config.embedding)
        self.state_size = state

    def select(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """D (B, frames, channels) to the gated D' and its attention keys."""
        values = features * self.gate(features).sigmoid()  # the paper names no activation
        return values, self.key(values)

    def step(
        self, values: Tensor, keys: Tensor, state: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The next state, the glimpse g_t and the attention alpha_t."""
        energy = self.energy((keys + self.query(state)[:, None]).tanh())
        attention = energy.squeeze(-1).softmax(-1)
        glimpse = (attention[:, None] @ values).squeeze(1)
        return self.cell(torch.cat([glimpse, previous], -1), state), glimpse, attention

    def emit(self, state: Tensor, glimpse: Tensor) -> Tensor:
        """The embedding that the classifier turns into the next character."""
        embedding: Tensor = self.output(torch.cat([state, glimpse], -1))
        return embedding

    def forward(self, features: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Teacher forcing: the previous characters (B, steps, embedding) to outputs, attention."""
        values, keys = self.select(features)
        state = values.new_zeros(len(values), self.state_size)
        steps = []
        for character in previous.to(values.dtype).unbind(1):
            steps.append(self.step(values, keys, state, character))
            state = steps[-1][0]
        states, glimpses, attention = (torch.stack(part, 1) for part in zip(*steps, strict=True))
        return self.emit(states, glimpses), attention


class Scatter(nn.Module):
    """The parts of the recognizer. Training and export each wire them as they need."""

    def __init__(self, config: ScatterConfig) -> None:
        super().__init__()
        self.config = config
        self.rectifier = Rectifier()
        self.trunk = Trunk(config.trunk, config.embedding)
        self.skimmer = Trunk(config.skimmer, config.embedding) if config.skimmer else None
        self.decoders = nn.ModuleList(SelectiveDecoder(config) for _ in range(config.trunk.blocks))
        self.visual_ctc = nn.Linear(config.trunk.features, config.embedding)
        self.classifier = nn.Linear(config.embedding, len(config.alphabet) + 1)

    @property
    def decoder(self) -> SelectiveDecoder:
        """The last block's decoder, which is the one that reads."""
        return cast(SelectiveDecoder, self.decoders[-1])

    def embed(self, classes: Tensor) -> Tensor:
        """Characters as the decoders take them."""
        return self.as_input(functional.embedding(classes, self.classifier.weight.detach()))

    def as_input(self, classifier_rows: Tensor) -> Tensor:
        return functional.layer_norm(classifier_rows, (self.config.embedding,))
