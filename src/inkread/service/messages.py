"""What the server and a worker send each other.

The server sends a job with the threads for it and the names of its uploads. Then it sends each
upload in chunks, with an empty chunk at its end. The worker answers with any number of
`ReplyChunk`s and a `JobEnd`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from inkread.core.errors import ErrorCode
from inkread.outputs.formats import Format

CHUNK = 1 << 18


@dataclass(frozen=True)
class ReadJob:
    """Without a `format`, the result is a preview for the web page."""

    name: str | None
    password: str | None = field(repr=False)
    format: Format | None = None
    pages: str | None = None
    force: bool = False
    discard_signature: bool = False
    highlight: bool = True
    fast: bool = False
    accurate: bool = False
    allow: str | None = None


@dataclass(frozen=True)
class WriteJob:
    """Converts a stored result. `name` has no extension."""

    name: str | None
    password: str | None = field(repr=False)
    format: Format
    discard_signature: bool
    highlight: bool


Job = ReadJob | WriteJob


class ReplyChunk(NamedTuple):
    """An `early` chunk is sent while pages may still be left to read."""

    content: bytes
    early: bool


class Failure(NamedTuple):
    detail: str
    code: ErrorCode | None = None
    values: Mapping[str, str | int] = {}
    status: int = 422


class JobEnd(NamedTuple):
    """A worker that `crashed` is not used again.

    `memory` is the worker's resident memory in bytes, after trimming.
    """

    pages: int = 0
    failure: Failure | None = None
    crashed: bool = False
    memory: int = 0


BUG = Failure(
    "inkread failed by a fault of its own; the log of the service has the details",
    "server_fault",
    status=500,
)
CRASH = JobEnd(
    failure=Failure(
        "reading broke off: the file may be damaged, or too large for the memory", "crashed"
    ),
    crashed=True,
)
