"""Where the images of a label file stay until they are needed."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inkread import inputs
from inkread.arrays import Rgb


@dataclass(frozen=True)
class Store(ABC):
    """Shared by the rows of a label file. It holds nothing open, so it can be pickled."""

    labels: Path

    def place(self, row: int) -> str:
        return f"{self.labels}:{row}"

    @abstractmethod
    def pixels(self, row: int, image: str) -> Rgb: ...


class ImageFiles(Store):
    def pixels(self, row: int, image: str) -> Rgb:
        return inputs.first_page(image)


class ImageFinder:
    """Finds the files that a label file names, relative to the first of `folders` that has them."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [str(folder) for folder in folders]

    def find(self, name: str) -> str:
        """Where the file is, or else where it was expected."""
        name = name.strip().replace("\\", "/")
        if not name:
            raise ValueError("the image's name is empty")
        # Paths as plain strings load three times as fast, in a third of the memory.
        places = (os.path.join(folder, name) for folder in self._folders)  # noqa: PTH118
        expected = next(places)
        return expected if is_file(expected) else next(filter(is_file, places), expected)


is_file = os.path.isfile
