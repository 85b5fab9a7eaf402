"""Scores a network on labelled samples, by running it with the reading code."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inkread.core.arrays import Rgb
from inkread.core.imaging import Pyramid
from inkread.datasets import Label, LabelledPage
from inkread.detection.detector import open_detector
from inkread.evaluation import metrics
from inkread.models.model_folder import Model
from inkread.models.relations import Relation
from inkread.recognition.crops import cut
from inkread.recognition.recognizer import RESCORE, Effort, Recognizer
from inkread.runtime import Runtime
from inkread.synthesis.layouts.labels import LabelledSketch

LEAST_HEIGHT = 4  # px


class LabelledLine(NamedTuple):
    image: Rgb
    text: str


class Samples(NamedTuple):
    lines: Sequence[LabelledLine] = ()
    pages: Sequence[LabelledPage] = ()


def lines_on(page: LabelledPage) -> Iterator[LabelledLine]:
    """The page's labelled lines, cropped in the same way as for reading."""
    image = Pyramid(page.load())
    for label in page.lines:
        band = label.band() if label.text and not (label.ignore or label.approximate) else None
        if band and band.height >= LEAST_HEIGHT:
            yield LabelledLine(cut(image, band), label.text)


def on_lines(
    model: Model, runtime: Runtime, lines: Sequence[LabelledLine], effort: Effort = RESCORE
) -> metrics.Tally:
    transcripts = Recognizer(model, runtime).read([line.image for line in lines], effort)
    pairs = zip(lines, transcripts, strict=True)
    tallies = (
        metrics.compare_crop(line.text, read.text, metrics.loose).tally for line, read in pairs
    )
    return sum(tallies, metrics.Tally())


def on_pages(model: Model, runtime: Runtime, pages: Sequence[LabelledPage]) -> metrics.Tally:
    detector, total = open_detector(model, runtime), metrics.Tally()
    for page in pages:
        found = [Label(band.outline, "") for band in detector.detect(Pyramid(page.load()))]
        total += metrics.compare_boxes(page, found)
    return total


def on_sketches(
    model: Model, runtime: Runtime, pages: Sequence[LabelledSketch]
) -> dict[str, float]:
    """The percentage of a page's pieces that have the right kind, and all of a relation right."""
    predict, shares = model.open_reader(runtime), []
    for page in pages:
        kinds, _, related = predict(page.sketch)
        wanted, judged = page.relations(np.arange(len(kinds)))
        right = (((related > 0.5) == wanted) | (judged < 1)).all(2).mean(1)
        grid = min(right[Relation.SAME_ROW], right[Relation.SAME_COLUMN])
        kind = (kinds.argmax(1) == page.labels["kind"]).mean()
        shares.append((kind, right[Relation.SAME_BLOCK], grid, right[Relation.BEFORE]))
    names = "right_kind", "right_block", "right_row_and_column", "right_order"
    return dict(zip(names, (100 * np.mean(shares, 0)).tolist(), strict=True))
