"""A graph is a part of a network that the reading code calls. It runs in torch, or becomes ONNX.

Images go in as bytes in their usual layout (B, H, W, 3), so reading needs no conversion.
"""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import onnx
import torch
from torch import Tensor, nn

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import resize
from inkread.models import frames
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.runtime import Runtime
from inkread.runtime.lines import LineNetwork, OneByOne
from inkread.training.models import TorchModel
from inkread.training.models.decoder import SelectiveDecoder
from inkread.training.models.tps import Rectifier

Outputs = tuple[Tensor, ...]
Transform = Callable[[Tensor], Tensor]
Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # by name: an example, and its dynamic axes


def example_image(height: int, width: int) -> Tensor:
    return torch.zeros(1, height, width, 3, dtype=torch.uint8)


BATCH = {0: "batch"}
FRAMES = {0: "batch", 1: "frames"}
IMAGE: Inputs = {"images": (example_image(64, 96), {1: "height", 2: "width"})}
LINES: Inputs = {"lines": (example_image(frames.HEIGHT, 64), {0: "batch", 2: "width"})}


@dataclass(frozen=True)
class Graph:
    owner: nn.Module  # holds the weights
    function: Callable[..., Outputs]
    inputs: Inputs
    outputs: list[str]
    # Turns a page or crop into an input for INT8 calibration. Without it, the graph stays in float.
    calibration: Callable[[Rgb], Array] | None = None

    def __call__(self, *inputs: Array) -> list[Array]:
        device = next(self.owner.parameters()).device
        with torch.no_grad():
            outputs = self.function(*(torch.tensor(each, device=device) for each in inputs))
        return [output.cpu().numpy() for output in outputs]

    def prepare(self) -> None:
        """There is nothing to compile."""

    def traced(self) -> onnx.ModelProto:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about LSTM batch sizes; tests show that any works
            torch.onnx.export(
                _FunctionModule(self.owner, self.function).eval(),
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
    """Lets the reading code run a network during training, without exporting it."""

    def __init__(self, graphs: Graphs) -> None:
        super().__init__()
        self._graphs = graphs

    def open(self, file: Path | bytes, *, bf16: bool = False, two_cores: bool = False) -> Graph:
        return self._graphs[cast(Path, file).stem]

    def open_for_lines(self, file: Path) -> LineNetwork:
        return OneByOne(self.open(file), self.each)


def described(network: TorchModel, graphs: Graphs) -> Model:
    """The network's entry in a manifest."""
    wanted = DESIGNS[network.design].settings
    return Model(
        network.design,
        {name: Path(f"{name}.onnx") for name in graphs},
        network.alphabet,
        {name: getattr(network.config, name) for name in wanted},
    )


def rectifier_graph(rectifier: Rectifier, size: tuple[int, int]) -> Graph:
    def rectify(words: Tensor) -> Outputs:
        return (rectifier(channels_first(words)).round().to(torch.uint8).permute(0, 2, 3, 1),)

    return Graph(rectifier, rectify, {"words": (example_image(*size), BATCH)}, ["lines"])


def decoder_graphs(decoder: SelectiveDecoder, embed: Transform, finish: Transform) -> Graphs:
    """Only the last block's decoder is kept: the others exist to supervise training."""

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


def resized(width: int, height: int) -> Callable[[Rgb], Array]:
    return lambda image: resize(image, width, height)[None]


def channels_first(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


class _FunctionModule(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Outputs]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, *inputs: Tensor) -> Outputs:
        return self.function(*inputs)
