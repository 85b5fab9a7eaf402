"""Runs ONNX files on the CPU, with OpenVINO."""

import os
import platform
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from inkread.core.arrays import Array
from inkread.runtime.lines import InStrips, LineNetwork, add_mask
from inkread.runtime.networks import ForkSafe, Network, per_process, translated_errors

CONVERTER = "openvino.tools.ovc"
# Kernels that a network keeps, of each kind. By default that is 5,000: up to 1 MB for each input
# shape. One that was dropped is mostly still in oneDNN's cache, which all networks share.
KEPT_KERNELS = 8
# A network's buffers keep the size that its largest input needed, some ten times that input.
# From this many bytes they are freed after the call, so that the next network reuses the memory.
LARGE_INPUT = 500_000
# An LSTM's workspace is freed only with its network. So that is compiled again after a first input
# of this many bytes, which takes a line some 700 times as long as it is high.
HUGE_INPUT = 6_000_000
# OpenVINO's bindings deadlock if two threads pass them their first array at the same time.
_FIRST_CALL = threading.Lock()


class Runtime:
    """Opens networks, and spreads jobs over `threads` cores."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._pool = per_process(lambda: ThreadPoolExecutor(threads, "inkread"))

    def open(self, file: Path | bytes, *, bf16: bool = False, two_cores: bool = False) -> Network:
        """With `bf16`, layers that are not INT8 run in bfloat16 where that is faster.

        A call uses one core. `two_cores` suits a network that a small page calls only once.
        """
        options = self._options(bf16, two_cores)
        return ForkSafe(lambda: _OpenVinoNetwork(file, options))

    def open_for_lines(self, file: Path) -> LineNetwork:
        options = self._options(bf16=False, two_cores=False)
        return InStrips(ForkSafe(lambda: _OpenVinoNetwork(file, options, masked=True)))

    def _options(self, bf16: bool, two_cores: bool) -> dict[str, Any]:
        options: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": self.threads,
            "NUM_STREAMS": max(self.threads // (2 if two_cores else 1), 1),
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,  # else separate processes end up on the same core
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
            "CPU_RUNTIME_CACHE_CAPACITY": str(KEPT_KERNELS),
        }
        if not (bf16 and _supports_bf16()):
            options["INFERENCE_PRECISION_HINT"] = "f32"
        return options

    def prepare(self, networks: Iterable[Network]) -> None:
        """Compiles networks on a spare core, if there is one. A failure shows at the first call."""

        def one_by_one() -> None:
            for network in networks:
                network.prepare()

        if self.threads > 1:
            self._pool().submit(one_by_one)

    def each(self, network: Network, samples: Sequence[Array]) -> list[Array]:
        """The network's first output for each sample. Samples and outputs have no batch axis."""
        return self.map(lambda sample: network(sample[None])[0][0], samples)

    def map[Job, Result](self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        jobs = list(jobs)
        spread = self._pool().map if min(self.threads, len(jobs)) > 1 else map
        return list(spread(work, jobs))


class _OpenVinoNetwork:
    """Compiled on first use: most pages need only some of the networks."""

    def __init__(self, file: Path | bytes, options: dict[str, Any], masked: bool = False) -> None:
        self._file, self._options, self._masked = file, options, masked
        self._compiled: Any = None
        self._compiling = threading.Lock()
        self._requests = threading.Lock()  # guards the next three
        self._idle: list[Any] = []
        self._running, self._has_grown = 0, False
        self._called = False

    def __call__(self, *inputs: Array) -> list[Array]:
        if self._called:
            outputs = self._infer(inputs)
        else:
            self.prepare()
            with _FIRST_CALL:
                outputs = self._infer(inputs)
            self._called = True
        if inputs[0].nbytes >= HUGE_INPUT:
            fresh = self._compile()
            with self._requests:
                self._compiled, self._idle = fresh, []
        return outputs

    def prepare(self) -> None:
        with self._compiling:
            if self._compiled is None:
                self._compiled = self._compile()

    def _compile(self) -> Any:
        with translated_errors(RuntimeError, self._file):
            with _FIRST_CALL:
                model = _core().read_model(self._file)
                if self._masked:
                    add_mask(model)
            return _core().compile_model(model, "CPU", self._options)

    def _infer(self, inputs: tuple[Array, ...]) -> list[Array]:
        with self._requests:
            idle = self._idle  # another call may compile the network anew, with a new list
            request = idle.pop() if idle else self._compiled.create_infer_request()
            self._running += 1
            self._has_grown |= sum(each.nbytes for each in inputs) >= LARGE_INPUT
        try:
            with translated_errors(RuntimeError):
                outputs = list(request.infer(inputs, share_inputs=True).values())
            idle.append(request)
            return outputs
        finally:
            with self._requests:
                self._running -= 1
                if self._has_grown and not self._running:  # OpenVINO refuses while a call runs
                    self._idle.clear()  # a request holds its last inputs and outputs
                    self._compiled.release_memory()
                    self._has_grown = False


def _supports_bf16() -> bool:
    """On Arm, OpenVINO would use float16, in which these networks are untested.

    If its instruction set is capped, it still chooses bfloat16, and then finds no kernel.
    """
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return on_x86 and "ONEDNN_MAX_CPU_ISA" not in os.environ


@cache
def _core() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or the import itself sends telemetry
    if "openvino" not in sys.modules:
        _import_without_converter()
    return import_module("openvino").Core()


def _import_without_converter() -> None:
    """The converter takes twice as long to import as the rest, so it loads only on first use."""

    def late(name: str) -> Any:
        if name != "convert_model":
            raise AttributeError(f"module 'openvino' has no attribute {name!r}")
        return import_module(CONVERTER).convert_model

    sys.modules[CONVERTER] = None  # type: ignore[assignment]
    try:
        vars(import_module("openvino")).setdefault("__getattr__", late)
    finally:
        del sys.modules[CONVERTER]
