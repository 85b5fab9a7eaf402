"""Batches of one shape each: masks of synthetic lines first, then labelled crops."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import uniform
from typing import NamedTuple

import cv2
import numpy as np

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.core.imaging import resize
from inkread.models.frames import HEIGHT, PADDING
from inkread.recognition.attention import MAX_LENGTH
from inkread.synthesis.distortion import cut
from inkread.synthesis.lines import LineMask, Shape, draw_lines
from inkread.synthesis.random_values import chance, seed_all
from inkread.synthesis.resources import Resources
from inkread.synthesis.texts import FULL_WIDTH, HALF_WIDTH
from inkread.training import loader
from inkread.training.tasks.line_rows import LineSource, SingleCharacters
from inkread.training.tasks.sampled_softmax import room_on_gpu
from inkread.training.tasks.task import ON_HOST, Batch, RandomStream, TaskInputs, first_readable

ANY = 0.0, math.inf
OTHER_WIDTH = dict(zip(FULL_WIDTH + HALF_WIDTH, HALF_WIDTH + FULL_WIDTH, strict=True))
_BatchLine = tuple[LineMask, LineSource | None, bool]  # with its source, and whether to augment it
CROP_SEVERITY = 0.3  # a real crop has damage of its own
PACKED_SHARE = 0.7  # of the crops of single characters, in shapes that would pad them


class Bucket(NamedTuple):
    """One of the few shapes that a batch of lines can have, and the lines that suit it."""

    shape: Shape
    size: float  # as a share of the setting `batch`
    odds: float  # its relative frequency among synthetic lines
    aspects: tuple[float, float] = ANY  # of the labelled crops that it takes
    stretched: bool = True  # labelled crops fill it, instead of being padded
    flips: float = 0.0  # share of the lines that are shown upside down


def word_bucket(width: int, aspects: tuple[float, float] = ANY) -> Bucket:
    return Bucket(Shape(HEIGHT, width, 24, MAX_LENGTH, 0.7, word=True), 1, 1, aspects)


class LineMeta(NamedTuple):
    """A line's attributes. A batch has one tensor for each field, under the same name."""

    width: float
    length: float
    flipped: float
    scene: float
    severity: float
    damaged: float
    sideways: float
    exact: float  # the case of its letters is known
    replayed: float  # it is distilled from the teacher


class AddedCharacters(NamedTuple):
    characters: str  # the characters that fine-tuning adds
    favoured: str  # drawn more often: those, and what the old network reads them as
    replay: bool  # synthetic lines without a new character are distilled from the teacher


class _BucketPlan(NamedTuple):
    bucket: Bucket
    drawn: int  # lines of each kind, for one process
    labelled: int
    rows: Array  # the rows that suit the bucket, and their cumulative weights
    weights: Array


