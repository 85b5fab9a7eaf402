"""Cuts the networks into the graphs that reading runs. Each runs in torch, or becomes ONNX.

Images go in as bytes in their usual layout (B, H, W, 3), which spares reading a conversion.
"""

import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import onnx
import torch
from torch import Tensor, nn

from inkread.core.arrays import Array
from inkread.models import anchors, frames
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.runtime import Runtime
from inkread.runtime.lines import LineNetwork, OneByOne
from inkread.training.models import (
    Crnn,
    Ctpn,
    PaperCtpn,
    PaperScatter,
    Scatter,
    TorchModel,
    alphabet_of,
)
from inkread.training.models.trunk import Trunk, join

Outputs = tuple[Tensor, ...]
Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # by name: an example, and its free axes


def _bytes(height: int, width: int) -> Tensor:
    return torch.zeros(1, height, width, 3, dtype=torch.uint8)


BATCH = {0: "batch"}
FRAMES = {0: "batch", 1: "frames"}
IMAGE: Inputs = {"images": (_bytes(64, 96), {1: "height", 2: "width"})}
LINES: Inputs = {"lines": (_bytes(frames.HEIGHT, 64), {0: "batch", 2: "width"})}


@dataclass(frozen=True)
class Graph:
    owner: nn.Module  # of the weights
    wiring: Callable[..., Outputs]
    inputs: Inputs
    outputs: list[str]

    def __call__(self, *inputs: Array) -> list[Array]:
        device = next(self.owner.parameters()).device
        with torch.no_grad():
            outputs = self.wiring(*(torch.tensor(each, device=device) for each in inputs))
        return [output.cpu().numpy() for output in outputs]

    def prepare(self) -> None:
        """There is nothing to compile."""

    def traced(self) -> onnx.ModelProto:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about LSTM batch sizes, which tests show to be free
            torch.onnx.export(
                _Wired(self.owner, self.wiring).eval(),
                tuple(example for example, _ in self.inputs.values()),
                file,  # type: ignore[arg-type]
                input_names=list(self.inputs),
                output_names=self.outputs,
                dynamic_axes={name: axes for name, (_, axes) in self.inputs.items()},
                opset_version=17,
                dynamo=False,  # the newer exporter unrolls an LSTM to the example's length
            )
        return onnx.load_from_string(file.getvalue())


Graphs = dict[str, Graph]


class TorchRuntime(Runtime):
    """Lets the reading code run a network as it stands in training, without exporting it."""

    def __init__(self, graphs: Graphs) -> None:
        super().__init__()
        self._graphs = graphs

    def open(
        self, file: Path | bytes, *, low_precision: bool = False, two_cores: bool = False
    ) -> Graph:
        return self._graphs[cast(Path, file).stem]

    def open_for_lines(self, file: Path) -> LineNetwork:
        return OneByOne(self.open(file), self.each)


def cut(network: TorchModel) -> Graphs:
    """`network` must be in evaluation mode."""
    match network:
        case Ctpn():
            return _ctpn(network)
        case PaperCtpn():
            return {"detector": Graph(network, lambda x: (network(_planes(x)),), IMAGE, ["cells"])}
        case Scatter():
            return _scatter(network)
        case PaperScatter():
            return _paper_scatter(network)
        case Crnn():
            return {"crnn": _crnn(network)}


def live(network: TorchModel) -> tuple[Model, TorchRuntime]:
    """What the reading code needs to run the network as it is."""
    parts = cut(network)
    return described(network, parts), TorchRuntime(parts)


def described(network: TorchModel, graphs: Graphs) -> Model:
    """The network's entry in a manifest."""
    wanted = DESIGNS[network.design].settings
    return Model(
        network.design,
        {name: Path(f"{name}.onnx") for name in graphs},
        alphabet_of(network),
        {name: getattr(network.config, name) for name in wanted},
    )


def _ctpn(model: Ctpn) -> Graphs:
    def detect(images: Tensor) -> Outputs:
        rows, columns = model(_planes(images))
        return rows, _text_score(rows), columns, _text_score(columns)

    outputs = ["rows", "row_scores", "columns", "column_scores"]
    return {"detector": Graph(model, detect, IMAGE, outputs)}


