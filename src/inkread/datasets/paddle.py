"""PaddleOCR's detection labels and PPOCRLabel's: a path, a tab and a JSON list of regions."""

import re
from pathlib import Path
from typing import Any

from inkread.core.json_fields import field
from inkread.datasets.image_stores import ImageFiles, ImageFinder, is_file
from inkread.datasets.labels import Label, LabelledPage
from inkread.datasets.rows import Rows, json_in, lines_of, parsed, points_in, region

PPOCRLABEL = "Label.txt"
NOT_TYPED_YET = ("TEMPORARY", "待识别")  # what PPOCRLabel puts in a new box


def read(file: Path) -> Rows:
    store, images = ImageFiles(file), ImageFinder.around(file)

    def page(number: int, line: str) -> LabelledPage:
        name, tab, listed = map(_unquoted, line.strip().partition("\t"))
        if not tab or not isinstance(regions := json_in(listed, "a JSON list of regions"), list):
            raise ValueError("expected a path, a tab and a JSON list of regions")
        labels, image = [_label(each) for each in regions], images.find(name)
        if file.name == PPOCRLABEL and not is_file(image):
            # PPOCRLabel's paths start with the folder's name, which may have changed since.
            image = images.find(Path(image).name)
        return LabelledPage(store, number, image, labels, labels)

    return parsed(store, lines_of(file), page)


def _unquoted(cell: str) -> str:
    """Removes a spreadsheet's quoting. Not with `csv`, which limits a cell to 128 KB."""
    return found[1].replace('""', '"') if (found := re.fullmatch(' *"(.*)" *', cell)) else cell


def _label(given: Any) -> Label:
    text = field(given, "transcription", str)
    ignore = text == "*" or bool(given.get("difficult"))
    return region(points_in(given), "" if text in NOT_TYPED_YET else text, ignore)
