"""Marks a PDF, overlay or Word file as inkread's own, with a comment that we call its seal.

The seal lists a digest of each source, and ends with a digest of the file up to that point. Any
later change, also an appended one, breaks it. Viewers and metadata are unaffected.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING

from inkread.core.errors import InputError
from inkread.core.signatures import kind_of
from inkread.system import files

if TYPE_CHECKING:
    from inkread.inputs import Source

# The seal goes just before the file's trailer, where it shifts no offsets.
_LAST_PARTS = {
    "PDF": rb"startxref\n\d+\n%%EOF\n",
    "PNG": rb"\0{4}IEND\xaeB`\x82",
    "JPEG": rb"\xff\xd9",
    "ZIP": rb"\0\0",  # the length of its comment
}
_SOURCE, _COUNT = b"%%inkread source %s\n", b"%%inkread seal %d "
_SOURCE_LENGTH = len(_SOURCE % bytes(files.DIGITS))
_SEAL = re.compile(
    rb"%%inkread seal (\d{1,9}) ([0-9a-f]+)\n(?:%s|.{4}%s|%s|)\Z"  # a PNG chunk ends with a CRC
    % (_LAST_PARTS["PDF"], _LAST_PARTS["PNG"], _LAST_PARTS["JPEG"]),
    re.DOTALL,
)
MOST_IN_ZIP = 1000  # sources, since its comment holds 64 KiB
_TAIL = 256  # bytes that hold the seal's last line and the last part


def add(file: IO[bytes], sources: Iterable[str]) -> None:
    """Seals a PDF, PNG, JPEG or ZIP that has just been written. `sources` are digests."""
    kind = kind_of(file) or "ZIP"
    start, tail = _tail(file)
    last = re.search(_LAST_PARTS[kind] + rb"\Z", tail)
    assert last
    lines = [_SOURCE % each.encode() for each in sorted(set(sources))]
    if kind == "ZIP":
        del lines[MOST_IN_ZIP:]
    text = b"".join(lines) + _COUNT % len(lines)
    length = len(text) + files.DIGITS + 1
    file.seek(start + last.start())
    if kind == "PNG":
        text = b"tEXtComment\0" + text
        file.write(struct.pack(">I", len(b"Comment\0") + length))
    elif kind == "JPEG":
        file.write(b"\xff\xfe" + struct.pack(">H", 2 + length))
    elif kind == "ZIP":
        file.write(struct.pack("<H", length))
    file.write(text)
    end = files.digest(file, file.tell()).encode() + b"\n"
    checksum = struct.pack(">I", zlib.crc32(text + end)) if kind == "PNG" else b""
    file.write(end + checksum + (b"" if kind == "ZIP" else last[0]))


def sources_in(file: IO[bytes]) -> set[str] | None:
    """The digests of its sources, or None unless the file is exactly as inkread wrote it."""
    start, tail = _tail(file)
    seal = _SEAL.search(tail)
    if not seal or files.digest(file, start + seal.start(2)) != seal[2].decode():
        return None
    length = int(seal[1]) * _SOURCE_LENGTH
    file.seek(max(start + seal.start() - length, 0))
    return set(file.read(length).decode("latin-1").split()[2::3])


def digests(sources: Iterable["Source"], required: bool = False) -> Iterator[str]:
    """Unless they are `required`, leaves out those that cannot be read."""
    for source in sources:
        try:
            yield _digest_of(source)
        except InputError:
            if required:
                raise


def _digest_of(source: "Source") -> str:
    import numpy as np
    from PIL import Image

    from inkread import inputs

    if isinstance(source, np.ndarray | Image.Image):
        return files.digest(io.BytesIO(source.tobytes()))
    with inputs.naming_source(source), inputs.opened(source) as file:
        return files.digest(file)


def _tail(file: IO[bytes]) -> tuple[int, bytes]:
    start = file.seek(max(file.seek(0, io.SEEK_END) - _TAIL, 0))
    return start, file.read(_TAIL)
