"""Runs the networks, on the CPU or on a GPU."""

from inkread.core.errors import ModelError
from inkread.runtime.cpu import Runtime
from inkread.runtime.cuda import CudaRuntime
from inkread.runtime.lines import LineNetwork
from inkread.runtime.networks import Network, padded

__all__ = ["LineNetwork", "Network", "Runtime", "open_runtime", "padded"]


def open_runtime(device: str, threads: int) -> Runtime:
    """A missing device is an error. There is no fallback to another."""
    if device not in ("cpu", "cuda"):
        raise ModelError(f"there is no device {device!r}; choose 'cpu' or 'cuda'")
    return CudaRuntime(threads) if device == "cuda" else Runtime(threads)
