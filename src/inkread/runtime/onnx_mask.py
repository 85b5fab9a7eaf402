"""The mask between packed lines, for ONNX Runtime. `lines.add_mask` is the same for OpenVINO."""

from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array


def with_mask(file: Path | bytes) -> bytes:
    """The graph with a second input, which is 0 for each column between two lines."""
    model = onnx.load_model_from_string(file.read_bytes() if isinstance(file, Path) else file)
    graph = model.graph
    graph.input.append(make_tensor_value_info("mask", onnx.TensorProto.UINT8, ["columns"]))
    nodes = [make_node("Cast", ["mask"], ["mask/1"], to=onnx.TensorProto.FLOAT)]
    strides: dict[str, int] = {}
    thinned = {1}
    for index, node in enumerate(graph.node):
        stride = max((strides.get(name, 0) for name in node.input), default=0)
        if node.op_type == "Conv":
            own = {each.name: each.ints for each in node.attribute}
            if stride and own.get("pads", (0, 0))[1]:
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
            stride = max(stride, 1) * own.get("strides", (1, 1))[1]
        strides.update(dict.fromkeys(node.output, stride))
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    serialized: bytes = model.SerializeToString()
    return serialized
