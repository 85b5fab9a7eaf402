"""Crops labelled lines as the detector does, so that a recognizer trains on the same margins.

python recipes/detected_crops.py PAGES OUTPUT [--doubtful]
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from inkread import datasets
from inkread.core.geometry import Band
from inkread.core.imaging import Pyramid
from inkread.datasets import LabelledPage
from inkread.detection.detector import Detector
from inkread.models import model_folder
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import SKIM, Recognizer
from inkread.runtime import Runtime
from inkread.training.validation import LEAST_HEIGHT, LabelledLine

SAME_END = 0.4  # heights; any farther and the crop may gain or lose a character
SAME_HEIGHT = 1.7
SURE, EASY_SHARE = 0.75, 0.12


def lines_on(page: LabelledPage, detector: Detector) -> Iterator[LabelledLine]:
    """A line that the detector does not find whole is cut by its label."""
    image = Pyramid(page.load())
    found = detector.detect(image)
    for label in page.lines:
        band = label.band() if label.text and not (label.ignore or label.approximate) else None
        if band and band.height >= LEAST_HEIGHT:
            twin = next((each for each in found if _is_same(each, band)), band)
            yield LabelledLine(cut(image, twin), label.text)


def _is_same(found: Band, labelled: Band) -> bool:
    misses = [np.subtract(found.centres[end], labelled.centres[end]) for end in (0, -1)]
    alike = 1 / SAME_HEIGHT < found.height / labelled.height < SAME_HEIGHT
    return alike and np.linalg.norm(misses, axis=1).max() < SAME_END * labelled.height


def doubtful(lines: list[LabelledLine], recognizer: Recognizer) -> list[LabelledLine]:
    """Hard example mining: drops most lines that are already read correctly and confidently."""
    readings = recognizer.read([line.image for line in lines], SKIM)
    return [
        line
        for line, read in zip(lines, readings, strict=True)
        if read.text != line.text or read.probability < SURE or random.random() < EASY_SHARE
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--doubtful", action="store_true", help="leave out most easy lines")
    parser.add_argument("--weight", type=float, default=1, help="for the set's meta.json")
    arguments = parser.parse_args()
    dataset = datasets.load(arguments.pages)
    detector = Detector(model_folder.load(None, "detector"), Runtime())
    recognizer = Recognizer(model_folder.load(None, "recognizer"), Runtime())
    random.seed(0)
    rows = []
    for page in dataset.pages:
        lines = list(lines_on(page, detector))
        for image, text in doubtful(lines, recognizer) if arguments.doubtful else lines:
            rows.append(
                {"image": cv2.imencode(".png", image[..., ::-1])[1].tobytes(), "text": text}
            )
    if not rows:  # a set of boxes without text
        return
    arguments.output.mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), arguments.output / "train.parquet")
    meta = {name: getattr(dataset.meta, name) for name in ("case_faithful", "keeps_spaces")}
    (arguments.output / "meta.json").write_text(json.dumps(meta | {"weight": arguments.weight}))


if __name__ == "__main__":
    main()
