"""How a batch reports to its caller. The batch itself prints nothing."""

from typing import IO, Protocol


class BatchReporter(Protocol):
    """Receives the progress of one stage of a batch. Any thread may call `advance`."""

    def advance(self, steps: float = 1, note: str = "") -> None: ...
    def print_message(self, message: object) -> None: ...
    def print_output(self, content: IO[bytes]) -> None: ...
