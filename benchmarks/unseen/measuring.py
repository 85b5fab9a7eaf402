"""Runs engines in turn on each page of a split, and tabulates their scores."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from inkread.cli.terminal import as_table
from inkread.datasets import Label

from ..speed.clock import timed
from .scoring import PageScore, score_page

sys.path.insert(0, str(Path(__file__).parents[1]))  # the other benchmarks are scripts
from engines import ENGINES

CONDITIONS = "clean", "scanned"
ENGINE_MAKERS = {**ENGINES, "rapidocr": ENGINES["rapidocr-openvino"]}


@dataclass(frozen=True)
class Result:
    engine: str
    condition: str
    image: str
    groups: list[str]  # the rows of the table that it counts in
    score: PageScore
    seconds: float


def measure(folder: Path, split: str, names: list[str], most: int | None) -> Iterator[Result]:
    engines = {name: ENGINE_MAKERS[name]() for name in names}
    warm_up = cv2.putText(np.full((120, 480, 3), 255, np.uint8), "warm up", (30, 80), 0, 2, 0, 3)
    for engine in engines.values():
        engine.read_page(warm_up)
    for condition in CONDITIONS:
        pages = folder / "pages" / condition / split
        rows = list(map(json.loads, (pages / "labels.jsonl").read_text("utf-8").splitlines()))
        if most:
            rows = [rows[k] for k in sorted(np.random.default_rng(0).permutation(len(rows))[:most])]
        for row in rows:
            pixels = cv2.imread(str(pages / row["image"]), cv2.IMREAD_COLOR_RGB)
            regions = [Label(np.array(r["points"]), r["text"], r["ignore"]) for r in row["regions"]]
            language = row["language"] if row["language"][:2] in ("en", "zh") else "european"
            groups = ["all", f"kind: {row['kind']}", f"language: {language}"]
            for name, engine in engines.items():
                found, seconds = timed(partial(engine.read_page, pixels))
                score = score_page(regions, found)
                yield Result(name, condition, row["image"], groups, score, seconds)


def report(results: list[Result]) -> str:
    return "\n".join(
        table([result for result in results if result.condition == condition])
        for condition in CONDITIONS
        for table in (_rates, _causes)
    )


def error_lines(results: list[Result]) -> Iterator[str]:
    for result in results:
        for difference in result.score.differences:
            edits = " ".join(f"{wanted!r}>{read!r}" for _, wanted, read in difference.edits[:12])
            yield (
                f"{result.engine} {result.condition} {result.image} {difference.position} "
                f"{len(difference.edits)}: {edits}\n"
                f"  label {difference.wanted}\n  read  {difference.read}\n"
            )


def _rates(results: list[Result]) -> str:
    groups: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for group in result.groups:
            groups[group][result.engine].append(result)
    headings = [heading for name in groups["all"] for heading in (f"{name} CER", "ms")]
    rows = [[results[0].condition, "Pages", "Characters", *headings]]
    for group, by_engine in sorted(groups.items()):
        figures = []
        for own in by_engine.values():
            characters = sum(result.score.characters for result in own)
            figures.append(f"{sum(result.score.edits for result in own) / characters:.2%}")
            figures.append(f"{1000 * sum(result.seconds for result in own) / len(own):.0f}")
        rows.append([group, str(len(own)), str(characters), *figures])
    return as_table(rows)


def _causes(results: list[Result]) -> str:
    causes: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        causes[result.engine] += result.score.causes
    rows = [
        [cause, *(str(counts[cause]) for counts in causes.values())]
        for cause, _ in sum(causes.values(), Counter()).most_common()
    ]
    return as_table([[f"{results[0].condition}: edits by cause", *causes], *rows])
