"""Turns a float ONNX graph into an INT8 one, by marking tensors with quantize/dequantize pairs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from inkread.core.arrays import Array
from inkread.runtime import Runtime

# Without VNNI, a CPU adds pairs of 8-bit products in 16 bits. 7-bit weights cannot overflow that.
LARGEST_WEIGHT = 63
SMALL = 1000  # weights with fewer values are left as they are
OUTLIERS = 5  # percent of the samples that may exceed a tensor's range


def quantize(
    model: onnx.ModelProto, samples: Sequence[Sequence[Array]], ranges_from: Path | None = None
) -> onnx.ModelProto:
    """INT8 convolutions and classifiers, with ranges measured on the inputs in `samples`.

    If the INT8 file `ranges_from` has the same layers, its ranges are reused. Layers whose weights
    are also the same then give exactly the same results.
    """
    editor = _GraphEditor(model)
    layers = [node for node in editor.nodes if editor.is_layer(node)]
    tensors = list(dict.fromkeys(node.input[0] for node in layers))
    ranges = _stored_ranges(ranges_from) if ranges_from else {}
    if ranges.keys() != set(tensors):
        ranges = _ranges(model, tensors, samples)
    for tensor, (low, high) in ranges.items():
        editor.quantize_activation(tensor, low, high)
    for node in layers:
        editor.quantize_weight(node.input[1])
        if node.op_type == "Conv":
            editor.detach_bias(node)
    return to_float16(editor.finished())


def to_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the float weights in 16 bits, the precision that a checkpoint has."""
    editor = _GraphEditor(model)
    for name, weight in list(editor.weights.items()):
        if weight.dtype == np.float32 and weight.ndim > 1 and weight.size >= SMALL:
            editor.replace_weight(
                name, "Cast", [weight.astype(np.float16)], to=onnx.TensorProto.FLOAT
            )
    return editor.finished()


def _stored_ranges(file: Path) -> dict[str, tuple[float, float]]:
    graph, ranges = onnx.load(file).graph, {}
    scales = {each.name: each for each in graph.initializer}
    for node in (node for node in graph.node if node.op_type == "QuantizeLinear"):
        scale, signed = float(numpy_helper.to_array(scales[node.input[1]])), len(node.input) > 2
        ranges[node.input[0]] = (-127 * scale, 127 * scale) if signed else (0.0, 255 * scale)
    return ranges


def _ranges(
    model: onnx.ModelProto, tensors: list[str], samples: Sequence[Sequence[Array]]
) -> dict[str, tuple[float, float]]:
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    del probe.graph.output[:]
    for tensor in tensors:
        probe.graph.node.append(helper.make_node("Identity", [tensor], [f"{tensor}.seen"]))
        probe.graph.output.append(helper.make_empty_tensor_value_info(f"{tensor}.seen"))
    network = Runtime().open(probe.SerializeToString())
    seen = np.array([[(out.min(), out.max()) for out in network(*inputs)] for inputs in samples])
    lows = np.percentile(seen[..., 0], OUTLIERS, axis=0).clip(max=0)
    highs = np.percentile(seen[..., 1], 100 - OUTLIERS, axis=0).clip(min=1e-6)
    return dict(zip(tensors, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


class _GraphEditor:
    """Changes a copy of a graph."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self.nodes = [NodeProto.FromString(node.SerializeToString()) for node in model.graph.node]
        self.weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        for node in list(self.nodes):  # torch stores equal weights once
            if node.op_type == "Identity" and node.input[0] in self.weights:
                self.weights[node.output[0]] = self.weights[node.input[0]]
                self.nodes.remove(node)

    def is_layer(self, node: NodeProto) -> bool:
        """LSTMs, the small layers after them (MatMul) and the text attention stay in float."""
        weight = self.weights.get(node.input[1]) if node.op_type in ("Conv", "Gemm") else None
        return weight is not None and len(weight) > 1

    def quantize_activation(self, tensor: str, low: float, high: float) -> None:
        """Bytes with a zero point of 0 or 128: other zero points have only slow kernels.

        The grid must differ from an image's own, or OpenVINO drops it and runs the layer in float.
        """
        scale = high / 255 if low == 0 else max(high, -low) / 127
        grid: dict[str, Array] = {f"{tensor}.scale": np.array(scale, np.float32)}
        if low < 0:
            grid[f"{tensor}.zero"] = np.array(128, np.uint8)
        self.weights.update(grid)
        users = [node for node in self.nodes if tensor in node.input]
        for node in users:
            node.input[:] = [f"{name}.rounded" if name == tensor else name for name in node.input]
        place = self.nodes.index(users[0])
        self.nodes[place:place] = [
            helper.make_node("QuantizeLinear", [tensor, *grid], [f"{tensor}.bytes"]),
            helper.make_node("DequantizeLinear", [f"{tensor}.bytes", *grid], [f"{tensor}.rounded"]),
        ]

    def quantize_weight(self, name: str) -> None:
        """One scale for each output channel."""
        weight = self.weights[name]
        largest = np.abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True)
        scale = np.maximum(largest, 1e-8) / LARGEST_WEIGHT
        stored = [(weight / scale).round().astype(np.int8), scale.ravel()]
        self.replace_weight(name, "DequantizeLinear", stored, axis=0)

    def detach_bias(self, node: NodeProto) -> None:
        """Add a convolution's bias in a node of its own.

        Left inside, the first one's bias is lost by OpenVINO 2026 if the graph also has an LSTM and
        the next convolution is quantized.
        """
        bias, output = node.input.pop(), node.output[0]
        self.weights[f"{output}.bias"] = self.weights[bias].reshape(1, -1, 1, 1)
        node.output[0] = f"{output}.unbiased"
        addition = helper.make_node("Add", [node.output[0], f"{output}.bias"], [output])
        self.nodes.insert(self.nodes.index(node) + 1, addition)

    def replace_weight(
        self, name: str, operation: str, stored: list[Array], **attributes: int
    ) -> None:
        """Replace a weight with a node that computes it from the `stored` arrays."""
        del self.weights[name]
        names = [f"{name}.{index}" for index in range(len(stored))]
        self.weights.update(zip(names, stored, strict=True))
        node = helper.make_node(operation, names, [name])
        node.attribute.extend(helper.make_attribute(*each) for each in attributes.items())
        self.nodes.insert(0, node)

    def finished(self) -> onnx.ModelProto:
        used = {name for node in self.nodes for name in node.input}
        weights = [
            numpy_helper.from_array(w, name) for name, w in self.weights.items() if name in used
        ]
        old = self._model.graph
        graph = helper.make_graph(self.nodes, old.name, old.input, old.output, weights)
        return helper.make_model(
            graph, opset_imports=self._model.opset_import, ir_version=self._model.ir_version
        )
