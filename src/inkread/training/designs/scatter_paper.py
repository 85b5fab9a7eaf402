"""Training and export of the published SCATTER, which reads words of one size."""

from collections.abc import Iterable

import torch
from torch import Tensor

from inkread.core.arrays import Rgb
from inkread.core.imaging import resize
from inkread.datasets import spread
from inkread.models.frames import HEIGHT
from inkread.training.designs import Calibration, TrainingDesign
from inkread.training.designs.scatter_graphs import decoder_graphs, rectifier_graph
from inkread.training.export import CALIBRATION_LINES
from inkread.training.graphs import (
    BATCH,
    Graph,
    Graphs,
    Outputs,
    channels_first,
    example_image,
)
from inkread.training.models.paper_scatter import PaperScatter, PaperScatterConfig
from inkread.training.models.trunk import join
from inkread.training.settings import TomlTable
from inkread.training.tasks import line_losses
from inkread.training.tasks.buckets import Bucket, word_bucket
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.line_rows import loaded
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.task import Tensors


class PaperScatterTask(RecognizerTask):
    network: PaperScatter
    reads_lines = False

    def buckets(self) -> list[Bucket]:
        return [word_bucket(self.network.config.width)]

    def config_from_data(self) -> TomlTable:
        if not self.rows or self.inputs.old:
            return {}
        lines = loaded(spread(self.rows, CALIBRATION_LINES), self.inputs.warn)
        aspects = [line.image.shape[1] / line.image.shape[0] for _, line in lines]
        return {"widest": round(1.25 * max(aspects, default=1), 1)}

    def forward(self, batch: Tensors) -> Tensors:
        return loss_terms(self.network, self.settings.loss, batch)


def loss_terms(network: PaperScatter, weights: dict[str, float], batch: Tensors) -> Tensors:
    visual, contexts = network(network.rectifier(batch["images"]))
    previous, wanted, counted = line_losses.teacher_forcing(batch)
    embedded = network.embed(previous)
    blocks = list(zip(network.decoders, contexts, strict=True))
    *earlier, last = (
        line_losses.negative_log_likelihood(
            decoder(join(visual, context), embedded)[0], wanted, counted
        )
        for decoder, context in (blocks if weights["intermediate"] else blocks[-1:])
    )
    scores = label_scores(log_probabilities(network.visual_ctc(visual)), batch)
    intermediate = {"intermediate": torch.stack(earlier).sum()} if earlier else {}
    return {"visual": scores, "decoder": last} | intermediate


def _graphs(model: PaperScatter) -> Graphs:
    def encode(lines: Tensor) -> Outputs:
        visual, contexts = model(channels_first(lines))
        return (join(visual, contexts[-1]),)

    size = HEIGHT, model.config.width
    return {
        "rectifier": rectifier_graph(model, size),
        "encoder": Graph(model, encode, {"lines": (example_image(*size), BATCH)}, ["features"]),
        **decoder_graphs(model, model.embed, lambda logits: logits.softmax(-1)),
    }


def _calibration(model: PaperScatter, crops: Iterable[Rgb]) -> Calibration:
    return {"encoder": [[resize(crop, model.config.width, HEIGHT)[None]] for crop in crops]}


DESIGN = TrainingDesign(PaperScatter, PaperScatterConfig, PaperScatterTask, _graphs, _calibration)
