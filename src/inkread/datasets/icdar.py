"""ICDAR's ground truth: a text file for each image, with a region on each line."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from inkread.core.errors import InputError
from inkread.datasets.image_stores import (
    IMAGE_SUFFIX,
    ImageFiles,
    entries,
    is_named_for_images,
    subfolders,
)
from inkread.datasets.labels import Label, LabelledPage
from inkread.datasets.rows import Rows, from_each, lines_of, parsed, region
from inkread.datasets.splits import DataSplit, split_of

_NUMBER = r"-?\d{1,7}(?:\.\d+)?"
BOX = re.compile(rf'\s*((?:{_NUMBER}[,\s]+){{3}}{_NUMBER})[,\s]*(?:"(.*)")?\s*')
CORNERS = re.compile(rf"\s*((?:{_NUMBER}\s*,\s*){{7}}{_NUMBER})\s*(?:,(.*))?")
SCRIPT = "Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols"
_AFTER_SCRIPT = re.compile(rf"\s*(?:{SCRIPT}),(.*)")
_AFTER_FLAG = re.compile(r'\s*([01]),"(.*)"\s*')  # RCTW; 1 is difficult
_MORE_POINTS = re.compile(rf"((?:{_NUMBER},{_NUMBER},){{2,}})(.*)")
_IMAGE = re.compile(f"(.*){IMAGE_SUFFIX}")


def read(files: Sequence[Path]) -> Rows:
    return from_each(partial(_page, _images_of(files)), files)


def unescaped(quoted: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", quoted)


def _page(images: dict[str, str], file: Path) -> Rows:
    store, lines = ImageFiles(file), lines_of(file)
    texts = [found[2] or "" for _, line in lines if (found := CORNERS.fullmatch(line))]
    # A script or flag column counts only if every row has it; otherwise it is part of the text.
    prefix = next((p for p in (_AFTER_SCRIPT, _AFTER_FLAG) if all(map(p.fullmatch, texts))), None)
    labels = []
    for row in parsed(store, lines, lambda _, line: _label(line, prefix, boxes=not texts)):
        if isinstance(row, InputError):
            yield row
        else:
            labels.append(row)
    if labels or not lines:
        image = _image_of(file, images) or str(file.with_name(f"{_stem(file)}.jpg"))
        yield LabelledPage(store, 1, image, labels, labels)


def _label(line: str, prefix: re.Pattern[str] | None, boxes: bool) -> Label:
    if boxes and (found := BOX.fullmatch(line)):
        left, top, right, bottom = _numbers(found[1])
        if right < left or bottom < top:
            raise ValueError("a box must be given as left, top, right, bottom")
        corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
        return region(np.array(corners), unescaped(found[2] or ""))
    if not (found := CORNERS.fullmatch(line)):
        raise ValueError(
            'expected x1,y1,x2,y2,x3,y3,x4,y4,text or left, top, right, bottom, "text"'
        )
    points, text = np.reshape(_numbers(found[1]), (4, 2)), found[2] or ""
    if prefix and (columns := prefix.fullmatch(text)):
        *flag, text = columns.groups()
        return region(points, text, ignore=flag == ["1"])
    if more := _MORE_POINTS.fullmatch(text):
        curve = np.concatenate([points, np.reshape(_numbers(more[1]), (-1, 2))])
        steps = np.hypot(*np.diff(curve, axis=0).T)
        # The extra numbers are points only if they continue the outline at a similar step.
        if ((steps[3:] > steps[:3].mean() / 8) & (steps[3:] < steps[:3].mean() * 6)).all():
            return region(curve, more[2])
    return region(points, text)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]


def _stem(file: Path) -> str:
    return re.sub("(?i)^gt_|_gt$", "", file.stem)


def _image_of(file: Path, images: dict[str, str]) -> str | None:
    return images.get(file.stem) or images.get(_stem(file))


def _images_of(files: Sequence[Path]) -> dict[str, str]:
    """The images beside the label files, or else in the nearby folder that matches most."""
    folder = files[0].parent
    beside = _images_in(folder)
    if any(_image_of(file, beside) for file in files):
        return beside
    folder = folder.resolve()
    nearby = [
        *filter(is_named_for_images, [*subfolders(folder), *subfolders(folder.parent)]),
        *(each / folder.name for each in subfolders(folder.parent.parent) if _holds_splits(each)),
        folder.parent,
    ]
    # Each split has an img_1.jpg of its own.
    split = split_of(folder.name)
    fits = []
    for other in filter(Path.is_dir, dict.fromkeys(nearby)):
        if split is DataSplit.NONE or split_of(other.name) in (split, DataSplit.NONE):
            images = _images_in(other)
            if found := sum(bool(_image_of(file, images)) for file in files):
                fits.append(((split_of(other.name) is split, found), other, images))
    fits.sort(key=lambda fit: fit[0], reverse=True)
    if len(fits) > 1 and fits[0][0] == fits[1][0]:
        raise InputError(
            f"{files[0].parent}: its images may be in {fits[0][1]} or in {fits[1][1]}; "
            "put them beside their labels"
        )
    return fits[0][2] if fits else {}


def _holds_splits(folder: Path) -> bool:
    """Whether it may have a subfolder of images for each split, as `imgs/training`."""
    return is_named_for_images(folder) and split_of(folder.name) is DataSplit.NONE


def _images_in(folder: Path) -> dict[str, str]:
    """The paths of its images, keyed by name both with and without the suffix."""
    named = [(_IMAGE.fullmatch(entry.name), entry.path) for entry in entries(folder)]
    return {found[part]: path for part in (0, 1) for found, path in named if found}
