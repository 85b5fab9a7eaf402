"""Adds the mask between packed lines to an ONNX graph, as `lines.add_mask` does for OpenVINO."""

from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array

from inkread.runtime.masking import GraphNode, mask_strides


def with_mask(file: Path | bytes) -> bytes:
    """The graph with a second input, which is 0 for each column between two lines."""
    model = onnx.load_model_from_string(file.read_bytes() if isinstance(file, Path) else file)
    graph = model.graph
    graph.input.append(make_tensor_value_info("mask", onnx.TensorProto.UINT8, ["columns"]))
    nodes = [make_node("Cast", ["mask"], ["mask/1"], to=onnx.TensorProto.FLOAT)]
    thinned = {1}
    strides = list(mask_strides(map(_described, graph.node)))
    for index, (node, stride) in enumerate(zip(graph.node, strides, strict=True)):
        if stride:
            if stride not in thinned:
                thinned.add(stride)
                bounds = {"start": 0, "stop": 2**31 - 1, "axis": 0, "step": stride}
                names = [f"mask/{stride}/{name}" for name in bounds]
                values = np.array(list(bounds.values()), np.int64)[:, None]
                graph.initializer.extend(map(from_array, values, names))
                nodes.append(make_node("Slice", ["mask/1", *names], [f"mask/{stride}"]))
            masked = f"masked/{index}"
            nodes.append(make_node("Mul", [node.input[0], f"mask/{stride}"], [masked]))
            node.input[0] = masked
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    serialized: bytes = model.SerializeToString()
    return serialized


def _described(node: onnx.NodeProto) -> GraphNode:
    if node.op_type != "Conv":
        return GraphNode(node.input, node.output)
    own = {each.name: each.ints for each in node.attribute}
    stride, padding = own.get("strides", (1, 1))[1], own.get("pads", (0, 0))[1]
    return GraphNode(node.input, node.output, stride, padding)
