"""The papers' optimizers and Muon, with their schedules, behind one interface."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from inkread.core.errors import TrainingError
from inkread.training.settings import OptimizerSettings

ALIGNMENT = 64  # values; kernels are quickest on aligned gradients
MIN_RATE = 0.005  # share of the full rate at the end of a decay
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5  # factors of s, s³ and s⁵


def schedule(settings: OptimizerSettings, step: int, progress: float) -> float:
    """The factor on the rate. `progress` runs from 0 to 1."""
    later = {
        "constant": 1.0,
        "drop": 1.0 if progress < settings.hold else 0.1,
        "decay": max((1 - progress) / (1 - settings.hold), MIN_RATE),
    }
    return min((step + 1) / max(settings.warmup, 1), later[settings.schedule], 1.0)


class Optimizer:
    """Freezes the weights whose rate is 0, and keeps the others' gradients in one tensor."""

    def __init__(self, network: nn.Module, settings: OptimizerSettings, half: bool) -> None:
        self._settings = settings
        parts = {name for name, _ in (*network.named_modules(), *network.named_parameters())}
        if unknown := sorted(settings.rates.keys() - parts):
            raise TrainingError(f"setting optimizer.rates: there is no part named {unknown[0]}")
        trained: dict[str, nn.Parameter] = {}
        for name, weight in network.named_parameters():
            if weight.requires_grad_(self._rate(name) > 0).requires_grad:
                trained[name] = weight
        if not trained:
            raise TrainingError("setting optimizer.rates: it leaves nothing to train")
        weights = list(trained.values())
        sizes = [-(-weight.numel() // ALIGNMENT) * ALIGNMENT for weight in weights]
        self.gradients = weights[0].new_zeros(sum(sizes))
        for weight, part in zip(weights, torch.split(self.gradients, sizes), strict=True):
            weight.grad = part.as_strided(weight.shape, weight.stride())
        self._parts = self._build(trained, half)

    def step(self, step: int, progress: float, loss_scale: float) -> None:
        """The gradients are those of the loss times `loss_scale`."""
        gradients, clip = self.gradients.nan_to_num_(0, 0, 0), self._settings.clip
        gradients /= (gradients.norm() / clip).clamp(min=loss_scale) if clip else loss_scale
        factor = schedule(self._settings, step, progress)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = group["rate"] * factor
            part.step()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)

    def _rate(self, name: str) -> float:
        """The rate of a weight, scaled by the longest key of `rates` that is a prefix of `name`."""
        rates = self._settings.rates
        leading = [prefix for prefix in rates if f"{name}.".startswith(f"{prefix}.")]
        return self._settings.rate * (rates[max(leading, key=len)] if leading else 1)

    def _build(self, weights: dict[str, nn.Parameter], half: bool) -> list[torch.optim.Optimizer]:
        settings = self._settings
        plain: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        matrices: dict[tuple[float, torch.Size], list[Tensor]] = defaultdict(list)
        for name, weight in weights.items():
            rate = self._rate(name)
            if settings.kind != "muon":
                plain[rate, settings.weight_decay].append(weight)
            elif weight.ndim < 2 or any(part in name for part in settings.adam):
                plain[rate, settings.weight_decay * (weight.ndim > 1)].append(weight)
            else:
                matrices[rate, weight.shape].append(weight)
        groups = [{"params": p, "rate": r, "weight_decay": d} for (r, d), p in plain.items()]
        if settings.kind == "sgd":
            return [torch.optim.SGD(groups, momentum=settings.momentum)]
        if settings.kind == "adadelta":
            return [torch.optim.Adadelta(groups, rho=settings.momentum, eps=settings.epsilon)]
        stacks = [{"params": p, "rate": rate} for (rate, _), p in matrices.items()]
        adam = [torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)] if groups else []
        return [*adam, *([Muon(stacks, settings, half)] if stacks else [])]


class Muon(torch.optim.Optimizer):
    """SGD with orthogonalized momentum. A group's weights have one shape, and are stacked."""

    def __init__(
        self, groups: list[dict[str, Any]], settings: OptimizerSettings, half: bool
    ) -> None:
        super().__init__(groups, {})
        self._settings, self._dtype = settings, torch.bfloat16 if half else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        keep = self._settings.momentum
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([weight.grad for weight in weights])
            state = self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 1 - keep)
            update = _orthogonalized(gradients.lerp_(momentum, keep).flatten(2).to(self._dtype))
            size = 0.2 * max(update.shape[1:]) ** 0.5  # the typical size of an AdamW step
            torch._foreach_mul_(weights, 1 - rate * self._settings.weight_decay)
            updates = update.float().reshape(gradients.shape).unbind()
            torch._foreach_add_(weights, updates, alpha=-rate * size)


def _orthogonalized(stack: Tensor) -> Tensor:
    """Pushes the singular values of each matrix towards 1 (Newton-Schulz)."""
    tall = stack.shape[1] > stack.shape[2]
    x = stack.mT if tall else stack
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = _by_eigenvalues(x) if x.is_cpu and x.dtype == torch.float32 else _by_products(x)
    return x.mT if tall else x


def _by_products(x: Tensor) -> Tensor:
    a, b, c = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _by_eigenvalues(x: Tensor) -> Tensor:
    """The same result from the singular values themselves. On a CPU it is 2 to 3 times faster."""
    a, b, c = NEWTON_SCHULZ
    squares, vectors = torch.linalg.eigh(x @ x.mT)
    gains = torch.ones_like(squares)
    for _ in range(ITERATIONS):
        now = squares.clamp(min=0) * gains.square()
        gains = gains * (a + b * now + c * now.square())
    result: Tensor = (vectors * gains[:, None]) @ vectors.mT @ x
    return result
