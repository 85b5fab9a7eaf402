"""Recognizes a lack of memory, which each library reports in its own way."""

import errno
import re

MESSAGE = "ran out of memory"
_PATTERNS = re.compile(
    r"bad.alloc"  # C++
    r"|Insufficient memory"  # OpenCV
    r"|Failed to allocate|could not allocate"  # OpenVINO, oneDNN, ONNX Runtime
    r"|can(?:no|')t allocate memory|out of memory"  # torch, CUDA, the C library
    r"|failed to map segment|cannot map zero-fill"  # loading a library
    r"|can't start new thread",
    re.IGNORECASE,
)


def caused(error: BaseException | None) -> bool:
    """Whether `error`, or an error that it was raised from, reports a lack of memory."""
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno:  # its text holds a file's name
        return error.errno == errno.ENOMEM
    if isinstance(error, MemoryError):
        return True
    ours = type(error).__module__.startswith("inkread")  # these name files too
    return (not ours and bool(_PATTERNS.search(str(error)))) or caused(error.__cause__)
