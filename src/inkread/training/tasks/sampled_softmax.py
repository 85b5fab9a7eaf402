"""Sampled softmax: a softmax over only the classes that matter to a batch.

A trained network gives nearly all 11,000 classes a probability near 0, yet their softmax takes
longer than the ResNet.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkread.training.tasks.task import Tensors

LABELS = "classes", "others"
FRAMES_AT_ONCE = 128  # their logits stay in the processor's cache
ALIGNMENT = 64  # classes; a GPU multiplies matrices of odd sizes several times more slowly
GPU_ROOM = 4


class SampledClasses(NamedTuple):
    classes: Tensor | slice
    rows: Tensor
    bias: Tensor
    batch: Tensors  # with its labels renumbered as indices into `classes`

    def logits(self, embeddings: Tensor) -> Tensor:
        return functional.linear(embeddings, self.rows, self.bias)


def room_on_gpu(count: int) -> int:
    """How many different labels a batch may have."""
    return GPU_ROOM * count - count // 2 - 1


def sample_classes(
    classifier: nn.Linear, embeddings: Sequence[Tensor], batch: Tensors, count: int
) -> SampledClasses:
    """The labels, the `count` classes nearest to a frame's top logit, and `count` random ones.

    The random ones represent the rest, whose logits would otherwise grow. A count of 0 takes all.
    A CUDA graph needs a fixed shape, so on a GPU random ones fill up to `GPU_ROOM * count`.
    """
    total, on_cpu = classifier.out_features, classifier.weight.is_cpu
    labels = torch.cat([batch[name].flatten() for name in LABELS])
    size = len(torch.unique(labels)) + 2 * count if on_cpu else GPU_ROOM * count
    if not count or size >= total:
        return SampledClasses(slice(None), classifier.weight, classifier.bias, batch)
    margins = _margins(classifier, torch.cat(list(embeddings)).flatten(0, 1))
    order = margins.index_fill_(0, labels, math.inf).argsort(descending=True)
    certain = (margins.isposinf().sum() + count).clamp(max=size - count // 2 - 1)
    # Even steps through the ranking vary less than independent draws.
    ranks, step = torch.arange(size, device=order.device), (total - certain) / (size - certain)
    drawn = certain + ((ranks - certain + torch.rand_like(step)) * step).long()
    ranks = torch.where(ranks < certain, ranks, drawn.clamp(max=total - 1))
    classes, places = order.index_select(0, ranks).sort()
    correction = step.log() * (places >= certain)
    renumbered = {name: torch.searchsorted(classes, batch[name]) for name in LABELS}
    rows, bias = (each.index_select(0, classes) for each in (classifier.weight, classifier.bias))
    return SampledClasses(classes, rows, bias + correction, batch | renumbered)


@torch.no_grad()
def _margins(classifier: nn.Linear, frames: Tensor) -> Tensor:
    """For each class, the least distance of its logit from the top one in any frame."""
    spare = -classifier.out_features % ALIGNMENT
    weight = functional.pad(classifier.weight, (0, 0, 0, spare)).to(frames.dtype)
    bias = functional.pad(classifier.bias, (0, spare), value=-1e4).to(frames.dtype)
    parts = torch.split(frames, FRAMES_AT_ONCE) if frames.is_cpu else [frames]
    logits = (functional.linear(part, weight, bias) for part in parts)
    margins = torch.stack([each.sub_(each.amax(1, keepdim=True)).amax(0) for each in logits])
    return margins.amax(0)[: classifier.out_features].float()
