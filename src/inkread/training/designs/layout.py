"""The layout network: a transformer over pieces of text, whose attention sees each pair's geometry.

It classifies each piece, and each pair of pieces.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from inkread.models.relations import (
    PADDING,
    PAIR_FEATURES,
    PIECE_FEATURES,
    CellTrait,
    PieceKind,
    Relation,
)
from inkread.training.designs import TrainingDesign
from inkread.training.graphs import Graph, Graphs, Inputs, Outputs
from inkread.training.models import TorchModel
from inkread.training.tasks.layout_task import LayoutTask

BIAS_WIDTH, PAIR_WIDTH, MATCH_WIDTH = 32, 48, 16


@dataclass(frozen=True)
class LayoutConfig:
    heads: PositiveInt = 4
    head_width: PositiveInt = 24
    layers: PositiveInt = 6


class _PagePairs(NamedTuple):
    features: Tensor  # (N, N, PAIR_FEATURES)
    biases: Sequence[Tensor]  # (heads, N, N) for each layer


class _AttentionLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width + heads * PAIR_FEATURES, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )

    def forward(self, states: Tensor, pages: Sequence[_PagePairs], depth: int) -> Tensor:
        projected = _by_page(self.project(self.first(states)), pages)
        seen = [
            self._attend(own, page.features, page.biases[depth])
            for own, page in zip(projected, pages, strict=True)
        ]
        states = states + self.mix(torch.cat(seen))
        result: Tensor = states + self.feed(self.second(states))
        return result

    def _attend(self, projected: Tensor, pairs: Tensor, bias: Tensor) -> Tensor:
        """Each head returns what it looked at, and where that is."""
        parts = projected.reshape(projected.shape[0], 3, self.heads, -1).permute(1, 2, 0, 3)
        query, key, value = parts.unbind()
        attention = torch.baddbmm(bias, query * self.scale, key.transpose(1, 2)).softmax(-1)
        what, where = (attention @ value).transpose(0, 1), attention.transpose(0, 1) @ pairs
        return torch.cat([what, where], -1).flatten(1)


def _by_page(states: Tensor, pages: Sequence[_PagePairs]) -> Sequence[Tensor]:
    if len(pages) == 1:  # an export must not fix the page's size
        return [states]
    return torch.split(states, [len(page.features) for page in pages])


class LayoutNetwork(TorchModel):
    design = "layout"

    def __init__(self, config: LayoutConfig) -> None:
        super().__init__(config)
        width, heads = config.heads * config.head_width, config.heads
        self.embed = nn.Sequential(
            nn.Linear(PIECE_FEATURES, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.bias = nn.Sequential(nn.Linear(PAIR_FEATURES, BIAS_WIDTH), nn.ReLU(inplace=True))
        self.biases = nn.Parameter(0.15 * torch.randn(config.layers * heads, BIAS_WIDTH))
        self.layers = nn.ModuleList(_AttentionLayer(width, heads) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.kinds = nn.Linear(width, len(PieceKind) + len(CellTrait))
        self.ends = nn.Linear(width, 2 * PAIR_WIDTH)
        self.between = nn.Linear(PAIR_FEATURES, PAIR_WIDTH)
        self.relate = nn.Sequential(
            nn.ReLU(inplace=True),
            nn.Linear(PAIR_WIDTH, BIAS_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(BIAS_WIDTH, len(Relation)),
        )
        self.match = nn.Linear(width, 2 * MATCH_WIDTH * len(Relation))

    def forward(
        self,
        pieces: Tensor,
        pairs: Sequence[Tensor],
        masks: Sequence[Tensor],
        asked: Sequence[Tensor | slice],
    ) -> tuple[Tensor, list[Tensor]]:
        """The logits of the pieces, and for each page (relations, asked, N) those of its pairs.

        The pieces of all pages come one after another, so that most layers run once for them all.
        Only the pairs that start at the `asked` pieces are classified.
        """
        pages = [self._page(*each) for each in zip(pairs, masks, strict=True)]
        states = self.embed(pieces).float()
        for depth, layer in enumerate(self.layers):
            states = layer(states, pages, depth)
        states = self.norm(states)
        ends, matches = _by_page(self.ends(states), pages), _by_page(self.match(states), pages)
        related = [self._related(*each) for each in zip(pages, ends, matches, asked, strict=True)]
        return self.kinds(states), related

    def _page(self, pairs: Tensor, mask: Tensor) -> _PagePairs:
        features, count = pairs.permute(1, 2, 0).contiguous(), pairs.shape[1]
        biases = 3 * self.biases @ self.bias(features).flatten(0, 1).T
        biases = biases.reshape(-1, count, count) + mask.to(biases.dtype)
        return _PagePairs(features, torch.split(biases, self.config.heads))

    def _related(
        self, page: _PagePairs, ends: Tensor, matches: Tensor, asked: Tensor | slice
    ) -> Tensor:
        first, second = ends[:, :PAIR_WIDTH], ends[:, PAIR_WIDTH:]
        near = self.relate(self.between(page.features[asked]) + first[asked][:, None] + second)
        query, key = matches.reshape(-1, 2, len(Relation), MATCH_WIDTH).permute(1, 2, 0, 3).unbind()
        logits: Tensor = near.permute(2, 0, 1) + query[:, asked] / 4 @ key.transpose(1, 2)
        return logits


def graphs(network: LayoutNetwork) -> Graphs:
    def run(pieces: Tensor, pairs: Tensor, mask: Tensor) -> Outputs:
        own, (related,) = network(pieces, [pairs], [mask], [slice(None)])
        return own, related

    inputs: Inputs = {
        "pieces": (torch.zeros(PADDING, PIECE_FEATURES), {0: "pieces"}),
        "pairs": (torch.zeros(PAIR_FEATURES, PADDING, PADDING), {1: "pieces", 2: "pieces"}),
        "mask": (torch.zeros(PADDING), {0: "pieces"}),
    }
    return {"layout": Graph(network, run, inputs, ["kinds", "relations"])}


DESIGN = TrainingDesign(LayoutNetwork, LayoutConfig, LayoutTask, graphs)
