"""What the server and a worker send each other.

The server sends a job with the threads for it and the names of its uploads. Then it sends each
upload in chunks, with an empty chunk at its end. The worker answers with any number of
`ReplyChunk`s and a `JobEnd`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from inkread.outputs.formats import Format

CHUNK = 1 << 18
BUG = "inkread failed by a fault of its own; the log of the service has the details"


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


class JobEnd(NamedTuple):
    """`status` is the HTTP status of the `failure`. A worker that `crashed` is not used again.

    `memory` is the worker's resident memory in bytes, after trimming.
    """

    pages: int = 0
    failure: str | None = None
    crashed: bool = False
    memory: int = 0
    status: int = 422


CRASH = JobEnd(0, "reading broke off: the file may be damaged, or too large for the memory", True)
