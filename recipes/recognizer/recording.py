"""Replays a training step as CUDA graphs."""

import torch
from losses import forward
from torch import Tensor

from inkread.training.models.scatter import Scatter


class Recording:
    """The forward and backward pass for one batch shape. Each is thousands of tiny kernels."""

    def __init__(self, model: Scatter, batch: dict[str, Tensor]) -> None:
        self.batch = {name: value.clone() for name, value in batch.items()}
        sum(
            term.sum() * 0 for term in forward(model, self.batch).values()
        ).backward()  # lets cuDNN tune itself
        options = {"stream": torch.cuda.current_stream(), "capture_error_mode": "thread_local"}
        self.there, self.back = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.there, **options):
            self.terms = forward(model, self.batch)
        self.gradients = [torch.zeros_like(term) for term in self.terms.values()]
        with torch.cuda.graph(self.back, pool=self.there.pool(), **options):
            torch.autograd.backward(list(self.terms.values()), self.gradients)

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        for name, value in batch.items():
            self.batch[name].copy_(value)
        self.there.replay()
        return {name: term.detach().clone().requires_grad_() for name, term in self.terms.items()}

    def backward(self, terms: dict[str, Tensor]) -> None:
        torch._foreach_copy_(self.gradients, [term.grad for term in terms.values()])
        self.back.replay()
