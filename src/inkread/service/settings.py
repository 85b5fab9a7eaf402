"""What `inkread serve` was asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

MEGABYTE = 10**6


@dataclass(frozen=True)
class ServiceSettings:
    """`reader` holds keywords for `Reader`. A new worker process calls `prepare` first."""

    host: str
    port: int
    token: str | None = field(repr=False)
    threads: int
    workers: int
    queue: int
    upload_megabytes: int
    memory_megabytes: int | None
    seconds: float
    reader: Mapping[str, Any]
    prepare: Callable[[], None]

    @property
    def threads_per_worker(self) -> int:
        return max(self.threads // self.workers, 1)
