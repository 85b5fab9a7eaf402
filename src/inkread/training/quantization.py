"""Turns a float ONNX graph into an INT8 one, by marking tensors with quantize/dequantize pairs."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from inkread.arrays import Array
from inkread.runtime import Runtime

# Without VNNI, a CPU adds pairs of 8-bit products in 16 bits. 7-bit weights cannot overflow that.
LARGEST_WEIGHT = 63
SMALL = 1000  # weights with fewer values are left as they are
OUTLIERS = 5  # percent of the samples that may reach past a tensor's range


def quantize(model: onnx.ModelProto, samples: Sequence[Sequence[Array]]) -> onnx.ModelProto:
    """INT8 convolutions and linear layers, calibrated on `samples`; other weights in 16 bits."""
    model = onnx.load_from_string(model.SerializeToString())
    editor = _Editor(model.graph)
    layers = [node for node in model.graph.node if editor.is_layer(node)]
    ranges = _ranges(model, list(dict.fromkeys(node.input[0] for node in layers)), samples)
    for tensor, (low, high) in ranges.items():
        editor.quantize_activation(tensor, low, high)
    for node in layers:
        editor.quantize_weight(node)
        if node.op_type == "Conv":
            editor.detach_bias(node)
    editor.finish()
    return halve(model)


def halve(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the float weights in 16 bits, which is all that a checkpoint has."""
    model = onnx.load_from_string(model.SerializeToString())
    editor = _Editor(model.graph)
    for name, weight in list(editor.weights.items()):
        if weight.dtype == np.float32 and weight.ndim > 1 and weight.size >= SMALL:
            editor.replace_weight(
                name, "Cast", [weight.astype(np.float16)], to=onnx.TensorProto.FLOAT
            )
    editor.finish()
    return model


def _ranges(
    model: onnx.ModelProto, tensors: list[str], samples: Sequence[Sequence[Array]]
) -> dict[str, tuple[float, float]]:
    probe = onnx.load_from_string(model.SerializeToString())
    del probe.graph.output[:]
    for tensor in tensors:
        probe.graph.node.append(helper.make_node("Identity", [tensor], [f"{tensor}.seen"]))
        probe.graph.output.append(helper.make_empty_tensor_value_info(f"{tensor}.seen"))
    network = Runtime().open(probe.SerializeToString(), precise=True)
    seen = np.array([[(out.min(), out.max()) for out in network(*inputs)] for inputs in samples])
    lows = np.percentile(seen[..., 0], OUTLIERS, axis=0).clip(max=0)
    highs = np.percentile(seen[..., 1], 100 - OUTLIERS, axis=0).clip(min=1e-6)
    return dict(zip(tensors, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


class _Editor:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.nodes = list(graph.node)
        self.weights = {each.name: numpy_helper.to_array(each) for each in graph.initializer}

    def is_layer(self, node: onnx.NodeProto) -> bool:
        if node.op_type not in ("Conv", "Gemm", "MatMul") or node.input[1] not in self.weights:
            return False
        if node.op_type == "Conv":
            return len(self.weights[node.input[1]]) > 1  # not the one-channel text attention
        # Layers that give the final outputs of a head, or follow an LSTM, gain nothing.
        return node.op_type == "Gemm" and self.weights[node.input[1]].size >= SMALL

    def quantize_activation(self, tensor: str, low: float, high: float) -> None:
        """Bytes with a zero point of 0 or 128: other zero points have only slow kernels."""
        scale, zero = (high / 255, 0) if low == 0 else (max(high / 127, -low / 128), 128)
        self.weights[f"{tensor}.scale"] = np.array(scale, np.float32)
        self.weights[f"{tensor}.zero"] = np.array(zero, np.uint8)
        grid = [f"{tensor}.scale", f"{tensor}.zero"]
        users = [index for index, node in enumerate(self.nodes) if tensor in node.input]
        for node in (self.nodes[index] for index in users):
            node.input[:] = [f"{name}.rounded" if name == tensor else name for name in node.input]
        self.nodes[users[0] : users[0]] = [
            helper.make_node("QuantizeLinear", [tensor, *grid], [f"{tensor}.bytes"]),
            helper.make_node("DequantizeLinear", [f"{tensor}.bytes", *grid], [f"{tensor}.rounded"]),
        ]

    def quantize_weight(self, node: onnx.NodeProto) -> None:
        """One scale for each output channel."""
        weight = self.weights[node.input[1]]
        reach = np.abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True)
        scale = np.maximum(reach, 1e-8) / LARGEST_WEIGHT
        stored = [(weight / scale).round().astype(np.int8), scale.ravel()]
        self.replace_weight(node.input[1], "DequantizeLinear", stored, axis=0)

    def detach_bias(self, node: onnx.NodeProto) -> None:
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
        """Compute a weight from `stored` arrays instead of holding it."""
        del self.weights[name]
        names = [f"{name}.{index}" for index in range(len(stored))]
        self.weights.update(zip(names, stored, strict=True))
        node = helper.make_node(operation, names, [name])
        node.attribute.extend(helper.make_attribute(*each) for each in attributes.items())
        self.nodes.insert(0, node)

    def finish(self) -> None:
        nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in self.nodes]
        del self.graph.node[:], self.graph.initializer[:]
        self.graph.node.extend(nodes)
        used = {name for node in nodes for name in node.input}
        self.graph.initializer.extend(
            numpy_helper.from_array(weight, name)
            for name, weight in self.weights.items()
            if name in used
        )
