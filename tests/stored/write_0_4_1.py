"""Writes `0.4.1.tar.xz`. Run it with `src` and `tests` of release 0.4.1 on PYTHONPATH.

The archive holds a result, and for each preset a run of one step with its checkpoint and model.
The tensors are set to zero before they are saved, so that the archive is small.
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import drawing
import tasks
import torch
from PIL import ImageDraw
from torch.utils._pytree import tree_map_only

import inkread
from inkread.training.run_folder import RunFolder


def save_zeros(folder, network, state, save=RunFolder.save):
    tensors = state.network, state.optimizer, list(network.buffers())
    tree_map_only(torch.Tensor, lambda each: each.zero_() if each.ndim else each, tensors)
    save(folder, network, state)


def write_result(folder):
    rows = ["名称", "件数"], ["Pen", "12"], ["Ink", "7"]
    cells = [(x, 170 + 44 * y, 22, row[x > 40]) for y, row in enumerate(rows) for x in (40, 240)]
    image = drawing.placed((400, 320), [(40, 40, 40, "通知"), (40, 104, 22, "1. Go on"), *cells])
    pen = ImageDraw.Draw(image)
    for left, top in ((x - 14, y - 22) for x, y, *_ in cells):
        pen.rectangle((left, top, left + 200 - 40 * (left > 40), top + 44), outline="black")
    inkread.write(inkread.read(image), folder / "result.json")


def write_runs(folder):
    crops = tasks.write_crops(folder / "crops", tasks.codes(4, 0))
    drawn = ((image.convert("1"), lines) for image, lines in tasks.pages(2, 0))
    pages = tasks.write_pages(folder / "pages", drawn)
    changes = {
        preset: ["device=cpu", "precision=float32", "validations=0", *small, "batch=2"]
        for preset, small in tasks.SMALL.items()
    }
    (folder / "settings.json").write_text(json.dumps(changes))
    for preset, each in changes.items():
        tasks.trained(
            preset, pages if "ctpn" in preset else crops, folder / preset, *each, "steps=1"
        )
        shutil.rmtree(folder / preset / "curves")


if __name__ == "__main__":
    assert inkread.__version__ == "0.4.1"
    RunFolder.save = save_zeros
    with tempfile.TemporaryDirectory() as scratch:
        write_result(Path(scratch))
        write_runs(Path(scratch))
        with tarfile.open(Path(__file__).with_name("0.4.1.tar.xz"), "w:xz", preset=9) as archive:
            archive.add(scratch, ".")
