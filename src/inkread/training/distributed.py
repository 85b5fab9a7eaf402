"""Data-parallel training under `torchrun`. Without it, the world size is 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from os import getenv

import torch
from torch import Tensor, distributed

from inkread.core.errors import TrainingError
from inkread.system.cores import usable_cores

TIMEOUT = timedelta(hours=1)  # the other ranks wait while rank 0 validates


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    world_size: int = 1
    cores: int = 1  # for this process

    @property
    def is_main(self) -> bool:
        """Only rank 0 reports, validates and writes."""
        return self.rank == 0

    def all_reduce(self, tensor: Tensor) -> Tensor:
        """Sums the tensor over all ranks, in place."""
        if self.world_size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def broadcast[Value](self, value: Value) -> Value:
        """Rank 0's value. It is sent through host memory, so the call does not wait for a GPU."""
        box = [value]
        if self.world_size > 1:
            distributed.broadcast_object_list(box, 0, device=torch.device("cpu"))
        return box[0]

    def broadcast_tensors(self, tensors: list[Tensor]) -> None:
        for tensor in tensors if self.world_size > 1 else ():
            distributed.broadcast(tensor, 0)


@contextmanager
def process_group(kind: str) -> Iterator[ProcessGroup]:
    rank, world_size = int(getenv("RANK", 0)), int(getenv("WORLD_SIZE", 1))
    local, local_size = int(getenv("LOCAL_RANK", 0)), int(getenv("LOCAL_WORLD_SIZE", 1))
    device = torch.device("cpu")
    if kind == "cuda":
        if local >= (count := torch.cuda.device_count()):
            raise TrainingError(f"device cuda: this torch sees {count} GPUs, and needs {local + 1}")
        torch.cuda.set_device(device := torch.device("cuda", local))
    if world_size > 1:
        backend = "cpu:gloo,cuda:nccl" if kind == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=TIMEOUT)
    try:
        yield ProcessGroup(device, rank, world_size, max(usable_cores() // local_size, 1))
    finally:
        if world_size > 1:
            distributed.destroy_process_group()
