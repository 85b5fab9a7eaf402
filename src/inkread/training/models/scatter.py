"""SCATTER (Litman et al., arXiv 2003.11288), sized for CPUs and for Chinese lines.

Departures from the paper: lines have any width; every head ends in one shared classifier, whose
rows also embed the decoders' input, because 9,000 one-hot classes would outweigh the network; CTC
also reads the last block; and a slim second trunk, the skimmer, learns to read the easy lines.
"""

from dataclasses import dataclass
from typing import Annotated, cast

from pydantic import BeforeValidator, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from inkread.training.models import TorchModel
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.tps import fast_rectifier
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
    """The parts of the recognizer. Training and export each wire them as they need."""

    design = "scatter"
    config: ScatterConfig

    def __init__(self, config: ScatterConfig) -> None:
        super().__init__()
        self.config = config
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
        """The last block's decoder, which is the one that reads."""
        return cast(SelectiveDecoder, self.decoders[-1])

    def embed(self, classes: Tensor) -> Tensor:
        """Characters as the decoders take them."""
        return self.as_input(functional.embedding(classes, self.classifier.weight.detach()))

    def as_input(self, classifier_rows: Tensor) -> Tensor:
        return functional.layer_norm(classifier_rows, (self.config.embedding,))
