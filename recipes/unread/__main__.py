"""Fits the probes that find unread writing. Run it whenever the shipped recognizer changes.

python recipes/unread ASSETS --fonts FOLDER... --pages DATA... --crops DATA...

ASSETS has fonts/, corpus/ and backgrounds/. See "Unread writing" in docs/models.md.
"""

import argparse
import random
from pathlib import Path

import cv2
import fitting
import numpy as np
import real
import torch
from drawn import Painter
from examples import Example

from inkread.models import model_folder
from inkread.recognition import probe

MOST_PAGES, MOST_CROPS, HELD_OUT = 400, 1500, 4000
MOST_EXAMPLES = {"": None, "skimmer_": 34_000}  # the skimmer only passes lines on to the trunk


def collected(arguments: argparse.Namespace) -> list[Example]:
    alphabet = model_folder.load(None, "recognizer").alphabet
    examples = [*Painter(arguments.assets, arguments.fonts, alphabet).examples(arguments.lines)]
    examples += (each for folder in arguments.pages for each in real.on_pages(folder, MOST_PAGES))
    examples += (each for file in arguments.crops for each in real.in_crops(file, MOST_CROPS))
    examples += real.on_photographs(sorted((arguments.assets / "backgrounds").iterdir()))
    random.shuffle(examples)
    return examples


def checked(head: fitting.Head, lines: list[fitting.Line]) -> str:
    found: dict[int, list[bool]] = {0: [], 1: []}
    for line in lines:
        runs = probe.probe_output(head([line]).detach().numpy(), line.step).unread
        labels = line.labels[:, probe.FOREIGN]
        if (labels == 1).any() or not labels.any():
            found[labels.max()].append(bool(runs))
    return (
        f"a run in {sum(found[1])} of {len(found[1])} held-out lines with other scripts, "
        f"and in {sum(found[0])} of {len(found[0])} without"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("assets", type=Path)
    parser.add_argument("--fonts", type=Path, nargs="+", required=True, help="for other scripts")
    parser.add_argument("--pages", type=Path, nargs="+", default=[], help="training splits")
    parser.add_argument("--crops", type=Path, nargs="+", default=[], help="training splits")
    parser.add_argument("--lines", type=int, default=45_000, help="to draw")
    arguments = parser.parse_args()
    random.seed(0)
    np.random.seed(0)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    examples = collected(arguments)
    for prefix, most in MOST_EXAMPLES.items():
        lines = fitting.encoded(examples[:most], prefix)
        head, file = fitting.fitted(lines[HELD_OUT:]), probe.file_of(prefix)
        file.write_bytes(fitting.exported(head, prefix).SerializeToString())
        print(f"{file.name}: {checked(head, lines[:HELD_OUT])}", flush=True)
        del lines


if __name__ == "__main__":
    main()
