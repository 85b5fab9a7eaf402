"""Trains networks from scratch on small synthetic tasks, and scores the exports on fresh samples.

`presets` shows that each learns; `ctpn` and `scatter` are the papers' ablations. Finished runs in
the work folder are kept, and interrupted ones resume.
"""

import argparse
import json
import random
import shutil
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import inkread
from inkread import datasets
from inkread.evaluation import metrics, scoring

EASY = ["--plain", "--damage", "0.3"]
QUICK_HEAD = ["model.short_side=288", "optimizer.rates.head=30"]
QUICK_WORDS = [
    "data.alphabet=alphanumeric",
    "data.augment=0",
    "batch=16",
    "model.state=64",
    "optimizer={kind='muon', rate=2e-3, momentum=0.95, clip=5, schedule='decay', hold=0.4}",
    "optimizer={warmup=50, weight_decay=0.05, adam=['rectifier']}",
]
WORD_STEPS = 4000
ALPHANUMERIC = ["--alphabet", string.ascii_letters + string.digits]


def run(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "inkread", *map(str, arguments)], check=True)


class Bench:
    def __init__(self, work: Path, sets: list[Path]) -> None:
        self.work, self.sets = work, sets
        work.mkdir(parents=True, exist_ok=True)

    def task(self, name: str, counts: tuple[int, int], *options: object) -> Path:
        folder = self.work / name
        for seed, (split, count) in enumerate(zip(("train", "test"), counts, strict=True)):
            if not (folder / split).exists():
                run("synth", *options, "--count", count, "--seed", seed, "--output", folder / split)
        return folder

    def codes(self, name: str, characters: str, lengths: tuple[int, int], *options: object) -> Path:
        draw, text = random.Random(0), self.work / f"{name}.txt"
        codes = ("".join(draw.choices(characters, k=draw.randint(*lengths))) for _ in range(20_000))
        text.write_text("\n".join(codes), "utf-8")
        return self.task(name, (3000, 500), "words", "--text", text, *options)

    def pages(self) -> Path:
        return self.task("pages", (600, 200), "pages", "--size", "384x288", *EASY)

    def train(self, name: str, preset: str, task: Path, steps: int, *changes: str) -> Path:
        model = self.work / name
        if not (model / "manifest.json").exists():
            settings = [f"--set={change}" for change in ("validations=2", *changes)]
            run("train", preset, "--data", task, "--output", model, "--steps", steps, *settings)
        seconds = torch.load(model / "state.pt", mmap=True)["seconds"]
        print(f"{name}: {steps} steps in {seconds:.0f} s on {torch.get_num_threads()} threads")
        return model

    def presets(self) -> None:
        codes = self.codes("codes", "0123456789中文识别", (2, 5), *EASY)
        for preset, steps in ("crnn", 800), ("scatter-fast", 600):
            score_words(self.train(preset, preset, codes, steps), codes / "test")
        score_pages(self.train("ctpn-fast", "ctpn-fast", self.pages(), 600), self.pages())
        score_pages(self.ctpn_paper(), self.pages())

    def full_scatter(self) -> None:
        digits = self.codes("digits", "0123456789", (3, 3), "--plain", "--damage", 0)
        model = self.train("scatter-paper", "scatter-paper", digits, 1100, "batch=8")
        score_words(model, digits / "test")

    def ctpn_paper(self, name: str = "ctpn-paper", *changes: str) -> Path:
        return self.train(name, "ctpn-paper", self.pages(), 800, *QUICK_HEAD, *changes)

    def ctpn(self) -> None:
        for model in self.ctpn_paper(), self.ctpn_paper("ctpn-no-bilstm", "model.state=0"):
            score_pages(model, self.pages())
            score_pages(without_side_refinement(model), self.pages())

    def scatter(self) -> None:
        words = self.task(
            "words", (40_000, 2000), "words", "--plain", "--damage", 0.6, *ALPHANUMERIC
        )
        tests = words / "test", *self.sets
        crnn = self.train(
            "crnn-small", "crnn", words, WORD_STEPS, *QUICK_WORDS, "model.channels=128"
        )
        score_words(crnn, *tests)
        for blocks, weight in (1, 1), (2, 1), (4, 1), (4, 0):
            name = f"scatter-{blocks}" + "-no-intermediate" * (not weight)
            shape = "model.channels=64", f"model.blocks={blocks}", f"loss.intermediate={weight}"
            changes = *QUICK_WORDS, *shape, "optimizer.rates.rectifier=0.05"
            model = self.train(name, "scatter-paper", words, WORD_STEPS, *changes)
            for kept in range(1 if weight else blocks, blocks + 1):
                pruned = self.work / f"{name}-read-at-{kept}"
                run("export", model, "--blocks", kept, "--float", "--output", pruned)
                score_words(pruned, *tests)


def without_side_refinement(model: Path) -> Path:
    """The same weights, with the ends of each line left on the grid."""
    copy = model.with_name(f"{model.name}-no-sides")
    shutil.copytree(model, copy, ignore=shutil.ignore_patterns("*.pt"), dirs_exist_ok=True)
    manifest = json.loads((copy / "manifest.json").read_bytes())
    manifest["detector"]["settings"]["side_refinement"] = False
    (copy / "manifest.json").write_text(json.dumps(manifest))
    return copy


def score_words(model: Path, *tests: Path) -> None:
    reader = inkread.Reader(model=model)
    for test in tests:
        score = scoring.score(reader, datasets.load(test), metrics.alphanumeric, lambda _: None)
        exact = score.tally.figures()["exact_lines"]
        print(
            f"{model.name} on {test.parent.name} ({score.images}): {exact:.1f}% exact", flush=True
        )


def score_pages(model: Path, task: Path) -> None:
    """Prints detection scores, and the median error of the ends of the matched lines."""
    reader, total, misses = inkread.Reader(model=model), metrics.Tally(), []
    for page in datasets.load(task / "test").pages:
        found = [datasets.Label(np.array(each.polygon), "") for each in reader.detect(page.load())]
        total += metrics.compare_boxes(page, found)
        for label, line in metrics.matches([x for x in page.lines if not x.ignore], found):
            misses += [abs(end(label.points[:, 0]) - end(line.points[:, 0])) for end in (min, max)]
    figures = [
        f"{name} {total.figures()[f'detection_{name}']:.1f}"
        for name in ("precision", "recall", "hmean")
    ]
    print(f"{model.name}: {', '.join(figures)}; ends off by {np.median(misses):.1f} px", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["presets", "full_scatter", "ctpn", "scatter"])
    parser.add_argument("sets", nargs="*", type=Path, help="real words to score `scatter` on too")
    parser.add_argument("--work", type=Path, required=True)
    options = parser.parse_args()
    getattr(Bench(options.work, options.sets), options.part)()


if __name__ == "__main__":
    main()
