"""A small classifier on a trunk's features, which finds the writing that CTC leaves blank.

The recognizer is trained to give nothing for other scripts, but its features still tell them from
paper, rules and icons. `recipes/unread` fits one probe to each of the shipped trunks.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array
from inkread.core.transcript import UnreadRun
from inkread.models.model_folder import SHIPPED, Model
from inkread.runtime import Runtime

TAPS = np.array([-16, -8, -4, -2, 0, 2, 4, 8, 16])  # offsets of the frames that an output sees
FOREIGN, WRITING = 0, 1  # the logits of a frame
# A run is consecutive logits above THRESHOLD. It needs a peak of MIN_PEAK and a sum of MIN_SUM.
THRESHOLD, MIN_PEAK, MIN_SUM = 0.0, 3.0, 8.0


class ProbeOutput(NamedTuple):
    writing: float
    unread: tuple[UnreadRun, ...]


NO_OUTPUT = ProbeOutput(0.0, ())


def is_fitted_to(model: Model) -> bool:
    """Whether the probes apply: they are fitted to the features of the shipped weights only."""
    return "context" in model.networks and model.networks["context"].parent == SHIPPED


def file_of(prefix: str) -> Path:
    """The probe of the trunk whose networks have this `prefix`."""
    return Path(__file__).with_name(f"{prefix}probe.onnx")


def neighbours(spans: Sequence[slice], count: int) -> Array:
    """For each of `count` frames, the index of each tap. Taps are clipped to the frame's line."""
    first, last = np.zeros((2, count, 1), np.int32)
    for span in spans:
        first[span], last[span] = span.start, span.stop - 1
    taps: Array = (np.arange(count)[:, None] + TAPS).clip(first, last).astype(np.int32)
    return taps


class Probe:
    def __init__(self, prefix: str, runtime: Runtime) -> None:
        self.network = runtime.open(file_of(prefix))

    def __call__(
        self, features: Array, spans: Sequence[slice], steps: Sequence[float]
    ) -> list[ProbeOutput]:
        """`spans` are the frames of each line, and `steps` a frame's share of each crop."""
        (logits,) = self.network(features, neighbours(spans, len(features)))
        return [probe_output(logits[span], step) for span, step in zip(spans, steps, strict=True)]


def probe_output(logits: Array, step: float) -> ProbeOutput:
    """Finds the unread runs in the logits (frames, 2) of one line."""
    foreign, runs = logits[:, FOREIGN], []
    if foreign.max() >= MIN_PEAK:
        bounds = np.flatnonzero(np.diff(foreign > THRESHOLD, prepend=False, append=False))
        for start, stop in bounds.reshape(-1, 2).tolist():
            peak = float(foreign[start:stop].max())
            if peak >= MIN_PEAK and foreign[start:stop].sum() >= MIN_SUM:
                runs.append(UnreadRun(start * step, stop * step, 1 / (1 + math.exp(-peak))))
    return ProbeOutput(float(logits[:, WRITING].sum()) / len(logits), tuple(runs))
