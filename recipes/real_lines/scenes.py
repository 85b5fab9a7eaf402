"""The training splits of sets of scenes and printed documents."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from clones import Clone
from PIL import Image
from storing import Crop

from inkread import datasets
from inkread.core.arrays import Array
from inkread.core.geometry import END_MARGIN, MARGIN, Band, distances_in_crop
from inkread.datasets.polygons import band_of

LEAST_HEIGHT = 6
SAME_PICTURE = 0.85  # correlation of thumbnails
BENCHMARKS = "iiit5k_test", "svt_test", "svtp_test", "cute80_test"
WITHOUT_MARKS = re.compile("地址电话|[大小]写|车号.")  # the labels omit their punctuation


def on_pages(folder: Path) -> Iterator[Crop]:
    for page in datasets.load(folder).pages:
        pixels = page.load()
        for label in page.lines:
            band = None if label.ignore or label.approximate or not label.text else label.band()
            if band and band.height >= LEAST_HEIGHT:
                yield _straightened(pixels, band), label.text


def iiit5k(clone: Clone) -> Iterator[Crop]:
    return _untested(_words(clone, "iiit5k_train"), clone)


def svt(clone: Clone) -> Iterator[Crop]:
    return _untested(_words(clone, "svt_train"), clone)


def ic15(clone: Clone) -> Iterator[Crop]:
    def split(labels: str, folder: str) -> Iterator[Crop]:
        for line in clone.lines(f"WordRecognition/{labels}"):
            name, _, quoted = line.partition(", ")
            text = re.sub(r"\\(.)", r"\1", quoted.strip()[1:-1])
            yield clone.image(f"WordRecognition/{folder}/{name}"), text

    tests = split("Challenge4_Test_Task3_GT.txt", "TestSet")
    return _without(split("TrainingSet/gt.txt", "TrainingSet"), tests)


def mlt_latin(clone: Clone, benchmarks: Clone) -> Iterator[Crop]:
    """The repository's validation folder is ICDAR 2013's test split, so it is not used."""

    def split(folder: str) -> Iterator[Crop]:
        rows = (line.partition(" ") for line in clone.lines(f"data/{folder}/gt.txt"))
        return ((clone.image(f"data/{folder}/{name}"), text) for name, _, text in rows)

    return _untested(_without(split("train"), split("validation")), benchmarks)


def totaltext(clone: Clone, benchmarks: Clone) -> Iterator[Crop]:
    """Total-Text has some of CUTE80's photographs, so none of that set's words is taken.

    A curved word comes twice: straightened, and as it is, for the rectifier.
    """
    tested = {_letters(text) for _, text in _words(benchmarks, "cute80_test")}
    for path in clone.files("datasets/total_text/train_images", ".jpg"):
        regions = []
        for line in clone.lines(f"datasets/total_text/train_gts/{path.name}.txt"):
            *numbers, text = line.strip().split(",")
            if _letters(text) and len(numbers) % 2 == 0 and all(map(_is_whole, numbers)):
                regions.append((np.array(numbers, float).reshape(-1, 2), text))
        new = [(points, text) for points, text in regions if _letters(text) not in tested]
        if 2 * len(new) <= len(regions):
            continue
        image = clone.image(path)
        pixels = np.asarray(image)
        for points, text in new:
            band = None if re.search(r"\d", text) else band_of(points, text)  # 6.50 is labelled 650
            if band and band.height >= LEAST_HEIGHT:
                yield _straightened(pixels, band), text
                if not band.straight and np.cos(band.angle) > 0.8:
                    yield image.crop((*points.min(axis=0), *points.max(axis=0))), text


def funsd_words(clone: Clone) -> Iterator[Crop]:
    folder = "train_data/FUNSD/training_data"
    for path in clone.files(f"{folder}/annotations", ".json"):
        pixels = np.asarray(clone.image(f"{folder}/images/{path.stem}.png", "L"))
        for entity in json.loads(clone.read(path))["form"]:
            for word in entity["words"]:
                if len(word["text"]) > 2:  # shorter ones are often cut from a word
                    yield from _in_box(pixels, word["box"], word["text"])


def invoices(clone: Clone) -> Iterator[Crop]:
    """Only the forms' printed captions are labelled."""
    for kind in ("taxi", "vat"):
        for path in clone.files(f"dataset/images/{kind}_train", ".jpg"):
            pixels = np.asarray(clone.image(path))
            lines = clone.lines(f"dataset/labels/textGT/{path.stem}_textGT.txt", "gb18030")
            for text, numbers in zip(lines[::2], lines[1::2], strict=True):
                left, right, top, bottom = map(float, numbers.split())
                if not WITHOUT_MARKS.search(text):
                    yield from _in_box(pixels, (left, top, right, bottom), text)


def plates(clone: Clone) -> Iterator[Crop]:
    return ((clone.image(path), path.stem) for path in clone.files("data/test", ".jpg"))


def _is_whole(number: str) -> bool:
    return number.lstrip("-").isdigit()


def _words(clone: Clone, folder: str) -> Iterator[Crop]:
    for path in clone.files(f"{folder}/IMG", ".jpg"):
        yield clone.image(path), clone.read(f"{folder}/label/{path.stem}.txt").decode()


def _untested(crops: Iterable[Crop], benchmarks: Clone) -> Iterator[Crop]:
    return _without(crops, (crop for name in BENCHMARKS for crop in _words(benchmarks, name)))


def _without(crops: Iterable[Crop], tests: Iterable[Crop]) -> Iterator[Crop]:
    """Leaves out the crops that have the text and the look of one of `tests`."""
    tested = defaultdict(list)
    for image, text in tests:
        tested[_letters(text)].append(_thumbnail(image))
    for image, text in crops:
        twins = tested.get(_letters(text))
        if not twins or (np.array(twins) @ _thumbnail(image)).max() < SAME_PICTURE:
            yield image, text


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _thumbnail(image: Image.Image) -> Array:
    grey = np.asarray(image.convert("L").resize((32, 8)), float).ravel()
    grey = grey - grey.mean()
    unit: Array = grey / (np.linalg.norm(grey) + 1e-6)
    return unit


def _in_box(pixels: Array, box: Iterable[float], text: str) -> Iterator[Crop]:
    left, top, right, bottom = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    band = band_of(corners, text)
    if band and not band.vertical and band.height >= LEAST_HEIGHT:
        yield _straightened(pixels, band), text


def _straightened(pixels: Array, band: Band) -> Image.Image:
    """With the reader's margins, but at the page's own resolution, which takes fewer bytes."""
    rows = round(band.height * (1 + 2 * MARGIN))
    columns = round(band.length + 2 * END_MARGIN * band.height)
    above, below = band.edges_at(distances_in_crop(band, (np.arange(columns) + 0.5) / columns))
    down = (np.arange(rows) + 0.5) / rows * (1 + 2 * MARGIN) - MARGIN
    places = (above + down[:, None, None] * (below - above) - 0.5).astype(np.float32)
    x, y = places[..., 0], places[..., 1]
    return Image.fromarray(cv2.remap(pixels, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE))
