"""Training and export of the published CRNN."""

import math
from collections.abc import Iterable
from itertools import pairwise

from inkread.core.arrays import Rgb
from inkread.models.frames import HEIGHT, PAPER_WIDTH
from inkread.recognition import crnn
from inkread.synthesis.lines import Shape
from inkread.training.designs import Calibration, TrainingDesign
from inkread.training.graphs import (
    LINES,
    Graph,
    Graphs,
    channels_first,
)
from inkread.training.models.crnn import Crnn, CrnnConfig
from inkread.training.tasks.buckets import Bucket, word_bucket
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.task import Tensors

WIDTHS = PAPER_WIDTH, 200, 280, 400, 560, 800, 1120, 1600


class CrnnTask(RecognizerTask):
    def buckets(self) -> tuple[Bucket, ...]:
        if self.settings.data.alphabet == "alphanumeric":
            return (word_bucket(PAPER_WIDTH),)
        # CRNN reads a line at its own aspect, so it must learn lines near theirs.
        limits = [math.sqrt(low * high) / HEIGHT for low, high in pairwise(WIDTHS)]
        lines = (
            Bucket(
                Shape(HEIGHT, width, int(low * HEIGHT), width // 4, 0.3),
                min(200 / width, 1),
                0.5 if width in (200, 400) else 0,
                (low, high),
            )
            for width, (low, high) in zip(WIDTHS[1:], pairwise([*limits, math.inf]), strict=True)
        )
        return word_bucket(PAPER_WIDTH, (0, limits[0])), *lines

    def forward(self, batch: Tensors) -> Tensors:
        return {"ctc": label_scores(log_probabilities(self.network(batch["images"])), batch)}


def _graphs(model: Crnn) -> Graphs:
    graph = Graph(
        model, lambda x: (model(channels_first(x)).softmax(-1),), LINES, ["probabilities"]
    )
    return {"crnn": graph}


def _calibration(_: Crnn, crops: Iterable[Rgb]) -> Calibration:
    return {"crnn": [[crnn.fit(crop)[None]] for crop in crops]}


DESIGN = TrainingDesign(Crnn, CrnnConfig, CrnnTask, _graphs, _calibration)