def _crnn(model: Crnn) -> Graph:
    return Graph(model, lambda x: (model(_planes(x)).softmax(-1),), LINES, ["probabilities"])


def _scatter(model: Scatter) -> Graphs:
    # Embedding is blind to the scale of a row, so rows are stored as bytes with no scale.
    rows = model.classifier.weight.detach()
    table = (rows * 127 / rows.abs().amax(1, keepdim=True)).round().to(torch.int8)
    graphs = {
        **_trunk(model.trunk),
        "classifier": _classifier(model, list(range(len(rows)))),
        "shortlist": _classifier(model, frames.shortlist(model.config.alphabet)),
        "rectifier": _rectifier(model, frames.WORD_INPUT),
        **_decoder(model, lambda classes: model.as_input(table[classes].float()), lambda x: x),
    }
    if model.skimmer:
        graphs |= {f"skimmer_{name}": graph for name, graph in _trunk(model.skimmer).items()}
    return graphs


def _paper_scatter(model: PaperScatter) -> Graphs:
    def encode(lines: Tensor) -> Outputs:
        visual, contexts = model(_planes(lines))
        return (join(visual, contexts[-1]),)

    size = frames.HEIGHT, model.config.width
    return {
        "rectifier": _rectifier(model, size),
        "encoder": Graph(model, encode, {"lines": (_bytes(*size), BATCH)}, ["features"]),
        **_decoder(model, model.embed, lambda logits: logits.softmax(-1)),
    }


def _rectifier(model: Scatter | PaperScatter, size: tuple[int, int]) -> Graph:
    def rectify(words: Tensor) -> Outputs:
        return (model.rectifier(_planes(words)).round().to(torch.uint8).permute(0, 2, 3, 1),)

    return Graph(model.rectifier, rectify, {"words": (_bytes(*size), BATCH)}, ["lines"])


def _trunk(trunk: Trunk) -> Graphs:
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

    packed = {
        "visual": (torch.zeros(2, 8, trunk.embed.in_features // 2), FRAMES),
        "gaps": (torch.zeros(2, 8, 1), FRAMES),
    }
    return {
        "visual": Graph(trunk, lambda each: (trunk.visual(_planes(each)),), LINES, ["visual"]),
        "context": Graph(
            nn.ModuleList([trunk, layers]), relate, packed, ["embeddings", "cues", "features"]
        ),
    }


def _with_reset(block: nn.LSTM) -> Iterator[nn.LSTM]:
    """Each layer, with one more input that zeroes the state by shutting two of its gates."""
    size = block.hidden_size
    shut = next(block.parameters()).new_zeros(4 * size, 1)
    shut[: 2 * size] = -1000
    for depth in range(block.num_layers):
        weights = {
            name.replace(f"_l{depth}", "_l0"): torch.cat([value, shut], 1)
            if "weight_ih" in name
            else value
            for name, value in block.state_dict().items()
            if f"_l{depth}" in name
        }
        layer = nn.LSTM(
            weights["weight_ih_l0"].shape[1], size, bidirectional=True, device=shut.device
        )
        layer.load_state_dict(weights)
        yield layer


def _classifier(model: Scatter, classes: list[int]) -> Graph:
    layer = nn.Linear(model.config.embedding, len(classes), device=model.classifier.weight.device)
    layer.load_state_dict({k: v[classes] for k, v in model.classifier.state_dict().items()})
    inputs = {"embeddings": (torch.zeros(2, model.config.embedding), BATCH)}
    return Graph(layer, lambda rows: (layer(rows).softmax(-1),), inputs, ["probabilities"])


def _decoder(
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


def _text_score(cells: Tensor) -> Tensor:
    odds = cells[..., anchors.SCORE].clamp(max=30).exp().sum(-1)
    return odds / (1 + odds)


def _planes(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


class _Wired(nn.Module):
    def __init__(self, owner: nn.Module, wiring: Callable[..., Outputs]) -> None:
        super().__init__()
        self.owner, self.wiring = owner, wiring

    def forward(self, *inputs: Tensor) -> Outputs:
        return self.wiring(*inputs)
