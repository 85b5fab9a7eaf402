"""The interface between the trainer and a design."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from torch import Tensor

from inkread.core.arrays import Array
from inkread.core.errors import InputError
from inkread.datasets import Dataset
from inkread.synthesis.resources import Resources
from inkread.training.distributed import ProcessGroup
from inkread.training.models import TorchModel
from inkread.training.settings import Settings
from inkread.training.validation import Samples

Tensors = dict[str, Tensor]
Warn = Callable[[str], None]  # reports a labelled example that is left out
ON_HOST = "lengths"  # the one entry of a batch that stays in host memory, as CTC requires
HELD_OUT = 0.1
MIN_TO_HOLD_OUT = 20
MAX_UNREADABLE = 100  # consecutive images


class RandomStream(IntEnum):
    """Derives independent random sequences from one seed."""

    SAMPLING, SYNTHESIS, AUGMENTATION, SPLIT, VALIDATION = range(5)


class Batch(NamedTuple):
    arrays: dict[str, Array]
    problems: list[str]  # messages about examples that were skipped


class Mean(NamedTuple):
    """A sum and a count, kept apart so that the mean can be taken over all ranks."""

    total: Tensor
    count: Tensor  # type: ignore[assignment]


def first_readable[Item](
    load: Callable[[int], Item], weights: Array, pick: float, problems: list[str]
) -> Item:
    """The example at `pick` (0 to 1) of the cumulative `weights`, or the next readable one."""
    first = int(weights.searchsorted(pick * weights[-1]))
    for index in range(first, first + MAX_UNREADABLE):
        try:
            return load(index % len(weights))
        except InputError as error:
            problems.append(str(error))
    raise InputError(f"{problems[-1]}; the images before it cannot be read either")


class TaskInputs(NamedTuple):
    settings: Settings
    training: Sequence[Dataset]
    validation: Sequence[Dataset]
    old: TorchModel | None  # the network that is being fine-tuned
    group: ProcessGroup
    warn: Warn

    @property
    def synthetic(self) -> float:
        return self.settings.data.synthetic if self.training else 1.0

    @property
    def validation_seed(self) -> int:
        generator = np.random.default_rng([self.settings.seed, RandomStream.VALIDATION])
        return int(generator.integers(1 << 62))

    def resources(self, alphabet: str) -> Resources | None:
        names = {"fonts", "texts", "backgrounds", "assets", "mix"}
        chosen = self.settings.data.model_dump(include=names)
        return Resources(alphabet, **chosen) if self.synthetic else None

    def split[Item](
        self, items: list[Item], most: int, needed: Callable[[Item], bool] = lambda _: False
    ) -> tuple[list[Item], list[Item]]:
        """Training items, and up to `most` validation items. A very small set is used for both."""
        generator = np.random.default_rng([self.settings.seed, RandomStream.SPLIT])
        drawn = generator.choice(len(items), min(int(HELD_OUT * len(items)), most), replace=False)
        held = {index for index in drawn.tolist() if not needed(items[index])}
        if len(items) < MIN_TO_HOLD_OUT or not held:
            return items, items[:most]
        return [x for k, x in enumerate(items) if k not in held], [items[k] for k in sorted(held)]


class Task(ABC):
    """The data, loss and validation of a design, as the trainer uses them."""

    network: TorchModel
    settings: Settings
    summary: str  # describes the data, for the user
    batch: Callable[[int], Batch]  # makes this rank's batch of a step; pickled for workers
    static_shapes = True  # batches have few shapes, so cuDNN tuning and CUDA graphs pay off
    echo = 1
    teacher: TorchModel | None = None  # the frozen starting network, if the loss stays near it

    @abstractmethod
    def prepare(self, batch: Tensors) -> Tensors:
        """Adds `images` to the batch, coloured and augmented on the device."""

    @abstractmethod
    def forward(self, batch: Tensors) -> Tensors:
        """The part of a step that is captured as a CUDA graph. It must not wait for the device."""

    @abstractmethod
    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]: ...

    @abstractmethod
    def validate(self) -> dict[str, float]: ...

    @abstractmethod
    def samples(self) -> Samples:
        """The samples on which the INT8 export is calibrated and checked."""

    def weights(self, step: int) -> dict[str, float]:
        return self.settings.loss

    def mask_gradients(self, step: int) -> None:  # noqa: B027
        """Zeroes the gradients of the weights that must not be trained in this step."""
