"""CTPN as published (Tian et al., arXiv 1609.03605): VGG16, a row BiLSTM and ten anchors."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from pydantic import Field, NonNegativeInt, PositiveInt
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from inkread.core.arrays import Array
from inkread.core.errors import ModelError
from inkread.core.geometry import Band
from inkread.core.imaging import resize
from inkread.models import paper_anchors as anchors
from inkread.models.paper_anchors import CELL, HEIGHTS
from inkread.synthesis.masks import touched
from inkread.synthesis.page.camera import shift
from inkread.synthesis.pages import Drawing
from inkread.training.designs import TrainingDesign
from inkread.training.graphs import IMAGE, Graph, Graphs, Outputs, channels_first, resized
from inkread.training.models import TorchModel
from inkread.training.models.layers import RowHead, he_initialize
from inkread.training.tasks.detector_task import DetectorTask
from inkread.training.tasks.page_batches import PageSampling
from inkread.training.tasks.task import Mean, Tensors

CONVOLUTIONS = 2, 2, 3, 3, 3  # of VGG16's stages
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
POSITIVE_IOU, NEGATIVE_IOU = 0.7, 0.5
SIDE_REACH = 32  # px
SAMPLED = 128
STEEPEST = math.radians(45)  # a steeper line cannot be cut into slices, and is ignored
LONGEST = 4  # a page's long side, in short sides; more would not fit in memory
QUICK_SIDE = 300  # px; VGG16 takes a CPU seconds for each larger page, so fewer are measured

# An anchor's target: its class and the three regressed values, then whether each loss covers it.
CLASS, V_C, V_H, SIDE, HAS_CLASS, HAS_VERTICAL, HAS_SIDE = range(7)
FIELDS = 7


@dataclass(frozen=True)
class PaperCtpnConfig:
    """The defaults are the paper's."""

    channels: Annotated[int, Field(ge=8)] = 512
    state: NonNegativeInt = 128  # each way; 0 leaves the BiLSTM out
    fc: PositiveInt = 512
    side_refinement: bool = True
    short_side: Annotated[int, Field(ge=32, le=4000)] = 600


class PaperCtpn(TorchModel):
    """(B, 3, H, W) to (B, H/16, W/16, anchors, values); see `inkread.models.paper_anchors`."""

    design = "ctpn-paper"
    config: PaperCtpnConfig
    mean: Tensor
    spread: Tensor

    def __init__(self, config: PaperCtpnConfig) -> None:
        super().__init__(config)
        for name, values in ("mean", IMAGENET_MEAN), ("spread", IMAGENET_STD):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)
        self.features = _vgg16(config.channels)
        he_initialize(self.features)
        outputs = len(HEIGHTS) * anchors.VALUES
        self.head = RowHead(9 * config.channels, config.state, config.fc, outputs, direct=False)
        for weight in self.head.parameters():
            nn.init.normal_(weight, std=0.01 if weight.ndim > 1 else 0)

    def forward(self, images: Tensor) -> Tensor:
        cells: Tensor = self.head(windows(self.features((images - self.mean) / self.spread)))
        return cells.reshape(*cells.shape[:3], len(HEIGHTS), anchors.VALUES)


def windows(maps: Tensor) -> Tensor:
    """(B, C, H, W) to the 3x3 window around each place, (B, H, W, 9 C)."""
    padded = functional.pad(maps, (1, 1, 1, 1)).permute(0, 2, 3, 1)
    shifts = slice(None, -2), slice(1, -1), slice(2, None)
    return torch.cat([padded[:, down, across] for down in shifts for across in shifts], -1)


