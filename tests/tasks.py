"""Small tasks, and networks small enough to learn them in seconds."""

import json
import random

import cv2
import numpy as np
from drawing import font, placed, tight

from inkread import InputError
from inkread.training import settings
from inkread.training.run import train
from inkread.training.tasks.task import Batch

QUICK = "kind='muon', schedule='decay', hold=0.5, warmup=10, clip=5"
STAGES = ", ".join(f"{{channels={n}, stride=[4, 2], residuals=1}}" for n in (12, 32))
SMALL = {
    "layout": [],
    "crnn": [
        "model={channels=64, state=24}",
        f"optimizer={{{QUICK}, rate=4e-3}}",
        "data.augment=0.3",
    ],
    "scatter-paper": [
        "model={channels=32, state=24, blocks=2, width=48}",
        f"optimizer={{{QUICK}, rate=5e-3, rates={{rectifier=0.01}}}}",
        "data.augment=0",
    ],
    "scatter-fast": [
        f"model.trunk={{stages=[{STAGES}], blocks=2, layers=1}}",
        f"model.skimmer={{stages=[{STAGES}], blocks=1, layers=1}}",
        "model={embedding=32, decoder_state=32, decoder_keys=16}",
        "optimizer={rate=8e-3, warmup=10}",
        "batch=12",
    ],
    "ctpn-paper": [
        "model={channels=48, state=8, fc=32, short_side=128}",
        "imagenet=''",
        f"optimizer={{{QUICK}, rate=5e-4, rates.head=20, adam=['predict']}}",
    ],
    "ctpn-fast": [
        "model={channels=[8, 12, 16, 24, 24], fused=24}",
        "optimizer.rate=6e-3",
        "data={tile=128, augment=0}",
    ],
}


class Notes(list):
    note = problem = list.append

    def progress(self, *_):
        pass


def chosen(preset, *changes, tuning=False):
    changes = ["device=cpu", "precision=float32", "validations=1", *changes]
    return settings.resolve(preset, list(map(settings.assignment, changes)), tuning=tuning)


def trained(preset, data, output, *changes, **options):
    """Returns what the run reported."""
    small = [] if "origin" in options else SMALL[preset]
    notes, overrides = Notes(), chosen(preset, *small, *changes, tuning="origin" in options)
    train(overrides, [data] if data else [], output, notes, **options)
    return notes


def codes(count, seed, characters="0147中", lengths=(2, 3)):
    draw = random.Random(seed)
    texts = ("".join(draw.choices(characters, k=draw.randint(*lengths))) for _ in range(count))
    return [(tight(text, draw.randint(22, 30), draw.randint(2, 4)), text) for text in texts]


def write_crops(folder, crops):
    folder.mkdir(exist_ok=True)
    for number, (image, _) in enumerate(crops):
        image.save(folder / f"{number}.png")
    rows = (f"{number}.png\t{text}\n" for number, (_, text) in enumerate(crops))
    (folder / "labels.tsv").write_text("".join(rows), "utf-8")
    return folder


def pages(count, seed):
    """Each has two lines of the codes' characters, given as (box, text)."""
    draw = random.Random(seed)
    for _ in range(count):
        texts = [
            (draw.randint(8, 70), draw.randint(y, y + 24), draw.randint(28, 34), text)
            for y in (32, 108)
            for text in ["".join(draw.choices("0147中", k=draw.randint(3, 5)))]
        ]
        boxes = [
            np.add(font(size).getbbox(text, anchor="lm"), (x - 2, y - 2, x + 2, y + 2)).tolist()
            for x, y, size, text in texts
        ]
        yield placed((256, 160), texts), [(b, t[3]) for b, t in zip(boxes, texts, strict=True)]


def write_pages(folder, drawn):
    folder.mkdir(exist_ok=True)
    with (folder / "labels.jsonl").open("w") as labels:
        for number, (image, lines) in enumerate(drawn):
            image.save(folder / f"{number}.png")
            regions = [
                {"points": [[a, b], [c, b], [c, d], [a, d]], "text": text}
                for (a, b, c, d), text in lines
            ]
            print(json.dumps({"image": f"{number}.png", "regions": regions}), file=labels)
    return folder


def unreadable(step):
    """Defined here, because a loader's worker cannot import a test module."""
    raise InputError("a.png: damaged")


def threads_of_opencv(step):
    return Batch({"threads": np.array([cv2.getNumThreads()])}, [])
