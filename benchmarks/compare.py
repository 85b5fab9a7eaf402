"""Accuracy and speed of inkread beside RapidOCR and Tesseract, on labelled pages or crops.

Engines get decoded pixels, and take turns on each page. On one thread, times are processor time, so
that a busy machine slows them alike; on more, wall time. "lean" is RapidOCR told not to enlarge
small images.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1")

import cv2
import numpy as np
from engines import ENGINES, Engine

from inkread import InkreadError, datasets
from inkread.cli.terminal import as_table
from inkread.evaluation import metrics
from inkread.evaluation.report import summaries
from inkread.evaluation.scoring import Score


def processor_time() -> float:
    users = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(sum(resource.getrusage(user)[:2]) for user in users)


def timed(
    work: Callable[[Any], Any], argument: Any, clock: Callable[[], float] = processor_time
) -> tuple[Any, float]:
    before = clock()
    return work(argument), clock() - before


def compare(
    dataset: datasets.Dataset,
    engines: dict[str, Engine],
    fold: metrics.Fold,
    clock: Callable[[], float],
) -> str:
    scores = {name: Score(name) for name in engines}
    seconds = dict.fromkeys(engines, 0.0)
    for page in dataset.pages:
        pixels = page.load()
        for name, engine in engines.items():
            found, taken = timed(engine.read_page, pixels, clock)
            scores[name].add_page(page, found, fold)
            seconds[name] += taken
    crops = [crop.load() for crop in dataset.crops]
    for name, engine in engines.items():
        if crops and engine.read_crops:
            texts, taken = timed(engine.read_crops, crops, clock)
            for crop, text in zip(dataset.crops, texts, strict=True):
                scores[name].add(crop, [metrics.compare_crop(crop.text, text, fold)])
            seconds[name] += taken

    each = {name: seconds[name] / score.images for name, score in scores.items() if score.images}
    first = next(iter(each.values()), 0)
    if not each:
        return f"{dataset.name}: no image could be read"
    headings, *summary = summaries([scores[name] for name in each])[0]
    rows = [
        [*row, _recall(scores[name]), f"{1000 * taken:.1f}", f"{taken / first:.1f}x"]
        for row, (name, taken) in zip(summary, each.items(), strict=True)
    ]
    return as_table([[dataset.name, *headings[1:], "Chars found", "ms each", "Time"], *rows])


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
    options = parser.parse_args()
    clock = processor_time if options.threads == 1 else time.perf_counter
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
    for dataset in sets:
        print(compare(dataset, engines, metrics.FOLDS[options.match], clock), flush=True)


if __name__ == "__main__":
    main()
