"""Reads data files from git clones, each at one commit, without checking them out."""

import io
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from PIL import Image


class Clone:
    """`blobs` has the id of each file. Files that a partial clone lacks are left out."""

    def __init__(self, blobs: dict[PurePosixPath, str], cat: subprocess.Popen[bytes]) -> None:
        self.blobs = blobs
        self._requests, self._answers = cast(IO[bytes], cat.stdin), cast(IO[bytes], cat.stdout)

    def files(self, folder: str, suffix: str = "") -> list[PurePosixPath]:
        inside = (path for path in self.blobs if str(path).startswith(f"{folder}/"))
        return [path for path in inside if path.name.endswith(suffix)]

    def read(self, path: PurePosixPath | str) -> bytes:
        self._requests.write(f"{self.blobs[PurePosixPath(path)]}\n".encode())
        self._requests.flush()
        size = int(self._answers.readline().split()[-1])
        return self._answers.read(size + 1)[:-1]

    def lines(self, path: PurePosixPath | str, encoding: str = "utf-8-sig") -> list[str]:
        return [line for line in self.read(path).decode(encoding).splitlines() if line.strip()]

    def image(self, path: PurePosixPath | str, mode: str = "RGB") -> Image.Image:
        return Image.open(io.BytesIO(self.read(path))).convert(mode)


@contextmanager
def opened(clones: Path, repository: str, commit: str) -> Iterator[Clone]:
    """The clone of `owner/name` is `clones/owner/name`."""
    git = ["git", "-C", str(clones / repository)]
    listing = subprocess.check_output([*git, "ls-tree", "-rlz", commit], stderr=subprocess.DEVNULL)
    entries = (entry.split("\t", 1) for entry in listing.decode().split("\0") if entry)
    blobs = {PurePosixPath(path): info.split()[2] for info, path in entries if info[-1].isdigit()}
    command = [*git, "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        yield Clone(blobs, cat)
