"""A training step, the same for every preset."""

import torch
from torch import nn

from inkread.core.errors import TrainingError
from inkread.synthesis.random_values import seed_all
from inkread.training.cuda_graphs import GraphedStep
from inkread.training.distributed import ProcessGroup
from inkread.training.optimizers import Optimizer
from inkread.training.run_folder import State
from inkread.training.settings import Settings
from inkread.training.tasks.task import RandomStream, Task, Tensors

LOSS_SCALE = 512  # cuDNN's LSTM may run in float16, where small gradients vanish


class Trainer:
    """A step depends only on the weights, the optimizer and its number, so resuming is exact."""

    def __init__(self, task: Task, settings: Settings, group: ProcessGroup) -> None:
        self.task, self.settings, self.group = task, settings, group
        self._network = task.network.to(group.device)
        self._half = _uses_bfloat16(settings, group.device)
        for module in self._network.modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)
        self.optimizer = Optimizer(self._network, settings.optimizer, self._half)
        self._norms = [each for each in self._network.modules() if isinstance(each, nn.BatchNorm2d)]
        self._norms_frozen = False
        self._graphed_steps: dict[tuple[torch.Size, ...], GraphedStep] = {}
        self._graphed = group.device.type == "cuda" and settings.cuda_graphs and task.static_shapes
        self.step = 0
        self._set_modes()

    def restore(self, state: State) -> None:
        self._network.load_state_dict(state.network)
        self.optimizer.restore(state.optimizer)
        self.step = state.step

    def train_step(self, batch: Tensors, progress: float) -> Tensors:
        """One step. Returns each loss, and their weighted sum as `total`."""
        losses = self.compute_gradients(batch, progress)
        self.optimizer.step(self.step, progress, LOSS_SCALE)
        self.step += 1
        return losses

    def compute_gradients(self, batch: Tensors, progress: float) -> Tensors:
        task, group = self.task, self.group
        if progress >= self.settings.freeze_norms and not self._norms_frozen:
            group.broadcast_tensors(list(self._network.buffers()))
            self._norms_frozen = True
            self._graphed_steps.clear()
            self._set_modes()
        for norm in self._norms:  # high momentum at first, or a short run keeps the defaults
            norm.momentum = 0.01 if self._graphed else max(1 / (1 + self.step / 8), 0.02)
        seed_all(self.settings.seed, RandomStream.AUGMENTATION, self.step, group.rank)
        batch = task.prepare(batch)
        graphed = self._graphed_step(batch) if self._graphed else None
        self.optimizer.gradients.zero_()
        outputs = graphed.forward(batch) if graphed else self._forward(batch)
        means = task.losses(outputs, batch)
        # Dividing by the counts of all ranks makes the summed gradients those of one large batch.
        counts = group.all_reduce(torch.stack([mean.count.float() for mean in means.values()]))
        losses = torch.stack([mean.total for mean in means.values()]) / counts.clamp(min=1)
        weights = task.weights(self.step)
        total = torch.stack([weights[name] * losses[k] for k, name in enumerate(means)]).sum()
        if total.requires_grad:
            torch.autograd.backward(LOSS_SCALE * total)
            if graphed:
                graphed.backward(outputs)
        group.all_reduce(self.optimizer.gradients)
        task.mask_gradients(self.step)
        reported = group.all_reduce(torch.cat([losses, total[None]]).detach())
        return dict(zip([*means, "total"], reported, strict=True))

    def validate(self) -> dict[str, float]:
        self._network.eval()
        figures = self.task.validate()
        self._set_modes()
        return figures

    def state(self, seconds: float) -> State:
        return State(self.step, seconds, self._network.state_dict(), self.optimizer.state())

    def _forward(self, batch: Tensors) -> Tensors:
        with torch.autocast(self.group.device.type, torch.bfloat16, enabled=self._half):
            return self.task.forward(batch)

    def _graphed_step(self, batch: Tensors) -> GraphedStep:
        shapes = tuple(each.shape for each in batch.values())
        if shapes not in self._graphed_steps:
            statistics = [each.clone() for each in self._network.buffers()]
            self._graphed_steps[shapes] = GraphedStep(self._forward, batch)
            for buffer, before in zip(self._network.buffers(), statistics, strict=True):
                buffer.copy_(before)  # undo the warm-up pass's change to the statistics
        return self._graphed_steps[shapes]

    def _set_modes(self) -> None:
        self._network.train()
        for norm in self._norms:
            norm.train(norm.weight.requires_grad and not self._norms_frozen)


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _uses_bfloat16(settings: Settings, device: torch.device) -> bool:
    if settings.precision == "bfloat16" and not has_bfloat16(device):
        raise TrainingError(f"setting precision: this {device.type} device has no bfloat16")
    return settings.precision != "float32" and has_bfloat16(device)
