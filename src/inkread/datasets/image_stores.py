"""Finds the images that a label file names, and loads them on demand."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inkread import inputs
from inkread.core.arrays import Rgb
from inkread.core.results import Page
from inkread.datasets.splits import DataSplit, split_of

IMAGE_SUFFIX = r"\.(?i:jpe?g|png|gif|bmp|tiff?|webp|avif|hei[cf]|jp2|p[bgp]m)"
_FOR_IMAGES = re.compile("im(g|age)|pic|photo|crop|scan|jpe?g|png|图", re.IGNORECASE)
is_file = os.path.isfile  # unlike Path's, it does not raise for a name that is too long


@dataclass(frozen=True)
class ImageStore(ABC):
    """Loads the images of one label file. It keeps no file open, so it can be pickled."""

    labels: Path

    def place(self, row: int) -> str:
        return f"{self.labels}:{row}"

    @abstractmethod
    def pixels(self, row: int, image: str) -> Rgb: ...

    def result(self, row: int) -> Page | None:
        """The page with its blocks, if the label file is one of inkread's results."""
        return None


class ImageFiles(ImageStore):
    def pixels(self, row: int, image: str) -> Rgb:
        return inputs.first_page(image)


class ImageFinder:
    """Finds the files that a label file names, relative to the first of `folders` that has them.

    A path that leads through folders may also start in one of the folders `above`.
    """

    def __init__(self, folders: Sequence[Path], above: Sequence[Path] = ()) -> None:
        # Paths as plain strings take far less time and memory.
        self._near = [os.path.join(folder, "") for folder in folders]  # noqa: PTH118
        self._all = self._near + [os.path.join(folder, "") for folder in above]  # noqa: PTH118

    @classmethod
    def around(cls, labels: Path) -> "ImageFinder":
        """Also searches likely image folders, for formats that do not record the image root."""
        split = split_of(labels.stem)
        inner = [
            folder
            for folder in subfolders(labels.parent)
            if folder.name == labels.stem
            or (is_named_for_images(folder) and split_of(folder.name) in (split, DataSplit.NONE))
        ]
        inner.sort(key=lambda folder: split_of(folder.name) is not split)
        return cls([labels.parent, *inner], labels.resolve().parents[1:4])

    def find(self, name: str) -> str:
        """Where the file is, or else where it was expected."""
        name = name.strip().replace("\\", "/")
        if not name:
            raise ValueError("the image's name is empty")
        if os.path.isabs(name):  # noqa: PTH117
            return name
        places = [folder + name for folder in (self._all if "/" in name else self._near)]
        return next(filter(is_file, places), places[0])


def subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in entries(folder) if entry.is_dir()]


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """Sorted by name, without hidden files and macOS archive metadata."""
    try:
        with os.scandir(folder) as found:
            shown = [entry for entry in found if not entry.name.startswith((".", "__MACOSX"))]
    except PermissionError:
        return []
    return sorted(shown, key=lambda entry: entry.name)


def is_named_for_images(folder: Path) -> bool:
    return bool(_FOR_IMAGES.search(folder.name)) or split_of(folder.name) is not DataSplit.NONE
