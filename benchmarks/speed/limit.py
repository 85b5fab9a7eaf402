"""How near each network comes to the processor's limit, and what is spent outside them."""

import time
from collections import defaultdict
from math import prod
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnx
from onnx import helper, numpy_helper

import inkread
from inkread.runtime import Runtime, cpu
from inkread.training.quantization import quantize

from . import samples
from .clock import Table, seconds

PAGES = 12
Shapes = tuple[tuple[int, ...], ...]


def limit(work: Path) -> Table:
    """On one thread, over articles and the dense page, once their shapes are known."""
    pages = [np.asarray(samples.article(seed).convert("RGB")) for seed in range(PAGES)]
    dense = inkread.inputs.first_page(samples.sample(work, "dense-600-dpi.png"))
    reader, infer = inkread.Reader(threads=1), cpu._OpenVinoNetwork._infer
    calls: dict[Path, list[tuple[Shapes, float]]] = defaultdict(list)

    def timed(network: cpu._OpenVinoNetwork, inputs: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        started = time.perf_counter()
        outputs = infer(network, inputs)
        shapes = tuple(each.shape for each in inputs)
        calls[network._file].append((shapes, time.perf_counter() - started))
        return outputs

    peak = _peak()
    yield ["Part", "Share of the time", "Billion multiply-adds a second", f"Of {peak / 1e9:.0f}"]
    for title, some in ("dense page", [dense] * 3), ("articles", pages):
        for _ in range(2):
            calls.clear()
            with patch.object(cpu._OpenVinoNetwork, "_infer", timed):
                started = time.perf_counter()
                list(map(reader.read, some))
                whole = time.perf_counter() - started
        spent = {file: sum(taken for _, taken in made) for file, made in calls.items()}
        yield [f"outside the networks, {title}", f"{1 - sum(spent.values()) / whole:.1%}", "", ""]
    for file in sorted(spent, key=spent.__getitem__, reverse=True):
        # Their work is proportional to their input.
        first = calls[file][0][0]
        size = sum(prod(shapes[0]) for shapes, _ in calls[file]) / prod(first[0])
        rate = _multiply_adds(file, first) * size / spent[file]
        yield [file.stem, f"{spent[file] / whole:.1%}", f"{rate / 1e9:.0f}", f"{rate / peak:.0%}"]


def _multiply_adds(file: Path, shapes: Shapes) -> int:
    model = cpu._core().read_model(file)
    model.reshape(dict(enumerate(map(list, shapes[: len(model.inputs)]))))  # without the mask
    total = 0
    for node in model.get_ops():
        kind = node.get_type_name()
        if kind in ("Convolution", "MatMul", "LSTMSequence"):
            given, made = [each.shape for each in node.input_values()], prod(node.output(0).shape)
            if kind == "LSTMSequence":  # four gates, each on the input and the state
                total += made * 4 * (given[4][-1] + given[5][-1])
            else:
                total += made * (
                    prod(list(given[1])[1:]) if kind == "Convolution" else given[0][-1]
                )
    return total


def _peak() -> float:
    """Multiply-adds a second of large INT8 convolutions: the most that the runtime reaches."""
    channels, side, depth = 256, 48, 6
    rng = np.random.default_rng(0)
    nodes, weights = [], []
    for k in range(depth):
        kernel = rng.normal(0, 0.03, (channels, channels, 3, 3)).astype(np.float32)
        weights += [numpy_helper.from_array(kernel, f"w{k}")]
        weights += [numpy_helper.from_array(kernel[:, 0, 0, 0], f"b{k}")]
        nodes += [helper.make_node("Conv", [f"x{k}", f"w{k}", f"b{k}"], [f"y{k}"], pads=[1] * 4)]
        nodes += [helper.make_node("Relu", [f"y{k}"], [f"x{k + 1}"])]
    given = rng.random((1, channels, side, side), np.float32)
    first, last = (
        helper.make_tensor_value_info(f"x{k}", onnx.TensorProto.FLOAT, given.shape)
        for k in (0, depth)
    )
    graph = helper.make_graph(nodes, "peak", [first], [last], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    network = Runtime().open(quantize(model, [[given]]).SerializeToString())
    network(given)
    return depth * given.size * channels * 9 / seconds(lambda: network(given))
