"""The exported graphs of the fast SCATTER. The published one shares its rectifier and decoder."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from inkread.core.arrays import Rgb
from inkread.core.imaging import resize
from inkread.models import frames
from inkread.runtime import Runtime
from inkread.training.designs import Calibration
from inkread.training.graphs import (
    BATCH,
    FRAMES,
    LINES,
    Graph,
    Graphs,
    Outputs,
    channels_first,
    example_image,
)
from inkread.training.models.paper_scatter import PaperScatter
from inkread.training.models.scatter import Scatter
from inkread.training.models.trunk import Trunk, join


def graphs(model: Scatter) -> Graphs:
    # Embedding is blind to the scale of a row, so rows are stored as bytes with no scale.
    rows = model.classifier.weight.detach()
    table = (rows * 127 / rows.abs().amax(1, keepdim=True)).round().to(torch.int8)
    graphs = {
        **_trunk(model.trunk),
        "classifier": _classifier(model, list(range(len(rows)))),
        "shortlist": _classifier(model, frames.shortlist(model.config.alphabet)),
        "rectifier": rectifier_graph(model, frames.WORD_INPUT),
        **decoder_graphs(
            model, lambda classes: model.as_input(table[classes].float()), lambda x: x
        ),
    }
    if model.skimmer:
        graphs |= {f"skimmer_{name}": graph for name, graph in _trunk(model.skimmer).items()}
    return graphs


def calibration(model: Scatter, crops: Iterable[Rgb]) -> Calibration:
    lines = [[resize(crop, _width(crop), frames.HEIGHT)[None]] for crop in crops]
    resnet, blocks = (
        Runtime().open(graph.traced().SerializeToString()) for graph in _trunk(model.trunk).values()
    )
    visuals = (resnet(*line)[0] for line in lines)
    rows = [[blocks(each, np.zeros_like(each[..., :1]))[0][0]] for each in visuals]
    return {"visual": lines, "skimmer_visual": lines, "classifier": rows, "shortlist": rows}


def _width(crop: Rgb) -> int:
    return 64 * min(max(round(crop.shape[1] / crop.shape[0] / 2), 1), 8)


def rectifier_graph(model: Scatter | PaperScatter, size: tuple[int, int]) -> Graph:
    def rectify(words: Tensor) -> Outputs:
        return (model.rectifier(channels_first(words)).round().to(torch.uint8).permute(0, 2, 3, 1),)

    return Graph(model.rectifier, rectify, {"words": (example_image(*size), BATCH)}, ["lines"])


def _trunk(trunk: Trunk) -> Graphs:
    """The ResNet takes one line at a time; the blocks take many, packed with gaps between."""
    layers = nn.ModuleList(
        layer for block in trunk.blocks for layer in _with_reset(cast(nn.LSTM, block))
    )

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
    return {
        "visual": Graph(
            trunk, lambda each: (trunk.visual(channels_first(each)),), LINES, ["visual"]
        ),
        "context": Graph(
            nn.ModuleList([trunk, layers]),
            encode_context,
            packed,
            ["embeddings", "cues", "features"],
        ),
    }


def _with_reset(block: nn.LSTM) -> Iterator[nn.LSTM]:
    """Each layer, with one more input that zeroes the state by shutting two of its gates."""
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
        layer = nn.LSTM(
            weights["weight_ih_l0"].shape[1], size, bidirectional=True, device=reset.device
        )
        layer.load_state_dict(weights)
        yield layer


def _classifier(model: Scatter, classes: list[int]) -> Graph:
    layer = nn.Linear(model.config.embedding, len(classes), device=model.classifier.weight.device)
    layer.load_state_dict({k: v[classes] for k, v in model.classifier.state_dict().items()})
    inputs = {"embeddings": (torch.zeros(2, model.config.embedding), BATCH)}
    return Graph(layer, lambda rows: (layer(rows).softmax(-1),), inputs, ["probabilities"])


def decoder_graphs(
    model: Scatter | PaperScatter,
    embed: Callable[[Tensor], Tensor],
    finish: Callable[[Tensor], Tensor],
) -> Graphs:
    """Only the last block's decoder is kept: the others exist to supervise training."""
    decoder = model.decoder

    def step(values: Tensor, keys: Tensor, state: Tensor, previous: Tensor) -> Outputs:
        state, glimpse, _ = decoder.step(values, keys, state, embed(previous))
        return finish(decoder.emit(state, glimpse)), state

    features = decoder.gate.weight.new_zeros(2, 8, decoder.gate.in_features)
    values, keys, state = (each.detach() for each in decoder.select(features))
    inputs = {
        "values": (values, FRAMES),
        "keys": (keys, FRAMES),
        "state": (state, BATCH),
        "previous": (torch.zeros(2, dtype=torch.int64), BATCH),
    }
    selected = ["values", "keys", "state"]
    return {
        "selector": Graph(decoder, decoder.select, {"features": (features, FRAMES)}, selected),
        "decoder": Graph(decoder, step, inputs, ["embeddings", "next_state"]),
    }
