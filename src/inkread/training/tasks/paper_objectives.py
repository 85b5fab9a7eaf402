"""What the published CRNN and SCATTER minimize. Each term is a mean over the words of a batch."""

import torch

from inkread.training.models import Crnn, PaperScatter
from inkread.training.models.trunk import join
from inkread.training.tasks import line_losses
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.task import Mean, Tensors


class PaperObjective:
    def __init__(self, network: Crnn | PaperScatter, weights: dict[str, float]) -> None:
        self._network, self._weights = network, weights

    def forward(self, batch: Tensors) -> Tensors:
        network = self._network
        if isinstance(network, Crnn):
            return {"ctc": label_scores(log_probabilities(network(batch["images"])), batch)}
        visual, contexts = network(network.rectifier(batch["images"]))
        previous, wanted, counted = line_losses.spelling_steps(batch)
        embedded = network.embed(previous)
        blocks = list(zip(network.decoders, contexts, strict=True))
        *earlier, last = (
            line_losses.negative_log_likelihood(
                decoder(join(visual, context), embedded)[0], wanted, counted
            )
            for decoder, context in (blocks if self._weights["intermediate"] else blocks[-1:])
        )
        scores = label_scores(log_probabilities(network.visual_ctc(visual)), batch)
        intermediate = {"intermediate": torch.stack(earlier).sum()} if earlier else {}
        return {"visual": scores, "decoder": last} | intermediate

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        words = torch.ones_like(batch["length"]).sum()
        return {
            name: Mean(line_losses.ctc([each], batch).sum() if each.ndim else each, words)
            for name, each in outputs.items()
        }
