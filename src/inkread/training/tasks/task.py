"""What the trainer needs to know of a network and its data."""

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
ON_HOST = "lengths"  # the one entry of a batch that stays in host memory, where CTC wants it
HELD_OUT = 0.1
MIN_TO_HOLD_OUT = 20
MAX_UNREADABLE = 100  # images in a row


class RandomStream(IntEnum):
    """Keeps apart the random numbers that one seed gives."""

    SAMPLING, SYNTHESIS, AUGMENTATION, SPLIT, VALIDATION = range(5)


class Batch(NamedTuple):
    arrays: dict[str, Array]
    problems: list[str]  # of examples that were passed over


class Mean(NamedTuple):
    """Kept in two parts, so that several processes can take one mean."""

    total: Tensor
    count: Tensor  # type: ignore[assignment]


def first_readable[Item](
    load: Callable[[int], Item], weights: Array, pick: float, problems: list[str]
) -> Item:
    """The example at `pick` (0 to 1) of the summed `weights`. If it is broken, the next."""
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
    old: TorchModel | None  # that is being fine-tuned
    group: ProcessGroup
    warn: Callable[[str], None]

    @property
    def synthetic(self) -> float:
        return self.settings.data.synthetic if self.training else 1.0

    @property
    def validation_seed(self) -> int:
        return int(
            np.random.default_rng([self.settings.seed, RandomStream.VALIDATION]).integers(1 << 62)
        )

    def resources(self, alphabet: str) -> Resources:
        data = self.settings.data
        return Resources(
            alphabet,
            fonts=data.fonts,
            texts=data.texts,
            backgrounds=data.backgrounds,
            assets=data.assets,
        )

    def split[Item](
        self, items: list[Item], most: int, needed: Callable[[Item], bool] = lambda _: False
    ) -> tuple[list[Item], list[Item]]:
        """Those to train on, and up to `most` to validate on. Of very few, all serve for both."""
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
    summary: str  # of the data, for the user
    batch: Callable[[int], Batch]  # of a step, for this process; workers get a pickled copy
    static_shapes = True  # so that each is worth tuning and recording
    echo = 1
    teacher: TorchModel | None = None  # the frozen starting network, if the loss stays near it

    @abstractmethod
    def prepare(self, batch: Tensors) -> Tensors:
        """Adds `images`: coloured and damaged on the device."""

    @abstractmethod
    def forward(self, batch: Tensors) -> Tensors:
        """The part of a step that a GPU can replay. It must never wait for the device."""

    @abstractmethod
    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]: ...

    @abstractmethod
    def validate(self) -> dict[str, float]: ...

    @abstractmethod
    def samples(self) -> Samples:
        """To calibrate and check INT8 on."""

    def weights(self, step: int) -> dict[str, float]:
        return self.settings.loss

    def mask_gradients(self, step: int) -> None:  # noqa: B027
        """Zeroes the gradients that must not be followed."""
