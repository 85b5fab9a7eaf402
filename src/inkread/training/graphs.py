"""Cuts the networks into the graphs that reading runs. Each runs in torch, or becomes ONNX.

Images go in as bytes in their usual layout (B, H, W, 3), which spares reading a conversion.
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

from inkread.core.arrays import Array
from inkread.models import frames
from inkread.models.designs import DESIGNS
from inkread.models.model_folder import Model
from inkread.runtime import Runtime
from inkread.runtime.lines import LineNetwork, OneByOne
from inkread.training.models import TorchModel

Outputs = tuple[Tensor, ...]
Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # by name: an example, and its free axes


def example_image(height: int, width: int) -> Tensor:
    return torch.zeros(1, height, width, 3, dtype=torch.uint8)


BATCH = {0: "batch"}
FRAMES = {0: "batch", 1: "frames"}
IMAGE: Inputs = {"images": (example_image(64, 96), {1: "height", 2: "width"})}
LINES: Inputs = {"lines": (example_image(frames.HEIGHT, 64), {0: "batch", 2: "width"})}


@dataclass(frozen=True)
class Graph:
    owner: nn.Module  # of the weights
    function: Callable[..., Outputs]
    inputs: Inputs
    outputs: list[str]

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
            warnings.simplefilter("ignore")  # about LSTM batch sizes, which tests show to be free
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


def described(network: TorchModel, graphs: Graphs) -> Model:
    """The network's entry in a manifest."""
    wanted = DESIGNS[network.design].settings
    return Model(
        network.design,
        {name: Path(f"{name}.onnx") for name in graphs},
        network.alphabet,
        {name: getattr(network.config, name) for name in wanted},
    )


def channels_first(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


class _FunctionModule(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Outputs]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, *inputs: Tensor) -> Outputs:
        return self.function(*inputs)
