"""Runs a trunk (ResNet, then BiLSTM) on crops of any size, and decodes its frames by CTC."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.imaging import resize
from inkread.core.transcript import Transcript
from inkread.models import frames
from inkread.models.frames import HEIGHT, PADDING, STRIDE
from inkread.models.model_folder import Model
from inkread.recognition import ctc, unread
from inkread.recognition.classifier import Classifier, TopClasses
from inkread.recognition.probe import NO_OUTPUT, Probe
from inkread.runtime import Runtime
from inkread.runtime.packing import PackedRow, pack, padded_length

SQUEEZE = 0.9  # lines are read just as well at this fraction of their width
STRETCH, SHORT = 1.15, 96  # but a word is read better with more frames, up to this width in px
NARROWEST = 16
END_PADDING = 4
# The ResNet takes a longer line in windows. Half their overlap exceeds a frame's receptive field.
WIDEST, OVERLAP = 2048, 160
# Features are kept only below this length and probability. Every rescored word must be within both.
MAX_DECODED_FRAMES, CERTAIN = 64, 0.99
FRAMES_AT_ONCE = 2048  # more would add memory but little speed
# An LSTM is twice as fast per row on many rows as on one: a call's overhead is 0.7 of a row.
# Each input shape keeps 2 MB of memory, so only a few row counts are used.
ROW_COUNTS, ROW_OVERHEAD, ROW_STEP = (1, 3, 6), 0.7, 32


@dataclass(frozen=True, eq=False)
class Encoded:
    """A transcript and the frames behind it, which rescoring needs.

    Long and certain lines never reach the decoder, so their features are dropped to bound memory.
    """

    transcript: Transcript
    top: TopClasses | None = None
    features: Array = field(default_factory=lambda: np.zeros(0))
    doubt: float = 0.0  # see `ctc.BestPath`
    step: float = 0.0  # a frame's share of the crop


class _LineInput(NamedTuple):
    windows: list[Rgb]
    filled: int  # the width of the crop in it, without padding
    rectified: bool = False


class Encoder:
    def __init__(
        self,
        model: Model,
        prefix: str,
        classifier: Classifier,
        runtime: Runtime,
        probe: Probe | None = None,
    ) -> None:
        """`prefix` selects the trunk: "" for the full one, or "skimmer_"."""
        self._visual = runtime.open_for_lines(model.networks[f"{prefix}visual"])
        self._context = runtime.open(model.networks[f"{prefix}context"], bf16=True)
        self._classifier, self._runtime, self._probe = classifier, runtime, probe
        self.networks = [self._visual.network, self._context, *classifier.networks]
        self.networks += [probe.network] if probe else []

    def read(self, crops: Sequence[Rgb]) -> list[Encoded]:
        """The result for a crop does not depend on the other crops."""
        return self._read_all(crops, self._fit)

    def read_rectified(self, lines: Sequence[Rgb]) -> list[Encoded]:
        return self._read_all(lines, lambda line: _LineInput([line], line.shape[1], rectified=True))

    def _read_all(self, crops: Sequence[Rgb], fit: Callable[[Rgb], _LineInput]) -> list[Encoded]:
        """Gives each core an equal share. One runs Python while the others run networks."""
        lengths = [HEIGHT * crop.shape[1] // (STRIDE * len(crop)) for crop in crops]
        threads = self._runtime.threads
        count = threads * math.ceil((sum(lengths) + len(crops)) / FRAMES_AT_ONCE / threads)
        parts = [[slot.line for slot in row] for row in pack(lengths, count)]
        found = self._runtime.map(lambda part: self._read([fit(crops[k]) for k in part]), parts)
        results = dict(zip(chain(*parts), chain(*found), strict=True))
        return [results[index] for index in range(len(crops))]

    def _read(self, lines: list[_LineInput]) -> list[Encoded]:
        parts = iter(self._visual([window for line in lines for window in line.windows]))
        visuals = [_joined(list(islice(parts, len(line.windows)))) for line in lines]
        spans, in_lines, (embeddings, cues, features) = self._run_context(visuals)
        top = self._classifier.top_classes(embeddings, cues[:, frames.HANZI], in_lines)
        steps = [STRIDE / line.filled for line in lines]
        probed = self._probe(features, spans, steps) if self._probe else [NO_OUTPUT] * len(lines)
        paths, results = ctc.best_paths(top, spans), []
        for line, span, step, path, probe_output in zip(
            lines, spans, steps, paths, probed, strict=True
        ):
            length = span.stop - span.start
            means = (cues[span].sum(0, float) / length).tolist()
            transcript = Transcript(
                self._classifier.text(path.classes.tolist()),
                path.probability,
                path.confidences,
                (path.frames + 0.5) * step,
                means[frames.UPSIDE_DOWN],
                means[frames.SIDEWAYS],
                *probe_output,
            )
            transcript = unread.verified(transcript, step)
            needed = line.rectified or (length <= MAX_DECODED_FRAMES and path.probability < CERTAIN)
            own = TopClasses(*(part[span] for part in top))
            kept = features[span if needed else slice(0)].copy()
            results.append(Encoded(transcript.tidied(), own, kept, path.doubt, step))
        return results

    def _run_context(self, visuals: list[Array]) -> tuple[list[slice], Array, list[Array]]:
        """Runs the BiLSTM on packed rows. A gap frame resets its state between two lines.

        Gives each line's span, a mask of the frames in lines, and the outputs (frames, channels).
        """
        lengths = [len(visual) for visual in visuals]
        rows = min((pack(lengths, count) for count in ROW_COUNTS), key=_cost)
        shape = len(rows), padded_length(rows[0], ROW_STEP), -1
        spans = [slice(0)] * len(visuals)
        packed = np.zeros((shape[0] * shape[1], visuals[0].shape[1]), np.float32)
        gaps = np.ones(len(packed), np.float32)
        for start, row in zip(range(0, len(packed), shape[1]), rows, strict=True):
            for line, place in row:
                spans[line] = span = slice(start + place.start, start + place.stop)
                packed[span], gaps[span] = visuals[line], 0
        outputs = self._context(packed.reshape(shape), gaps.reshape(shape))
        return spans, gaps == 0, [each.reshape(len(packed), -1) for each in outputs]

    def _fit(self, crop: Rgb) -> _LineInput:
        """Stretches a crop to fill its windows, so that no time goes to padding."""
        natural = crop.shape[1] * HEIGHT / crop.shape[0]
        wanted = max(natural * SQUEEZE, min(natural * STRETCH, SHORT)) + END_PADDING
        count = max(math.ceil((wanted - OVERLAP) / (WIDEST - OVERLAP)), 1)
        size = max(self._visual.width_for((wanted + (count - 1) * OVERLAP) / count), HEIGHT)
        starts = [index * (size - OVERLAP) for index in range(count)]
        line = np.full((HEIGHT, starts[-1] + size, 3), PADDING, np.uint8)
        filled = min(line.shape[1] - END_PADDING, max(round(1.3 * natural), NARROWEST))
        line[:, :filled] = resize(crop, filled, HEIGHT)
        return _LineInput([line[:, start : start + size] for start in starts], filled)


def _cost(rows: list[PackedRow]) -> float:
    return (len(rows) + ROW_OVERHEAD) * padded_length(rows[0], ROW_STEP)


def _joined(parts: list[Array]) -> Array:
    """The features of a line, from those of its overlapping windows."""
    half = OVERLAP // STRIDE // 2
    inner = (part[half:-half] for part in parts)
    return parts[0] if len(parts) == 1 else np.vstack([parts[0][:half], *inner, parts[-1][-half:]])
