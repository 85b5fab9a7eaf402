"""Two ways to run a recognizer's ResNet on many lines. A line gives the same frames in both."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import nearest_size
from inkread.models.frames import HEIGHT, PADDING, STRIDE
from inkread.runtime.masking import GraphNode, mask_strides
from inkread.runtime.networks import Network
from inkread.runtime.packing import PackedRow, pack, padded_length

STRIP, STRIP_STEP = 512, 16  # in frames
WIDTH_STEP = 16


class LineNetwork(Protocol):
    """Maps each line image to its features (frames, channels)."""

    network: Network

    def width_for(self, wanted: float) -> int:
        """The nearest width that a line may have."""

    def __call__(self, lines: Sequence[Rgb]) -> list[Array]: ...


class OneByOne:
    """Runs each line as its own sample. Widths are rounded, to limit the number of input shapes."""

    def __init__(
        self, network: Network, each: Callable[[Network, Sequence[Array]], list[Array]]
    ) -> None:
        self.network, self._each = network, each

    def width_for(self, wanted: float) -> int:
        return nearest_size(wanted, WIDTH_STEP)

    def __call__(self, lines: Sequence[Rgb]) -> list[Array]:
        return self._each(self.network, [np.ascontiguousarray(line) for line in lines])


class InStrips:
    """Packs lines end to end in long strips. The network must have the input from `add_mask`.

    That saves a third of the time on short lines, where each call and change of shape costs most.
    With `fixed`, every strip has that many frames.
    """

    def __init__(self, network: Network, fixed: int | None = None) -> None:
        self.network, self._fixed = network, fixed

    def width_for(self, wanted: float) -> int:
        return round(wanted / STRIDE) * STRIDE

    def __call__(self, lines: Sequence[Rgb]) -> list[Array]:
        lengths = [line.shape[1] // STRIDE for line in lines]
        features = {}
        for row, length in self._strips(lengths):
            width = length * STRIDE
            strip = np.full((1, HEIGHT, width, 3), PADDING, np.uint8)
            mask = np.zeros(width, np.uint8)
            for line, frames in row:
                pixels = slice(frames.start * STRIDE, frames.stop * STRIDE)
                strip[0, :, pixels], mask[pixels] = lines[line], 1
            (output,) = self.network(strip, mask)[0]
            features.update({line: output[frames] for line, frames in row})
        return [features[line] for line in range(len(lines))]

    def _strips(self, lengths: list[int]) -> list[tuple[PackedRow, int]]:
        """The lines of each strip, and its length in frames."""
        count = math.ceil((sum(lengths) + len(lengths)) / (self._fixed or STRIP))
        if not self._fixed:
            return [(row, padded_length(row, STRIP_STEP)) for row in pack(lengths, count)]
        length = max([self._fixed, *lengths])
        while (rows := pack(lengths, count)) and rows[0][-1].frames.stop > length:
            count += 1
        return [(row, length) for row in rows]


def add_mask(model: Any) -> None:
    """Give an OpenVINO graph a second input, which is 0 for each column between two lines."""
    from openvino import Type, opset13

    mask = opset13.parameter([-1], Type.u8)  # with four axes, it would change the maps' layout
    nodes = model.get_ordered_ops()
    masked = [
        (_as_stored(node.input_value(0)), stride)
        for node, stride in zip(nodes, mask_strides(map(_described, nodes)), strict=True)
        if stride
    ]
    steps = {stride for _, stride in masked}
    thinned = {step: opset13.slice(mask, [0], [2**31 - 1], [step]) for step in steps}
    for maps, stride in masked:
        users = maps.get_target_inputs()
        product = opset13.multiply(maps, opset13.convert(thinned[stride], maps.get_element_type()))
        for user in users:
            user.replace_source_output(product.output(0))
    model.add_parameters([mask])


def _described(node: Any) -> GraphNode:
    inputs = [each.get_node().get_instance_id() for each in node.input_values()]
    outputs = [node.get_instance_id()]
    if node.get_type_name() != "Convolution":
        return GraphNode(inputs, outputs)
    return GraphNode(inputs, outputs, node.get_strides()[1], node.get_pads_begin()[1])


def _as_stored(maps: Any) -> Any:
    """The INT8 tensor before dequantization. Masking that one keeps the convolution INT8."""
    stored = maps
    for kind in "Multiply", "Convert":
        if stored.get_node().get_type_name() != kind:
            return maps
        stored = stored.get_node().input_value(0)
    return stored