def _vgg16(channels: int) -> nn.Sequential:
    """Up to conv5_3, with its layers numbered as in the ImageNet weights."""
    layers: list[nn.Module] = []
    inputs = 3
    for count, divisor in zip(CONVOLUTIONS, (8, 4, 2, 1, 1), strict=True):
        for _ in range(count):
            layers += [nn.Conv2d(inputs, channels // divisor, 3, padding=1), nn.ReLU(inplace=True)]
            inputs = channels // divisor
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers[:-1])


class PaperCtpnTask(DetectorTask):
    network: PaperCtpn
    static_shapes = False  # whole pages differ in size, which also rules out data echoing

    def sampling(self) -> PageSampling:
        short_side = self.network.config.short_side
        cells = max(round(short_side / CELL), 8)
        size = cells * 4 // 3 * CELL, cells * CELL
        return PageSampling(size, partial(_whole_page, short_side), targets)

    def page_share(self) -> float:
        return min(max((QUICK_SIDE / self.network.config.short_side) ** 2, 0.1), 1)

    def forward(self, batch: Tensors) -> Tensors:
        return {"cells": self.network(batch["images"])}

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        means = losses(outputs["cells"], batch["target"])
        if not self.network.config.side_refinement:
            del means["side"]
        return means


def _whole_page(short_side: int, page: Drawing, *_: object) -> Drawing:
    """The page at the size used for reading. A very long page is cropped at random."""
    height, width = page.rgb.shape[:2]
    size = np.array(anchors.input_size(width, height, short_side))
    kept = np.minimum(size, LONGEST * short_side // CELL * CELL)
    left, top = (random.randint(0, spare) for spare in (size - kept).tolist())
    rgb = resize(page.rgb, *size.tolist())[top : top + kept[1], left : left + kept[0]]
    return page.projected(shift(-left, -top) @ np.diag([*size / (width, height), 1]), rgb)


def targets(drawing: Drawing) -> Array:
    """(rows, columns, anchors, FIELDS), with a class for only the sampled anchors."""
    target = label(drawing)
    target[..., HAS_CLASS] = sample(target[..., CLASS] > 0, target[..., HAS_CLASS] > 0)
    return target


def label(drawing: Drawing) -> Array:
    rows, columns = (side // CELL for side in drawing.rgb.shape[:2])
    target = np.zeros((rows, columns, len(HEIGHTS), FIELDS), np.float32)
    anchor_y = anchors.centre(np.arange(rows))[:, None]
    best, side_fit = np.zeros((2, rows, columns, len(HEIGHTS)))
    bands = [band for band, _ in drawing.lines]
    steep = [band for band in bands if abs(math.cos(band.angle)) < math.cos(STEEPEST)]
    for band in (band for band in bands if band not in steep):
        for column, y, height, x_side, inside in _slices(band, columns):
            iou = anchors.iou(y, height, anchor_y, HEIGHTS)
            if not iou.any():
                continue
            # Anchors that contain a tiny slice have equal IoU; the nearest one wins.
            top = np.unravel_index((iou - 1e-6 * abs(anchor_y - y)).argmax(), iou.shape)
            iou[top] = 1 + iou[top]  # the best anchor is positive and this slice's, at any IoU
            cell, x = target[:, column], anchors.centre(np.array(column))
            if inside:
                own = iou > best[:, column]
                best[:, column][own] = iou[own]
                v_c, v_h = np.broadcast_arrays(*anchors.encode(y, height, anchor_y, HEIGHTS))
                cell[own, V_C], cell[own, V_H] = v_c[own], v_h[own]
            # Slices inside a line take priority over those beyond its ends.
            fit = (iou + 2 * inside) * (iou > NEGATIVE_IOU)
            own = fit > side_fit[:, column]
            side_fit[:, column][own] = fit[own]
            cell[own, SIDE] = anchors.encode_side(x_side, x)
            cell[own, HAS_SIDE] = abs(x_side - x) <= SIDE_REACH
    unsure = [*drawing.ignored, *(band.outline for band in steep)]
    ignored = touched(unsure, (rows, columns), (CELL, CELL))[..., None]
    positive = best > POSITIVE_IOU
    target[..., CLASS] = positive
    target[..., HAS_CLASS] = positive | ((best < NEGATIVE_IOU) & ~ignored)
    target[..., HAS_VERTICAL] = best > NEGATIVE_IOU
    return target


def sample(positive: Array, labelled: Array) -> Array:
    """SAMPLED anchors, half of them positive. Negatives fill in where positives are few."""
    chosen = np.zeros(positive.shape, bool)
    for among, most in (positive, SAMPLED // 2), (labelled & ~positive, SAMPLED):
        chosen.flat[np.random.permutation(np.flatnonzero(among))[: most - chosen.sum()]] = True
    return chosen


def losses(cells: Tensor, target: Tensor) -> dict[str, Mean]:
    """The paper's three losses. Each is a mean over its own anchors."""

    def smooth(value: int, field: int) -> Tensor:
        return functional.smooth_l1_loss(cells[..., value], target[..., field], reduction="none")

    def mean(errors: Tensor, covered: int) -> Mean:
        return Mean((errors * target[..., covered]).sum(), target[..., covered].sum())

    odds = cells[..., anchors.TEXT] - cells[..., anchors.BACKGROUND]  # a softmax of two classes
    errors = functional.binary_cross_entropy_with_logits(odds, target[..., CLASS], reduction="none")
    return {
        "score": mean(errors, HAS_CLASS),
        "vertical": mean(smooth(anchors.V_C, V_C) + smooth(anchors.V_H, V_H), HAS_VERTICAL),
        "side": mean(smooth(anchors.SIDE, SIDE), HAS_SIDE),
    }


def _slices(band: Band, columns: int) -> Iterator[tuple[int, Array, Array, Array, bool]]:
    """Column, centre, height, the line's nearer end, and whether the line reaches that column."""
    edges = band.edges if band.centres[0][0] <= band.centres[-1][0] else band.edges[:, ::-1]
    left, right = edges[:, 0, 0].mean(), edges[:, -1, 0].mean()
    first, last = int(left // CELL), math.ceil(right / CELL) - 1
    beyond = SIDE_REACH // CELL
    for column in range(max(first - beyond, 0), min(last + beyond + 1, columns)):
        x = anchors.centre(np.array(column))
        upper, lower = (np.interp(x, *edge.T) for edge in edges)
        x_side = np.where(x - left <= right - x, left, right)
        height = np.maximum(abs(lower - upper), 1)
        yield column, (upper + lower) / 2, height, x_side, first <= column <= last


def load_imagenet(network: PaperCtpn, source: str) -> None:
    """VGG16's convolutions, from a file or from a repository on the Hugging Face hub."""
    file = Path(source)
    if not file.is_file() and file.suffix not in (".safetensors", ".pth", ".pt", ".bin"):
        try:
            file = Path(hf_hub_download(source, "model.safetensors"))
        except Exception as error:  # the hub's client raises those of its HTTP library too
            raise ModelError(
                f"{source}: cannot be fetched from the hub; set imagenet to a file of VGG16 weights"
            ) from error
    try:
        safe = file.suffix == ".safetensors"
        weights = load_file(file) if safe else torch.load(file, "cpu", weights_only=True)
        own = {name: weights[f"features.{name}"] for name in network.features.state_dict()}
        network.features.load_state_dict(own)
    except OSError as error:
        raise ModelError(f"{source}: cannot be opened: {error.strerror or error}") from error
    except Exception as error:  # unpickling can raise anything
        channels = network.config.channels
        raise ModelError(f"{source}: not the weights of a VGG16 of {channels} channels") from error


def _graphs(model: PaperCtpn) -> Graphs:
    def detect(images: Tensor) -> Outputs:
        return (model(channels_first(images)),)

    side = min(model.config.short_side, 768) // CELL * CELL
    return {"detector": Graph(model, detect, IMAGE, ["cells"], resized(side, side))}


DESIGN = TrainingDesign(PaperCtpn, PaperCtpnConfig, PaperCtpnTask, _graphs, load_imagenet)
