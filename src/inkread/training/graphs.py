"""Cuts the networks into the graphs that reading runs, and writes each as ONNX.

Images go in as bytes in their usual layout (B, H, W, 3), which spares reading a conversion.
"""

import io
import warnings
from collections.abc import Callable, Iterator
from typing import cast

import onnx
import torch
from torch import Tensor, nn

from inkread import anchors, frames
from inkread.training.models.ctpn import Ctpn
from inkread.training.models.scatter import Scatter
from inkread.training.models.trunk import Trunk, join

Outputs = tuple[Tensor, ...]
Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # by name: an example, and its free axes

BATCH = {0: "batch"}
FRAMES = {0: "batch", 1: "frames"}


def detector_graphs(model: Ctpn) -> dict[str, onnx.ModelProto]:
    def detect(images: Tensor) -> Outputs:
        rows, columns = model(_planes(images))
        return rows, _text_score(rows), columns, _text_score(columns)

    inputs = {"images": (_bytes(64, 96), {1: "height", 2: "width"})}
    outputs = ["rows", "row_scores", "columns", "column_scores"]
    return {"detector": _trace(model, detect, inputs, outputs)}


def recognizer_graphs(model: Scatter) -> dict[str, onnx.ModelProto]:
    def rectify(words: Tensor) -> Outputs:
        return (model.rectifier(_planes(words)).round().to(torch.uint8).permute(0, 2, 3, 1),)

    words = {"words": (_bytes(*frames.WORD_INPUT), BATCH)}
    every_class = list(range(model.classifier.out_features))
    graphs = {
        **_trunk(model.trunk),
        "classifier": _classifier(model, every_class),
        "shortlist": _classifier(model, frames.shortlist(model.config.alphabet)),
        "rectifier": _trace(model.rectifier, rectify, words, ["lines"]),
        **_decoder(model),
    }
    if model.skimmer:
        graphs |= {f"skimmer_{name}": graph for name, graph in _trunk(model.skimmer).items()}
    return graphs


def _trunk(trunk: Trunk) -> dict[str, onnx.ModelProto]:
    """The ResNet takes one line at a time; the blocks take many, packed with gaps between."""
    layers = nn.ModuleList(
        layer for block in trunk.blocks for layer in _with_reset(cast(nn.LSTM, block))
    )

    def relate(visual: Tensor, gaps: Tensor) -> Outputs:
        context, gaps = visual.transpose(0, 1), gaps.transpose(0, 1)
        for layer in layers:
            context = layer(torch.cat([context, gaps], -1))[0]
        features = join(visual, context.transpose(0, 1))
        return trunk.embed(features), trunk.cues(features), features

    lines = {"lines": (_bytes(frames.HEIGHT, 64), {0: "batch", 2: "width"})}
    packed = {
        "visual": (torch.zeros(2, 8, trunk.embed.in_features // 2), FRAMES),
        "gaps": (torch.zeros(2, 8, 1), FRAMES),
    }
    return {
        "visual": _trace(trunk, lambda each: (trunk.visual(_planes(each)),), lines, ["visual"]),
        "context": _trace(
            nn.ModuleList([trunk, layers]), relate, packed, ["embeddings", "cues", "features"]
        ),
    }


def _with_reset(block: nn.LSTM) -> Iterator[nn.LSTM]:
    """Each layer, with one more input that zeroes the state by shutting two of its gates."""
    size = block.hidden_size
    shut = torch.zeros(4 * size, 1)
    shut[: 2 * size] = -1000
    for depth in range(block.num_layers):
        weights = {
            name.replace(f"_l{depth}", "_l0"): torch.cat([value, shut], 1)
            if "weight_ih" in name
            else value
            for name, value in block.state_dict().items()
            if f"_l{depth}" in name
        }
        layer = nn.LSTM(weights["weight_ih_l0"].shape[1], size, bidirectional=True)
        layer.load_state_dict(weights)
        yield layer


def _classifier(model: Scatter, classes: list[int]) -> onnx.ModelProto:
    layer = nn.Linear(model.config.embedding, len(classes))
    layer.load_state_dict({k: v[classes] for k, v in model.classifier.state_dict().items()})
    inputs = {"embeddings": (torch.zeros(2, model.config.embedding), BATCH)}
    return _trace(layer, lambda rows: (layer(rows).softmax(-1),), inputs, ["probabilities"])


def _decoder(model: Scatter) -> dict[str, onnx.ModelProto]:
    """Only the last block's decoder is kept: the others exist to supervise training."""
    decoder = model.decoder
    # Embedding is blind to the scale of a row, so rows are stored as bytes with no scale.
    rows = model.classifier.weight.detach()
    table = (rows * 127 / rows.abs().amax(1, keepdim=True)).round().to(torch.int8)

    def select(features: Tensor) -> Outputs:
        return *decoder.select(features), features.new_zeros(features.shape[0], decoder.state_size)

    def step(values: Tensor, keys: Tensor, state: Tensor, previous: Tensor) -> Outputs:
        embedded = model.as_input(table[previous].float())
        state, glimpse, _ = decoder.step(values, keys, state, embedded)
        return decoder.emit(state, glimpse), state

    features = torch.zeros(2, 8, 2 * model.config.trunk.features)
    values, keys, state = (each.detach() for each in select(features))
    inputs = {
        "values": (values, FRAMES),
        "keys": (keys, FRAMES),
        "state": (state, BATCH),
        "previous": (torch.zeros(2, dtype=torch.int64), BATCH),
    }
    selected = ["values", "keys", "state"]
    return {
        "selector": _trace(decoder, select, {"features": (features, FRAMES)}, selected),
        "decoder": _trace(decoder, step, inputs, ["embeddings", "next_state"]),
    }


def _text_score(cells: Tensor) -> Tensor:
    odds = cells[..., anchors.SCORE].clamp(max=30).exp().sum(-1)
    return odds / (1 + odds)


def _bytes(height: int, width: int) -> Tensor:
    return torch.zeros(1, height, width, 3, dtype=torch.uint8)


def _planes(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


class _Wired(nn.Module):
    def __init__(self, owner: nn.Module, wiring: Callable[..., Outputs]) -> None:
        super().__init__()
        self.owner, self.wiring = owner, wiring

    def forward(self, *inputs: Tensor) -> Outputs:
        return self.wiring(*inputs)


def _trace(
    owner: nn.Module, wiring: Callable[..., Outputs], inputs: Inputs, outputs: list[str]
) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about LSTM batch sizes, which the tests show to be free
        torch.onnx.export(
            _Wired(owner, wiring).eval(),
            tuple(example for example, _ in inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=17,
            dynamo=False,  # the newer exporter unrolls an LSTM to the example's length
        )
    return onnx.load_from_string(file.getvalue())