class LineBatches:
    """Makes a step's batch. All ranks use one bucket, and split one sample of labelled rows."""

    def __init__(
        self,
        inputs: TaskInputs,
        buckets: Sequence[Bucket],
        rows: list[LineSource],
        alphabet: str,
        resources: Resources | None,
        added: AddedCharacters,
        lenient: bool,
    ) -> None:
        """If `lenient`, the loss accepts variants where a set's case or spaces are unreliable."""
        self._settings, self._resources, self._rows = inputs.settings, resources, rows
        self._rank, self._processes = inputs.group.rank, inputs.group.world_size
        self._added, self._lenient = added, lenient
        self._classes = {character: k for k, character in enumerate(alphabet, 1)}
        self._characters = SingleCharacters(rows)
        shares = _shares(buckets, rows, inputs)
        self.usable = int(shares.any(0).sum())
        if rows and not self.usable:
            raise InputError("no labelled line can be used")
        labelled = (1 - inputs.synthetic) * shares.sum(1) / (shares.sum() or 1)
        drawn = np.array([bucket.odds for bucket in buckets])
        drawn = inputs.synthetic * drawn / drawn.sum()
        self._odds = (drawn + labelled) / (drawn + labelled).sum()
        self._plans = list(map(self._plan, buckets, drawn, labelled, shares))

    def __call__(self, step: int) -> Batch:
        seed, data = self._settings.seed, self._settings.data
        choices = np.random.default_rng([seed, RandomStream.SAMPLING, step])
        plan = self._plans[choices.choice(len(self._plans), p=self._odds)]
        shape, problems = plan.bucket.shape, list[str]()
        picks = choices.random((self._processes, plan.labelled))[self._rank]
        seed_all(seed, RandomStream.SYNTHESIS, step, self._rank)
        lines: list[_BatchLine] = []
        if resources := self._resources:
            drawn = draw_lines(
                resources, shape, plan.drawn, favoured=self._added.favoured, plain=data.plain
            )
            lines = [self._augmented(line) for line in drawn]
        for pick in picks:
            row, image = first_readable(partial(self._load, plan), plan.weights, pick, problems)
            if not plan.bucket.stretched and chance(PACKED_SHARE):
                row, image = self._characters.packed(row, image, shape.width / shape.height)
            damaged = chance(data.augment)
            fitted = _fitted(image, len(row.text), plan.bucket, damaged)
            line = LineMask(fitted, row.text, np.zeros(0), True, CROP_SEVERITY, False)
            lines.append((line, row, damaged))
        return Batch(self._stacked(plan, lines), problems)

    def _is_replayed(self, text: str) -> bool:
        return self._added.replay and not any(each in self._added.characters for each in text)

    def _augmented(self, line: LineMask) -> tuple[LineMask, None, bool]:
        """Degrades replayed lines more: a teacher needs no label, and hard text is lost first.

        Lines with new characters are degraded less, or the network would guess them when unsure.
        """
        if self._is_replayed(line.text):
            return replace(line, severity=uniform(line.severity, 1)), None, True
        milder = replace(line, severity=line.severity / 3) if self._added.replay else line
        return milder, None, chance(self._settings.data.augment)

    def _plan(self, bucket: Bucket, drawn: float, labelled: float, shares: Array) -> _BucketPlan:
        size = max(round(bucket.size * self._settings.batch), 1)
        real = max(round(size * labelled / (drawn + labelled)), 1) if labelled else 0
        rows = np.flatnonzero(shares)
        return _BucketPlan(bucket, size - real, real, rows, shares[rows].cumsum())

    def _load(self, plan: _BucketPlan, index: int) -> tuple[LineSource, Rgb]:
        row = self._rows[plan.rows[index]]
        return row, row.load()

    def _stacked(self, plan: _BucketPlan, lines: list[_BatchLine]) -> dict[str, Array]:
        """`classes` and `others` have the blank in column 0; `slots` are columns of them."""
        shape, size = plan.bucket.shape, len(lines)
        masks = np.zeros((plan.drawn, shape.height, shape.width), np.uint8)
        crops = np.full((plan.labelled, shape.height, shape.width, 3), PADDING, np.uint8)
        classes, others = np.zeros((2, size, shape.longest + 1), np.int64)
        slots = np.zeros((size, shape.longest), np.int64)
        centres = np.full((size, shape.longest), -1, np.float32)
        meta = []
        for k, (line, row, damaged) in enumerate(lines):
            flipped = damaged and len(line.text) > 1 and chance(plan.bucket.flips)
            width = line.mask.shape[1]
            place = crops[k - plan.drawn] if row else masks[k]
            place[:, :width] = line.mask[::-1, ::-1] if flipped else line.mask
            text, variants, exact = self._label_variants(row) if row else (line.text, [], True)
            classes[k, 1 : len(text) + 1] = [self._classes[character] for character in text]
            others[k, : len(variants)] = [self._classes.get(each, 0) for each in variants]
            slots[k, : len(text)] = [text.index(character) + 1 for character in text]
            centres[k, : len(line.centres)] = line.centres
            replayed = not row and self._is_replayed(text)
            appearance = line.scene, line.severity, damaged, line.sideways
            meta.append(LineMeta(width, len(text), flipped, *appearance, exact, replayed))
        room = room_on_gpu(self._settings.contenders * (self._settings.device != "cpu"))
        if 0 < room < len(np.union1d(classes, others)):
            raise InputError(
                "setting contenders: a batch has more classes than it allows; raise it"
            )
        columns = dict(zip(LineMeta._fields, np.array(meta, np.float32).T.copy(), strict=True))
        labels = {"classes": classes, "others": others, "slots": slots, "centres": centres}
        lengths = {ON_HOST: columns["length"].astype(np.int64)}
        return {"masks": masks, "crops": crops, **labels, **columns, **lengths}

    def _label_variants(self, row: LineSource) -> tuple[str, list[str], bool]:
        """The text, a variant for the blank and each character, and whether its case is known."""
        spaces, case = row.meta.keeps_spaces, row.meta.case_faithful
        if not self._lenient or (spaces and case):
            return row.text, [], True
        text = row.text if spaces else row.text.replace(" ", "")
        if not case:  # use one case, so that CTC sees repeated letters as repeats
            text = "".join(
                c.lower() if c.isascii() and c.lower() in self._classes else c for c in text
            )
        unsure = [not case and c.isascii() and c.isalpha() for c in text]
        variants = [
            c.swapcase() if either else OTHER_WIDTH.get(c, "")
            for c, either in zip(text, unsure, strict=True)
        ]
        return text, ["" if spaces else " ", *variants], not any(unsure)


