"""Process-wide settings, for the command and its workers. Never apply them in a host program."""

import ctypes
import gc
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -3, -4, -8


def prepare() -> None:
    """Call before NumPy, OpenCV or OpenVINO is imported."""
    # The reader spreads work over the cores itself; these pools would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # glibc would set 64 MB of address space aside for each thread, and soon meet a `ulimit -v`.
    call_glibc("mallopt", M_ARENA_MAX, 2)
    # A damaged file gets one line from us, without the libraries' warnings.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    warnings.filterwarnings("ignore", module="pikepdf")
    for library in "PIL", "pikepdf", "pypdfium2":
        logging.getLogger(library).setLevel(logging.CRITICAL)


def exit_on_interrupt() -> None:
    """On Windows, Python misses Ctrl+C while it waits for a lock, which it does for each file."""
    if os.name == "nt":
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def prepare_training() -> None:
    """Call before torch is imported."""
    # By default its threads wait by spinning, which is very slow if another program takes a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    # Each step frees and allocates the same large blocks, which glibc would unmap every time.
    call_glibc("mallopt", M_MMAP_MAX, 0)
    call_glibc("mallopt", M_TRIM_THRESHOLD, 2**31 - 1)


def prepare_serving() -> None:
    """Call in a worker of the service, once its networks are loaded."""
    gc.freeze()  # modules and networks stay anyway, and would slow every collection
    # Keep freed blocks. Faulting them in again would take 5% of the time of each page.
    call_glibc("mallopt", M_MMAP_THRESHOLD, 32 << 20)
    call_glibc("mallopt", M_TRIM_THRESHOLD, 1 << 30)


def call_glibc(function: str, *arguments: int) -> None:
    with suppress(OSError, AttributeError, TypeError):  # other C libraries have no such function
        getattr(ctypes.CDLL(None), function)(*arguments)


def silence_libtiff() -> None:
    """libtiff prints its own errors about a damaged file, and Pillow has no switch for that."""
    from PIL import _imaging

    with suppress(OSError, AttributeError):  # where it is linked statically
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def exit_now(status: int) -> NoReturn:
    """Exit without cleanup: freeing the compiled networks would take a tenth of a short run."""
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)
