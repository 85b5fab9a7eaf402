"""The losses that all recognizers share: CTC, and a decoder's negative log-likelihood."""

import torch
from torch import Tensor
from torch.nn import functional

from inkread.recognition.attention import MAX_LENGTH
from inkread.training.tasks.task import ON_HOST, Mean, Tensors


def log_probabilities(logits: Tensor) -> Tensor:
    return logits.log_softmax(-1, dtype=torch.float32)


def label_scores(scores: Tensor, batch: Tensors) -> Tensor:
    """Log-probabilities of the blank and of each label character: CTC needs no other class."""
    wanted = torch.cat([batch["classes"], batch["others"]], 1)
    own, other = scores.gather(2, wanted[:, None].expand(-1, scores.shape[1], -1)).chunk(2, 2)
    return torch.where(batch["others"][:, None] > 0, torch.logaddexp(own, other), own)


def ctc(heads: list[Tensor], batch: Tensors) -> Tensor:
    """-log p(l|y), as (heads, lines), from each head's `label_scores`."""
    scores, count = torch.cat(heads), len(heads)
    slots, lengths = batch["slots"].repeat(count, 1), batch[ON_HOST].repeat(count)
    frames = torch.full_like(lengths, scores.shape[1])
    losses = functional.ctc_loss(scores.transpose(0, 1), slots, frames, lengths, reduction="none")
    mass = scores.exp().sum((1, 2))  # corrects torch's gradient, which assumes a full softmax
    return (losses - mass + mass.detach()).view(count, -1)


def means_per_word(outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
    """The papers' losses. Each output is a CTC head's `label_scores`, or a sum over the batch."""
    words = torch.ones_like(batch["length"]).sum()
    return {
        name: Mean(ctc([each], batch).sum() if each.ndim else each, words)
        for name, each in outputs.items()
    }


def teacher_forcing(batch: Tensors) -> tuple[Tensor, Tensor, Tensor]:
    """For each step of a decoder: the previous class, the target, and a mask for the loss."""
    lengths = batch["length"]
    # CUDA graphs need fixed shapes, but a CPU can stop after the longest label.
    longest = int(lengths.max()) if lengths.device.type == "cpu" else MAX_LENGTH
    classes = functional.pad(batch["classes"], (0, 1))[:, : min(longest, MAX_LENGTH) + 2]
    steps = torch.arange(classes.shape[1] - 1, device=classes.device)
    return classes[:, :-1], classes[:, 1:], (steps <= lengths[:, None]).float()


def negative_log_likelihood(logits: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
    return -(log_probabilities(logits).gather(2, wanted[..., None])[..., 0] * counted).sum()