def _shares(buckets: Sequence[Bucket], rows: list[LineSource], inputs: TaskInputs) -> Array:
    """(buckets, rows): each row's weight, shared among the buckets that suit it."""
    shares = np.zeros((len(buckets), len(rows)))
    workers = loader.worker_count(inputs.settings, inputs.group)
    found = loader.mapped(partial(_suited, buckets, rows), len(rows), workers)
    for index, (row, suited) in enumerate(zip(rows, found, strict=True)):
        if isinstance(suited, InputError):
            inputs.warn(str(suited))
        else:
            shares[suited, index] = row.weight / len(suited)
    return shares


def _suited(buckets: Sequence[Bucket], rows: list[LineSource], index: int) -> list[int]:
    row, aspect = rows[index], 1.0
    if any(bucket.aspects != ANY for bucket in buckets):
        height, width = row.load().shape[:2]
        aspect = width / height
    fitting = [k for k, bucket in enumerate(buckets) if bucket.shape.holds(row.text)]
    near = [k for k in fitting if buckets[k].aspects[0] <= aspect <= buckets[k].aspects[1]]
    # Narrow print may need a wider bucket than its shape asks for.
    if suited := near or [k for k in fitting if aspect < buckets[k].aspects[0]][:1]:
        return suited
    raise InputError(f"{row.place}: {len(row.text)} characters are more than this network reads")


def _fitted(image: Rgb, characters: int, bucket: Bucket, damaged: bool) -> Rgb:
    """At the bucket's height. If `damaged`, also stretched and cropped like an imprecise box."""
    shape = bucket.shape
    natural = image.shape[1] * HEIGHT / image.shape[0] * (uniform(0.65, 1.25) if damaged else 0.9)
    fitted = min(max(round(natural), 16, 7 * characters), shape.width)
    fitted = shape.width if bucket.stretched else fitted
    if not damaged:
        return resize(image, fitted, shape.height)
    if len(image) > 2 * shape.height:  # warping does not filter
        image = resize(
            image, max(image.shape[1] * 2 * shape.height // len(image), 1), 2 * shape.height
        )
    height, width = image.shape[:2]
    outward = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    reach = np.random.uniform(-0.06, 0.3 if shape.word and chance(0.4) else 0.12, (4, 2))
    quad = (outward + 1) / 2 * (width, height) + outward * reach * min(height, 2 * width)
    if chance(0.25):  # slant
        quad[:, 0] += np.array([1, 1, -1, -1]) * uniform(-0.18, 0.18) * height
    if (shape.word or shape.short) and chance(0.3):  # a tilt that the box does not follow
        rise = uniform(-1, 1) * min(0.15 * width, (0.6 if shape.word else 0.3) * height)
        quad[:, 1] += np.array([-max(rise, 0), min(rise, 0), max(rise, 0), -min(rise, 0)])
    return cut(image, quad.astype(np.float32), shape.height, fitted, cv2.BORDER_REPLICATE)[0]
