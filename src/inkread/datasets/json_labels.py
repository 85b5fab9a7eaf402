"""`labels.jsonl`: a document, a page or a crop on each line."""

from pathlib import Path
from typing import Any

from inkread.core.json_fields import field
from inkread.datasets.image_stores import ImageFiles, ImageFinder
from inkread.datasets.labels import Label, LabelledCrop, LabelledDocument, LabelledPage, normalized
from inkread.datasets.rows import Rows, json_in, lines_of, parsed, points_in


def read(file: Path) -> Rows:
    store, images = ImageFiles(file), ImageFinder([file.parent])

    def example(number: int, line: str) -> LabelledDocument | LabelledPage | LabelledCrop:
        row = json_in(line, "one JSON object")
        if isinstance(row, dict) and "markdown" in row and "regions" not in row:
            files = [images.find(name) for name in _image_names(row)]
            return LabelledDocument(store, number, files[0], files, field(row, "markdown", str))
        image = images.find(field(row, "image", str))
        if "text" in row and "regions" not in row:
            return LabelledCrop(store, number, image, normalized(field(row, "text", str)))
        regions = [_label(region) for region in field(row, "regions", list)]
        lines = [_label(region) for region in field(row, "lines", list, [])]
        return LabelledPage(store, number, image, regions, lines or regions)

    return parsed(store, lines_of(file), example)


def _image_names(row: Any) -> list[str]:
    names = field(row, "images", list) if "images" in row else [field(row, "image", str)]
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError('"images" must be a list of one or more paths')
    return names


def _label(region: Any) -> Label:
    points, ignore = points_in(region), field(region, "ignore", bool, False)
    text = normalized(field(region, "text", str, "" if ignore else None))
    return Label(points, text, ignore, field(region, "text_approx", bool, False))
