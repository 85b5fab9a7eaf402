"""Fits a probe to the features of one shipped trunk, and writes it as ONNX."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnx
import torch
from examples import UNKNOWN, Example
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from inkread.core.arrays import Array
from inkread.models import model_folder
from inkread.recognition.classifier import Classifier
from inkread.recognition.encoder import Encoder
from inkread.recognition.probe import NO_OUTPUT, TAPS, Probe, ProbeOutput, neighbours
from inkread.runtime import Runtime

HIDDEN, EPOCHS, LINES_AT_ONCE, RATE, DECAY, DROPOUT = 48, 8, 64, 4e-3, 0.05, 0.1
WEIGHTS = torch.tensor([1.0, 0.3])  # of the two outputs in the loss


class Line(NamedTuple):
    features: Array
    labels: Array
    step: float


class _Recorder(Probe):
    """Replaces the probe to record features. An output's `writing` is the index of its record."""

    network = None  # the encoder lists it, but the recorder has none to load

    def __init__(self) -> None:
        self.records: list[tuple[Array, float]] = []

    def __call__(
        self, features: Array, spans: Sequence[slice], steps: Sequence[float]
    ) -> list[ProbeOutput]:
        first = len(self.records)
        self.records += zip((features[s].astype(np.float16) for s in spans), steps, strict=True)
        return [NO_OUTPUT._replace(writing=k) for k in range(first, len(self.records))]


def encoded(examples: Sequence[Example], prefix: str) -> list[Line]:
    model, runtime, recorder = model_folder.load(None, "recognizer"), Runtime(), _Recorder()
    encoder = Encoder(model, prefix, Classifier(model, runtime), runtime, recorder)
    lines = []
    for start in range(0, len(examples), 1000):
        some = examples[start : start + 1000]
        for example, result in zip(some, encoder.read([each.crop for each in some]), strict=True):
            features, step = recorder.records[int(result.transcript.writing)]
            positions = (np.arange(len(features)) + 0.5) * step
            lines.append(Line(features, example.labels(positions, result.transcript.centres), step))
    return lines


class Head(nn.Module):
    def __init__(self, sample: Array) -> None:
        super().__init__()
        self.scale = torch.tensor(1 / (sample.astype(np.float32).std(0) + 0.02))
        self.frame = nn.Linear(sample.shape[1], HIDDEN)
        self.around = nn.Linear(len(TAPS) * HIDDEN, HIDDEN // 2)
        self.logits = nn.Linear(HIDDEN // 2, 2)

    def forward(self, lines: Sequence[Line]) -> Tensor:
        ends = np.cumsum([len(line.features) for line in lines]).tolist()
        taps = neighbours(list(map(slice, [0, *ends], ends)), ends[-1])
        features = torch.cat([torch.from_numpy(line.features) for line in lines]).float()
        kept = nn.functional.dropout(self.scale, DROPOUT, self.training)
        hidden = nn.functional.linear(features, self.frame.weight * kept, self.frame.bias).relu()
        gathered = hidden.index_select(0, torch.from_numpy(taps).flatten()).view(len(taps), -1)
        logits: Tensor = self.logits(self.around(gathered).relu())
        return logits


def fitted(lines: list[Line]) -> Head:
    torch.manual_seed(0)
    head = Head(np.concatenate([line.features for line in lines[::50]]))
    optimizer = torch.optim.AdamW(head.parameters(), RATE, weight_decay=DECAY)
    batches = len(lines) // LINES_AT_ONCE
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, EPOCHS * batches, pct_start=0.1)
    for _ in range(EPOCHS):
        for chosen in torch.randperm(len(lines)).tensor_split(batches):
            some = [lines[k] for k in chosen.tolist()]
            labels = torch.from_numpy(np.concatenate([line.labels for line in some])).float()
            weights = (labels != UNKNOWN) * WEIGHTS
            loss = nn.functional.binary_cross_entropy_with_logits(head(some), labels, weights)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    return head.eval()


def exported(head: Head, prefix: str) -> onnx.ModelProto:
    """With half-precision weights, and the digest of the trunk that it was fitted to."""
    nodes, constants = [], [numpy_helper.from_array(np.array([0, -1]), "flat")]

    def linear(source: str, name: str, weight: Tensor, bias: Tensor) -> None:
        for part, values in (("weight", weight), ("bias", bias)):
            half = f"{name}_{part}_half"
            constants.append(numpy_helper.from_array(values.detach().half().numpy(), half))
            nodes.append(helper.make_node("Cast", [half], [f"{name}_{part}"], to=TensorProto.FLOAT))
        inputs = [source, f"{name}_weight", f"{name}_bias"]
        nodes.append(helper.make_node("Gemm", inputs, [name], transB=1))

    linear("features", "frame", head.frame.weight * head.scale, head.frame.bias)
    nodes.append(helper.make_node("Relu", ["frame"], ["hidden"]))
    nodes.append(helper.make_node("Gather", ["hidden", "taps"], ["gathered"]))
    nodes.append(helper.make_node("Reshape", ["gathered", "flat"], ["rows"]))
    linear("rows", "around", head.around.weight, head.around.bias)
    nodes.append(helper.make_node("Relu", ["around"], ["mixed"]))
    linear("mixed", "logits", head.logits.weight, head.logits.bias)
    value = helper.make_tensor_value_info
    inputs = [
        value("features", TensorProto.FLOAT, ["frames", head.frame.in_features]),
        value("taps", TensorProto.INT32, ["frames", len(TAPS)]),
    ]
    outputs = [value("logits", TensorProto.FLOAT, ["frames", 2])]
    graph = helper.make_graph(nodes, "probe", inputs, outputs, constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    files = (model_folder.SHIPPED / f"{prefix}{name}.onnx" for name in ("visual", "context"))
    model.doc_string = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return model
