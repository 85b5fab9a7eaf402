"""Sampled softmax: a softmax over only the classes that matter to a batch.

A trained network gives nearly all 9,000 classes a probability near 0, yet on a CPU their softmax
takes longer than the ResNet.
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


class SampledClasses(NamedTuple):
    classes: Tensor | slice
    rows: Tensor
    bias: Tensor
    batch: Tensors  # with its labels renumbered as indices into `classes`

    def logits(self, embeddings: Tensor) -> Tensor:
        return functional.linear(embeddings, self.rows, self.bias)


def sample_classes(
    classifier: nn.Linear, embeddings: Sequence[Tensor], batch: Tensors, count: int
) -> SampledClasses:
    """The labels, the `count` classes nearest to a frame's top logit, and `count` random ones.

    The random ones represent the rest, whose logits would otherwise grow. A count of 0 takes all.
    """
    total = classifier.out_features
    if not 0 < 2 * count < total:
        return SampledClasses(slice(None), classifier.weight, classifier.bias, batch)
    with torch.no_grad():
        frames = torch.cat(list(embeddings)).flatten(0, 1)
        weight, bias = (each.to(frames.dtype) for each in (classifier.weight, classifier.bias))
        logits = (
            functional.linear(part, weight, bias) for part in torch.split(frames, FRAMES_AT_ONCE)
        )
        margins = torch.stack([each.sub_(each.amax(1, keepdim=True)).amax(0) for each in logits])
    labels = (batch[name].flatten() for name in LABELS)
    chosen = torch.cat([margins.amax(0).topk(count).indices, *labels])
    classes = torch.unique(torch.cat([chosen, torch.randperm(total)[:count]]))
    correction = math.log(total / count) * ~torch.isin(classes, chosen)
    renumbered = {name: torch.searchsorted(classes, batch[name]) for name in LABELS}
    rows, bias = classifier.weight[classes], classifier.bias[classes] + correction
    return SampledClasses(classes, rows, bias, batch | renumbered)
