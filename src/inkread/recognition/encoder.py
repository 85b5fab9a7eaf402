"""Runs a trunk on crops of any size and reads its frames by CTC."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inkread import frames
from inkread.arrays import Array, Rgb
from inkread.frames import HEIGHT, PADDING, STRIDE
from inkread.imaging import nearest_size, resize
from inkread.recognition import ctc
from inkread.recognition.classifier import Classifier, Peaks
from inkread.runtime import Network, Runtime
from inkread.transcript import Transcript

WIDTH_STEP = 16
END_PADDING = 4
WIDEST, OVERLAP = 1024, 160  # longer lines are read in overlapping windows
BATCH = 4


@dataclass(frozen=True, eq=False)
class View:
    """A transcript and the frames behind it, which a second opinion needs."""

    transcript: Transcript
    embeddings: Array
    features: Array | None  # the decoder's input, which the skimmer does not give


class _Fitted(NamedTuple):
    windows: list[Rgb]
    width: int  # that the crop fills


class _Encoded(NamedTuple):
    embeddings: Array
    cues: Array
    features: Array | None = None


class Encoder:
    def __init__(self, trunk: Network, classifier: Classifier, runtime: Runtime) -> None:
        self._trunk, self._classifier, self._runtime = trunk, classifier, runtime

    def read(self, crops: Sequence[Rgb], squeeze: float = 1.0) -> list[View]:
        """Each crop is read at about `squeeze` times its width, whatever else is in the batch."""
        return self._read([_fit(crop, squeeze) for crop in crops])

    def read_rectified(self, lines: Sequence[Rgb]) -> list[View]:
        return self._read([_Fitted([line], line.shape[1]) for line in lines])

    def _read(self, lines: list[_Fitted]) -> list[View]:
        encoded = iter(self._encode([window for line in lines for window in line.windows]))
        return [self._view([next(encoded) for _ in line.windows], line.width) for line in lines]

    def _encode(self, lines: list[Rgb]) -> list[tuple[_Encoded, Peaks]]:
        def run(batch: list[int]) -> list[_Encoded]:
            outputs = self._trunk(np.stack([lines[index] for index in batch]))
            return [_Encoded(*parts) for parts in zip(*outputs, strict=True)]

        batches = _batches([line.shape[1] for line in lines])
        found: dict[int, _Encoded] = {}
        for batch, outputs in zip(batches, self._runtime.map(run, batches), strict=True):
            found.update(zip(batch, outputs, strict=True))
        encoded = [found[index] for index in range(len(lines))]
        if not encoded:
            return []
        peaks = self._classifier.peaks(
            np.concatenate([each.embeddings for each in encoded]),
            np.concatenate([each.cues[:, frames.HANZI] for each in encoded]),
        )
        bounds = np.cumsum([0, *(len(each.cues) for each in encoded)]).tolist()
        return [
            (each, Peaks(*(part[start:stop] for part in peaks)))
            for each, (start, stop) in zip(encoded, pairwise(bounds), strict=True)
        ]

    def _view(self, windows: list[tuple[_Encoded, Peaks]], width: int) -> View:
        encoded, peaks = windows[0] if len(windows) == 1 else _stitch(windows)
        path = ctc.best_path(peaks)
        cues = (encoded.cues.sum(0) / len(encoded.cues)).tolist()
        transcript = Transcript(
            self._classifier.text(path.classes.tolist()),
            path.probability,
            path.confidences,
            (path.frames + 0.5) * (STRIDE / width),
            cues[frames.UPSIDE_DOWN],
            cues[frames.SIDEWAYS],
        )
        return View(transcript, encoded.embeddings, encoded.features)


def _fit(crop: Rgb, squeeze: float) -> _Fitted:
    """Stretch a crop to fill windows of one of the few widths, so that no time goes to padding."""
    natural = crop.shape[1] * HEIGHT / crop.shape[0]
    wanted = max(natural * squeeze, min(natural, 2 * HEIGHT)) + END_PADDING
    count = max(math.ceil((wanted - OVERLAP) / (WIDEST - OVERLAP)), 1)
    size = max(nearest_size((wanted + (count - 1) * OVERLAP) / count, WIDTH_STEP), HEIGHT)
    starts = [index * (size - OVERLAP) for index in range(count)]
    line = np.full((HEIGHT, starts[-1] + size, 3), PADDING, np.uint8)
    width = min(line.shape[1] - END_PADDING, max(round(1.3 * natural), WIDTH_STEP))
    line[:, :width] = resize(crop, width, HEIGHT)
    return _Fitted([line[:, start : start + size] for start in starts], width)


def _stitch(windows: list[tuple[_Encoded, Peaks]]) -> tuple[_Encoded, Peaks]:
    """Join windows where both see a gap between characters, near the middle of their overlap."""
    shared, edge = OVERLAP // STRIDE, OVERLAP // STRIDE // 4
    bounds = [0]
    for (_, left), (_, right) in pairwise(windows):
        gap = np.convolve(left.blank[-shared:] * right.blank[:shared], [1, 2, 1], "same")
        seam = edge + int(gap[edge:-edge].argmax())
        bounds += [len(left.blank) - shared + seam, seam]
    bounds.append(len(windows[-1][1].blank))
    pieces = [
        [part[start:stop] for part in (encoded.embeddings, encoded.cues, *peaks)]
        for (encoded, peaks), start, stop in zip(windows, bounds[::2], bounds[1::2], strict=True)
    ]
    embeddings, cues, *peaks = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    return _Encoded(embeddings, cues), Peaks(*peaks)


def _batches(widths: list[int]) -> list[list[int]]:
    """Indices of lines with the same width, BATCH at a time or alone, widest first."""
    by_width = defaultdict(list)
    for index, width in enumerate(widths):
        by_width[width].append(index)
    batches = []
    for _, alike in sorted(by_width.items(), reverse=True):
        full = len(alike) // BATCH * BATCH
        batches += [alike[start : start + BATCH] for start in range(0, full, BATCH)]
        batches += [[index] for index in alike[full:]]
    return batches
