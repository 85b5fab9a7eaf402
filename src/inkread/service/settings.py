"""The options of `inkread serve`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ServiceSettings:
    """`reader` holds keywords for `Reader`."""

    host: str
    port: int
    token: str | None = field(repr=False)
    threads: int
    workers: int
    queue: int
    upload_megabytes: int
    seconds: float
    reader: Mapping[str, Any]

    @property
    def threads_per_worker(self) -> int:
        return max(self.threads // self.workers, 1)
