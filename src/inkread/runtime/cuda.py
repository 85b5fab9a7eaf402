"""Runs ONNX files on an NVIDIA GPU. The only module that uses ONNX Runtime."""

import io
import os
import threading
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from inkread.core.arrays import Array
from inkread.core.errors import ModelError
from inkread.models.model_folder import SHIPPED
from inkread.runtime.cpu import Runtime
from inkread.runtime.lines import InStrips, LineNetwork
from inkread.runtime.networks import ForkSafe, Network, translated_errors

# By default cuDNN would time every algorithm for each input shape.
PROVIDER = "CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"}
# It is known to be valid, so a failure is the device's. Its convolutions and LSTMs need cuDNN,
# parts of which are loaded only when they first run.
TEST_NETWORK, TEST_INPUT = SHIPPED / "detector.onnx", (1, 128, 128, 3)
STRIP = 1024  # frames: room for the longest line, and a few calls for a page
FATAL_ONLY = 4


class CudaRuntime(Runtime):
    """A convolution is planned again whenever its shape changes, so all strips have one length."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        try:
            import_module("onnx")
            session = _session(TEST_NETWORK)
            session.run(None, {session.get_inputs()[0].name: np.zeros(TEST_INPUT, np.uint8)})
        except ModuleNotFoundError as error:
            remedy = "install the `gpu` extra, on Python 3.14"
            raise ModelError(f"device cuda needs {error.name}: {remedy}") from error
        except Exception as error:  # the library's errors have no common type
            cause = "it is the CPU build; replace it with onnxruntime-gpu"
            if PROVIDER[0] in _library().get_available_providers():
                cause = "there is no NVIDIA GPU, or its driver, CUDA or cuDNN is missing"
            raise ModelError(f"ONNX Runtime cannot use device cuda: {cause}") from error

    def open(self, file: Path | bytes, *, bf16: bool = False, two_cores: bool = False) -> Network:
        return ForkSafe(lambda: _OnnxNetwork(file))

    def open_for_lines(self, file: Path) -> LineNetwork:
        return InStrips(ForkSafe(lambda: _OnnxNetwork(file, masked=True)), STRIP)


class _OnnxNetwork:
    def __init__(self, file: Path | bytes, masked: bool = False) -> None:
        self._file, self._masked, self._opening = file, masked, threading.Lock()
        self._session: Any = None

    def __call__(self, *inputs: Array) -> list[Array]:
        self.prepare()
        names = (each.name for each in self._session.get_inputs())
        with translated_errors(Exception):
            return list(self._session.run(None, dict(zip(names, inputs, strict=True))))

    def prepare(self) -> None:
        with self._opening, translated_errors(Exception, self._file):
            if self._session is None:
                from inkread.runtime.onnx_mask import with_mask

                self._session = _session(with_mask(self._file) if self._masked else self._file)


def _session(file: Path | bytes) -> Any:
    options = _library().SessionOptions()
    options.intra_op_num_threads = 1
    # CUDA has no INT8 convolution here. This unpacks the weights once, instead of in every call.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    if PROVIDER[0] not in _library().get_available_providers():
        raise LookupError(PROVIDER[0])
    session = _library().InferenceSession(file, options, [PROVIDER], enable_fallback=False)
    if session.get_providers()[0] != PROVIDER[0]:  # it skips a provider that fails to load
        raise LookupError(PROVIDER[0])
    return session


@cache
def _library() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import itself sends telemetry
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    with redirect_stdout(io.StringIO()):  # it prints warnings to stdout, where results go
        onnxruntime.preload_dlls()
    return onnxruntime
