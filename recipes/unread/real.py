"""Examples from real images: what the detector finds on labelled pages and on photographs."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
from examples import UNKNOWN, Example

from inkread import datasets, inputs
from inkread.core.geometry import shapes_of
from inkread.core.imaging import Pyramid
from inkread.detection.detector import Detector
from inkread.models import model_folder
from inkread.recognition.crops import cut
from inkread.runtime import Runtime

LINES_PER_PAGE = 25  # of those with a CONFIDENT score; the others are all kept
CONFIDENT = 0.9
PATCHES_PER_PHOTO = 2


def _detector() -> Detector:
    return Detector(model_folder.load(None, "detector"), Runtime())


def on_pages(folder: Path, most: int) -> Iterator[Example]:
    """A band on a label in the alphabet has no other script. A band on no label is not text."""
    detector, alphabet = _detector(), set(model_folder.load(None, "recognizer").alphabet)
    for page in datasets.load(folder).sample(most).pages:
        image = Pyramid(page.load())
        shapes = shapes_of([label.points for label in page.regions])
        known = np.array(
            [
                bool(each.text) and not each.ignore and set(each.text) <= alphabet
                for each in page.regions
            ],
            bool,
        )
        bands = detector.detect(image)
        share = LINES_PER_PAGE / max(len(bands), 1)
        for band, shape in zip(bands, shapes_of([band.outline for band in bands]), strict=True):
            covered = shapely.area(shapely.intersection(shapes, shape)) / shape.area
            if not covered.any():
                yield Example(cut(image, band), writing=0, default=UNKNOWN)
            elif covered[known].sum() > 0.6 and covered[~known].sum() < 0.02:
                if band.score < CONFIDENT or random.random() < share:
                    yield Example(cut(image, band), writing=1)
            elif covered[~known].sum() > 0.6:
                yield Example(cut(image, band), writing=1, default=UNKNOWN)


def in_crops(file: Path, most: int) -> Iterator[Example]:
    for crop in datasets.load(file).sample(most).crops:
        yield Example(crop.load(), writing=1)


def on_photographs(files: list[Path]) -> Iterator[Example]:
    """The detector gives few false positives, so random patches are added."""
    detector = _detector()
    for file in files:
        image = Pyramid(inputs.first_page(file))
        for band in detector.detect(image):
            yield Example(cut(image, band), writing=0)
        for _ in range(PATCHES_PER_PHOTO):
            height = random.randint(12, max(min(image.height, image.width) // 4, 12))
            top, left = random.randrange(image.height - height), random.randrange(image.width // 2)
            patch = image.pixels[top : top + height, left : left + height * random.randint(1, 7)]
            yield Example(np.ascontiguousarray(patch), writing=0)
