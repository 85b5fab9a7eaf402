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
from inkread.training.tasks.task import Stream, Task, Tensors

LOSS_SCALE = 512  # cuDNN's LSTM may run in float16, where small gradients vanish


class Trainer:
    """A step depends only on the weights, the optimizer and its number, so resuming is exact."""

    def __init__(self, task: Task, settings: Settings, team: ProcessGroup) -> None:
        self.task, self.settings, self.team = task, settings, team
        self._network = task.network.to(team.device)
        self._half = _uses_bfloat16(settings, team.device)
        for module in self._network.modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)
        self.optimizer = Optimizer(self._network, settings.optimizer, self._half)
        self._norms = [each for each in self._network.modules() if isinstance(each, nn.BatchNorm2d)]
        self._norms_frozen = False
        self._recordings: dict[tuple[torch.Size, ...], GraphedStep] = {}
        self._replays = team.device.type == "cuda" and settings.cuda_graphs and task.few_shapes
        self.step = 0
        self._set_modes()

    def restore(self, state: State) -> None:
        self._network.load_state_dict(state.network)
        self.optimizer.restore(state.optimizer)
        self.step = state.step

    def learn(self, batch: Tensors, progress: float) -> Tensors:
        """One step. Returns each loss, and their weighted sum as `total`."""
        losses = self.differentiate(batch, progress)
        self.optimizer.step(self.step, progress, LOSS_SCALE)
        self.step += 1
        return losses

    def differentiate(self, batch: Tensors, progress: float) -> Tensors:
        task, team = self.task, self.team
        if progress >= self.settings.freeze_norms and not self._norms_frozen:
            team.copy_from_leader(list(self._network.buffers()))
            self._norms_frozen = True
            self._recordings.clear()
            self._set_modes()
        for norm in self._norms:  # an even mean at first, or short runs would end on the defaults
            norm.momentum = 0.01 if self._replays else max(1 / (1 + self.step / 8), 0.02)
        seed_all(self.settings.seed, Stream.DAMAGE, self.step, team.rank)
        batch = task.prepare(batch)
        recording = self._recording(batch) if self._replays else None
        self.optimizer.gradients.zero_()
        outputs = recording.forward(batch) if recording else self._forward(batch)
        means = task.losses(outputs, batch)
        # Dividing by the whole team's counts makes the summed gradients those of one large batch.
        counts = team.add_up(torch.stack([mean.count.float() for mean in means.values()]))
        losses = torch.stack([mean.total for mean in means.values()]) / counts.clamp(min=1)
        weights = task.weights(self.step)
        total = torch.stack([weights[name] * losses[k] for k, name in enumerate(means)]).sum()
        if total.requires_grad:
            torch.autograd.backward(LOSS_SCALE * total)
            if recording:
                recording.backward(outputs)
        team.add_up(self.optimizer.gradients)
        task.withhold(self.step)
        shown = team.add_up(torch.cat([losses, total[None]]).detach())
        return dict(zip([*means, "total"], shown, strict=True))

    def validate(self) -> dict[str, float]:
        self._network.eval()
        figures = self.task.validate()
        self._set_modes()
        return figures

    def state(self, seconds: float) -> State:
        return State(self.step, seconds, self._network.state_dict(), self.optimizer.state())

    def _forward(self, batch: Tensors) -> Tensors:
        with torch.autocast(self.team.device.type, torch.bfloat16, enabled=self._half):
            return self.task.forward(batch)

    def _recording(self, batch: Tensors) -> GraphedStep:
        shapes = tuple(each.shape for each in batch.values())
        if shapes not in self._recordings:
            statistics = [each.clone() for each in self._network.buffers()]
            self._recordings[shapes] = GraphedStep(self._forward, batch)
            for buffer, before in zip(self._network.buffers(), statistics, strict=True):
                buffer.copy_(before)  # the trial pass must not count
        return self._recordings[shapes]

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
