"""Endless training batches of one shape each: synthetic masks first, then real crops."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from random import uniform

import cv2
import numpy as np
import pyarrow.parquet as pq
import torch
from PIL import Image
from render import Fonts, Ink, add_clutter, bend, chance, cut, doodle, loose_quad, typeset, warp
from texts import FULL_WIDTH, HALF_WIDTH, PLAIN_LETTERS, ROW_OF_DOTS, TextSource, is_han

from inkread.frames import HEIGHT, STRIDE, WORD_INPUT

OTHER_WIDTH = dict(zip(FULL_WIDTH + HALF_WIDTH, HALF_WIDTH + FULL_WIDTH, strict=False))


@dataclass(frozen=True)
class Bucket:
    name: str
    height: int
    width: int
    narrowest: int
    longest: int  # characters
    size: int
    odds: float
    real_share: float
    scene_share: float
    aspects: tuple[float, float]  # of the real crops that it takes


BUCKETS = (
    Bucket("word", *WORD_INPUT, 24, 18, 768, 0.2, 0.2, 0.95, (0.3, 6)),
    Bucket("short", HEIGHT, 160, 20, 18, 704, 0.31, 0.17, 0.58, (0.5, 5.6)),
    Bucket("medium", HEIGHT, 320, 150, 44, 384, 0.31, 0.11, 0.35, (4.5, 12)),
    Bucket("long", HEIGHT, 704, 320, 104, 176, 0.18, 0.05, 0.12, (10, 30)),
)


@dataclass
class Sample:
    image: np.ndarray
    text: str
    centres: np.ndarray = field(default_factory=lambda: np.zeros(0))
    scene: bool = True
    severity: float = 0.3
    exact_case: bool = True
    exact_spaces: bool = True
    real: bool = False
    sideways: bool = False


class RealCrops:
    def __init__(self, lines: Path, classes: dict[str, int]) -> None:
        self.rows: list[tuple[bytes, str, bool, bool]] = []
        aspects, weights = [], []
        for file in sorted(lines.glob("*/train.parquet")):
            meta = json.loads((file.parent / "meta.json").read_text("utf-8"))
            table = pq.read_table(file).to_pydict()
            for image, label in zip(table["image"], table["text"], strict=False):
                text = " ".join(label.translate(PLAIN_LETTERS).split())
                if text and all(c in classes for c in text) and not ROW_OF_DOTS.search(text):
                    width, height = Image.open(BytesIO(image)).size
                    self.rows.append(
                        (
                            image,
                            text,
                            bool(meta.get("case_faithful")),
                            bool(meta.get("keeps_spaces")),
                        )
                    )
                    aspects.append(width / height)
                    weights.append(meta.get("weight", 1.0) * len(table["text"]) ** -0.3)
        ratio = np.array(aspects)
        self.odds = {
            b.name: np.cumsum(weights * ((ratio >= b.aspects[0]) & (ratio <= b.aspects[1])))
            for b in BUCKETS
        }

    def sample(self, bucket: Bucket) -> Sample:
        odds = self.odds[bucket.name]
        data, text, exact_case, exact_spaces = self.rows[
            odds.searchsorted(random.random() * odds[-1], side="right")
        ]
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        height, width = image.shape[:2]
        outward = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        reach = 0.3 if bucket.name == "word" and chance(0.4) else 0.12
        quad = (outward + 1) / 2 * (width, height) + outward * np.random.uniform(
            -0.06, reach, (4, 2)
        ) * height
        fitted = min(
            max(round(width * HEIGHT / height * uniform(0.65, 1.25)), 16, 7 * len(text)),
            bucket.width,
        )
        if chance(0.25):  # slant
            quad[:, 0] += np.array([1, 1, -1, -1]) * uniform(-0.18, 0.18) * height
        if bucket.name in ("word", "short") and chance(0.3):  # a tilt that the box does not follow
            rise = uniform(-1, 1) * min(
                0.15 * width, (0.6 if bucket.name == "word" else 0.3) * height
            )
            quad[:, 1] += np.array([-max(rise, 0), min(rise, 0), max(rise, 0), -min(rise, 0)])
        fitted = bucket.width if bucket.name == "word" else fitted
        image = cut(image, quad.astype(np.float32), bucket.height, fitted, cv2.BORDER_REPLICATE)[0]
        return Sample(image, text, exact_case=exact_case, exact_spaces=exact_spaces, real=True)


class Batches(torch.utils.data.IterableDataset):
    def __init__(
        self, assets: Path, lines: Path, alphabet: list[str], scale: float, real_scale: float
    ) -> None:
        self.texts, self.fonts = TextSource(assets / "corpus", alphabet), Fonts(assets, alphabet)
        self.classes = {c: i for i, c in enumerate(alphabet)}
        self.real = RealCrops(lines, self.classes)
        self.scale, self.real_scale = scale, real_scale
        self.previous: Ink | None = None

    def synthetic(self, bucket: Bucket) -> Sample | None:
        word, scene = bucket.name == "word", chance(bucket.scene_share)
        width = int(random.triangular(bucket.narrowest, bucket.width, bucket.width))
        if bucket.name != "long" and chance(0.025 if bucket.name == "short" else 0.006):
            return Sample(doodle(bucket.height, bucket.width if word else width), "")
        stretch = uniform(
            *random.choices([(0.55, 0.88), (0.88, 1.14), (1.14, 1.6)], [36, 54, 10])[0]
        )
        ems = uniform(1.5, 8) if word else max(width / HEIGHT * 1.22 / stretch, 1)
        cell = bucket.name in ("word", "short") and chance(0.02 if word else 0.07)
        scene = scene and not (cell and chance(0.7))
        single = word or (bucket.name == "short" and chance(0.55 if scene else 0.25))
        text = self.texts.sample("cell" if cell else "word" if single else "line", ems)
        if single and text.isascii():  # a whole word, so that its spelling helps
            ems = 9 if word else max(ems, 6.5)
        ink = typeset(self.fonts, text, ems, scene)
        if ink is None:
            return None
        plain = Ink(ink.mask.copy(), ink.text, ink.centres, ink.box, ink.em)
        add_clutter(ink, self.previous, scene, cell)
        self.previous = plain
        if scene and (word or bucket.name == "short") and chance(0.12):
            ink = warp(ink)
        if word and chance(0.3):
            ink = bend(ink, random.choice([-1, 1, 1]) * uniform(0.3, 2.8))
        bent = scene and bucket.name == "short" and chance(0.14 if ink.text.isascii() else 0.03)
        if bent:
            ink = bend(ink, random.choice([-1, 1, 1]) * uniform(0.2, 1.8))
        quad = loose_quad(ink, word or (scene and bucket.name == "short" and chance(0.3)))
        aspect = (quad[1, 0] - quad[0, 0]) * 2 / (quad[3, 1] - quad[0, 1] + quad[2, 1] - quad[1, 1])
        wanted = max(round(aspect * HEIGHT * stretch), 12)
        width = bucket.width if word else min(wanted, bucket.width)
        if not word and (wanted > 1.35 * width or width < 6 * len(ink.text)):
            return None
        mask, matrix = cut(ink.mask, quad, bucket.height, width, cv2.BORDER_CONSTANT)
        x, _, w = matrix @ np.stack(
            [ink.centres, np.full_like(ink.centres, quad[:, 1].mean()), np.ones_like(ink.centres)]
        )
        severity = (
            (1.0 if scene else 0.8)
            * (0.6 if any(map(is_han, ink.text)) else 1)
            * (0.35 if ink.em < 20 else 1)
            * (1 if ink.text else 0.5)  # blur must not come to mean a foreign script
        )
        return Sample(
            mask,
            ink.text,
            np.zeros(0) if word or bent else x / w,
            scene,
            severity,
            sideways=ink.sideways,
        )

    def draw(self, bucket: Bucket, real: bool) -> Sample:
        while True:
            sample = self.real.sample(bucket) if real else self.synthetic(bucket)
            if sample is not None:
                repeats = sum(
                    a == b
                    for a, b in zip(sample.text.lower(), sample.text.lower()[1:], strict=False)
                )
                if (
                    len(sample.text) <= bucket.longest
                    and len(sample.text) + repeats < bucket.width // STRIDE
                ):
                    return sample

    def batch(self, bucket: Bucket) -> dict[str, np.ndarray]:
        size = int(bucket.size * self.scale)
        real = max(int(size * bucket.real_share * self.real_scale), 1)
        samples = [self.draw(bucket, index >= size - real) for index in range(size)]
        longest = bucket.longest
        masks = np.zeros((size - real, bucket.height, bucket.width), np.uint8)
        crops = np.full((real, bucket.height, bucket.width, 3), 128, np.uint8)
        classes, others = np.zeros((2, size, longest + 1), np.int64)  # column 0 is the blank
        slots, centres = (
            np.zeros((size, longest), np.int64),
            np.full((size, longest), -1, np.float32),
        )
        facts = np.zeros((size, 7), np.float32)
        for row, sample in enumerate(samples):
            flipped = len(sample.text) > 1 and bucket.name != "word" and chance(0.04)
            image, width = (
                sample.image[::-1, ::-1] if flipped else sample.image,
                sample.image.shape[1],
            )
            (crops[row - len(masks)] if sample.real else masks[row])[:, :width] = image
            text = sample.text if sample.exact_spaces else sample.text.replace(" ", "")
            text = (
                text
                if sample.exact_case
                else "".join(c.lower() if c.isascii() else c for c in text)
            )
            classes[row, 1 : len(text) + 1] = [self.classes[c] for c in text]
            slots[row, : len(text)] = [text.index(c) + 1 for c in text]
            centres[row, : len(sample.centres)] = sample.centres
            if sample.real:  # a second class that also counts as right, where labels are loose
                spellings = [
                    c.upper()
                    if c.isascii() and c.isalpha() and not sample.exact_case
                    else OTHER_WIDTH.get(c)
                    for c in text
                ]
                others[row, : len(text) + 1] = [
                    not sample.exact_spaces,
                    *(self.classes.get(c, 0) for c in spellings),
                ]
            exact = sample.exact_case or not any(c.isascii() and c.isalpha() for c in text)
            facts[row] = (
                width,
                len(text),
                flipped,
                sample.scene,
                sample.severity,
                exact,
                sample.sideways,
            )
        return {
            "masks": masks,
            "crops": crops,
            "classes": classes,
            "others": others,
            "slots": slots,
            "centres": centres,
            "facts": facts,
        }

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        cv2.setNumThreads(1)
        np.random.seed(random.getrandbits(32))
        while True:
            yield self.batch(random.choices(BUCKETS, [bucket.odds for bucket in BUCKETS])[0])
