"""Replays a training step as CUDA graphs."""

from collections.abc import Callable

import torch

from inkread.training.tasks.task import Tensors


class GraphedStep:
    """The forward and backward pass for one batch shape. Each has thousands of tiny kernels."""

    def __init__(self, forward: Callable[[Tensors], Tensors], batch: Tensors) -> None:
        self._batch = {name: value.clone() for name, value in batch.items()}
        warmup = [each for each in forward(self._batch).values() if each.requires_grad]
        torch.autograd.backward(warmup, [torch.zeros_like(each) for each in warmup])  # tunes cuDNN
        del warmup
        stream = torch.cuda.current_stream()
        self._forward, self._backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._forward, stream=stream, capture_error_mode="thread_local"):
            self._outputs = forward(self._batch)
        differentiable = {name: each for name, each in self._outputs.items() if each.requires_grad}
        self._gradients = {name: torch.zeros_like(each) for name, each in differentiable.items()}
        with torch.cuda.graph(
            self._backward, self._forward.pool(), stream, capture_error_mode="thread_local"
        ):
            torch.autograd.backward(list(differentiable.values()), list(self._gradients.values()))

    def forward(self, batch: Tensors) -> Tensors:
        for name, value in batch.items():
            self._batch[name].copy_(value)
        self._forward.replay()
        return {
            name: each.detach().clone().requires_grad_() for name, each in self._outputs.items()
        }

    def backward(self, outputs: Tensors) -> None:
        """Backpropagates the gradients of `outputs` to the weights."""
        for name, gradient in self._gradients.items():
            reached = outputs[name].grad
            if reached is None:
                gradient.zero_()
            else:
                gradient.copy_(reached)
        self._backward.replay()
