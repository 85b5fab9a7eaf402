"""Accuracy and speed of inkread beside other engines, on labelled pages or crops.

Engines get decoded pixels, and take turns on each page. On one thread, times are processor time, so
that a busy machine slows them alike; on more, wall time. "lean" is RapidOCR told not to enlarge
small images.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1")

import cv2
import numpy as np
from engines import ENGINES, Engine
from speed.clock import processor_clock, timed

from inkread import InkreadError, datasets
from inkread.cli.terminal import as_table
from inkread.evaluation import metrics
from inkread.evaluation.report import summaries
from inkread.evaluation.scoring import Score


class Measure(NamedTuple):
    score: Score
    milliseconds: float  # for each image


def compare(
    dataset: datasets.Dataset,
    engines: dict[str, Engine],
    fold: metrics.Fold,
    clock: Callable[[], float],
) -> dict[str, Measure]:
    scores = {name: Score(name) for name in engines}
    seconds = dict.fromkeys(engines, 0.0)
    for page in dataset.pages:
        pixels = page.load()
        for name, engine in engines.items():
            found, taken = timed(partial(engine.read_page, pixels), clock)
            scores[name].add_page(page, found, fold)
            seconds[name] += taken
    crops = [crop.load() for crop in dataset.crops]
    for name, engine in engines.items():
        if crops and engine.read_crops:
            texts, taken = timed(partial(engine.read_crops, crops), clock)
            for crop, text in zip(dataset.crops, texts, strict=True):
                scores[name].add(crop, [metrics.compare_crop(crop.text, text, fold)])
            seconds[name] += taken
    return {
        name: Measure(score, 1000 * seconds[name] / score.images)
        for name, score in scores.items()
        if score.images
    }


def table(title: str, measures: list[Measure]) -> str:
    if not measures:
        return f"{title}: no image could be read"
    headings, *summary = summaries([each.score for each in measures])[0]
    rows = [
        [*row, _recall(score), f"{taken:.1f}", f"{taken / measures[0].milliseconds:.2f}x"]
        for row, (score, taken) in zip(summary, measures, strict=True)
    ]
    return as_table([[title, *headings[1:], "Chars found", "ms each", "Time"], *rows])


def means(sets: list[dict[str, Measure]]) -> dict[str, tuple[float, float]]:
    """For each engine that read every set: the geometric mean of its times, and its mean F1."""
    return {
        name: (
            statistics.geometric_mean(each[name].milliseconds for each in sets),
            statistics.mean(each[name].score.tally.figures()["character_f1"] or 0 for each in sets),
        )
        for name in sets[0]
        if all(name in each for each in sets)
    }


def _recall(score: Score) -> str:
    """Recall is the only valid figure where only part of the text is labelled."""
    return f"{100 * score.tally.matched / max(score.tally.labelled, 1):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="as for `inkread eval`")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--match", choices=metrics.FOLDS, default="loose")
    parser.add_argument("--most", type=int, help="images to take from each set")
    parser.add_argument("--threads", type=int, default=1, help="for each engine")
    parser.add_argument("--plot", type=Path, help="file for a plot of accuracy against time")
    options = parser.parse_args()
    clock = processor_clock if options.threads == 1 else time.perf_counter
    cv2.setNumThreads(options.threads)
    try:
        sets = [datasets.load(path).sample(options.most) for path in options.data]
        for problem in (problem for dataset in sets for problem in dataset.problems):
            parser.error(str(problem))
        engines = {name: ENGINES[name](options.threads) for name in options.engines}
    except (InkreadError, ImportError, FileNotFoundError) as error:
        parser.error(f"{error} (docs/benchmarks.md says what to install)")
    warm_up = cv2.putText(np.full((120, 480, 3), 255, np.uint8), "warm up", (30, 80), 0, 2, 0, 3)
    for engine in engines.values():
        engine.read_page(warm_up)
    measured = []
    for dataset in sets:
        measured.append(compare(dataset, engines, metrics.FOLDS[options.match], clock))
        print(table(dataset.name, [*measured[-1].values()]), flush=True)
    points = means(measured)
    rows = [[name, f"{f1:.1f}", f"{taken:.1f}"] for name, (taken, f1) in points.items()]
    print(as_table([["Mean of the sets", "Char F1", "ms each"], *rows]))
    if options.plot:
        from plot import accuracy_against_time  # only this needs Matplotlib

        accuracy_against_time(points, options.plot)


if __name__ == "__main__":
    main()
