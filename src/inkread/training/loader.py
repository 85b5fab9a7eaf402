"""Loads a task's batches onto the device, in order, starting at any step."""

from collections.abc import Callable, Generator
from itertools import chain, count

import cv2
import torch
from torch.utils.data import DataLoader, Dataset

from inkread.core.errors import InputError
from inkread.training.distributed import ProcessGroup
from inkread.training.settings import Settings
from inkread.training.tasks.task import ON_HOST, Batch, Tensors, Warn

ECHO_SPACING = 64  # steps between two uses of a sample
MAPPED_AT_ONCE = 2048


class _Steps[Result](Dataset[Result | InputError]):
    def __init__(self, make: Callable[[int], Result]) -> None:
        self._make = make

    def __getitem__(self, step: int) -> Result | InputError:
        try:
            return self._make(step)
        except InputError as error:  # DataLoader would put a traceback in a raised error's message
            return error


def _use_one_thread(_worker: int = 0) -> None:
    cv2.setNumThreads(1)


def worker_count(settings: Settings, group: ProcessGroup) -> int:
    if settings.workers is not None:
        return settings.workers
    return max(group.cores - 2, 1) if group.device.type == "cuda" else 0  # a CPU is needed to train


def mapped[Result](
    make: Callable[[int], Result], count: int, workers: int
) -> list[Result | InputError]:
    """`make` for each number below `count`, spread over the workers."""
    if workers:
        _use_one_thread()
    loader = DataLoader(
        _Steps(make),
        batch_size=MAPPED_AT_ONCE,
        sampler=range(count),
        num_workers=workers if count > MAPPED_AT_ONCE else 0,
        collate_fn=list,
        worker_init_fn=_use_one_thread,
    )
    return list(chain.from_iterable(loader))


def batches(
    make: Callable[[int], Batch],
    start: int,
    device: torch.device,
    workers: int,
    echo: int,
    warn: Warn,
) -> Generator[Tensors]:
    """With `echo` above 1, each batch also reuses samples of earlier steps (data echoing).

    That keeps a GPU busy when samples are slow to make. Each use is augmented anew.
    With `workers`, `make` must be picklable, from a module that a new process can import.
    """
    reach = (echo - 1) * ECHO_SPACING
    first = max(start - reach, 0)
    if workers:  # a forked worker would hang when it stops OpenCV threads that were not copied
        _use_one_thread()
    loader = DataLoader(
        _Steps(make),
        batch_size=None,
        sampler=count(first),
        num_workers=workers,
        worker_init_fn=_use_one_thread,  # from Python 3.14 on, workers inherit no settings
        pin_memory=device.type == "cuda",
    )
    recent: dict[int, Tensors] = {}
    for step, made in enumerate(loader, first):
        if isinstance(made, InputError):
            raise made
        arrays, problems = made
        for problem in problems:
            warn(problem)
        recent[step] = {
            name: each if name == ON_HOST else each.to(device, non_blocking=True)
            for name, each in arrays.items()
        }
        recent.pop(step - reach - 1, None)
        if step >= start and echo == 1:
            yield recent[step]
        elif step >= start:
            spacing = min(ECHO_SPACING, step // (echo - 1))
            parts = [recent[step - back * spacing] for back in range(echo)]
            yield {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
