"""CTPN (Tian et al., arXiv 1609.03605): a backbone, then a BiLSTM along each row of cells.

Departures from the paper: a small ResNet with a top-down path replaces VGG16, cells are 8 px high
and also predict slope and links (see `models.anchors`), and a second head finds vertical lines.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from inkread.core.arrays import Array
from inkread.datasets.polygons import NODES
from inkread.datasets.regions import resampled
from inkread.models import anchors
from inkread.models.anchors import ROW, SLICE
from inkread.synthesis.masks import touched
from inkread.synthesis.pages import Drawing, add_signs
from inkread.synthesis.random_values import chance
from inkread.synthesis.resources import Resources
from inkread.training.designs import TrainingDesign
from inkread.training.graphs import IMAGE, Graph, Graphs, Outputs, channels_first, resized
from inkread.training.models import TorchModel
from inkread.training.models.layers import RowHead, conv, no_autocast, normalize, stage
from inkread.training.tasks.detector_task import DetectorTask
from inkread.training.tasks.page_batches import PageSampling, random_tile
from inkread.training.tasks.task import Mean, TaskInputs, Tensors

StageChannels = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt]
MIN_HEIGHT, MAX_HEIGHT = 5.5, 340.0  # other lines are ignored
FARTHEST_SIDE = 2  # slices
MIN_WEIGHT = 50  # of a tile, so that empty tiles do not inflate the loss
TILES_PER_PAGE = 3  # since decoding a page costs more than cutting a tile
SIGNS = 0.25  # share of the labelled tiles that get synthetic lettering

# A cell's target. QUALITY is 1 on a line's centre and fades towards its edges and ends.
QUALITY, SCORE_WEIGHT, BOX_WEIGHT, OFFSET, HEIGHT, TILT, LEFT, RIGHT = range(8)
FIELDS = 8


@dataclass(frozen=True)
class CtpnConfig:
    """The defaults are the `fast` size."""

    channels: StageChannels = (16, 32, 64, 96, 160)  # at strides 2 to 32
    fused: Annotated[int, Field(ge=2)] = 80
    row_state: NonNegativeInt = 24
    column_state: NonNegativeInt = 8


class Head(RowHead):
    """A `RowHead` whose window is a convolution with stride 2 along the reading direction."""

    def __init__(self, inputs: int, width: int, state: int, *, transposed: bool) -> None:
        super().__init__(width, state, width, anchors.CHANNELS, direct=True)
        self.order = (0, 3, 2, 1) if transposed else (0, 2, 3, 1)
        self.window = conv(inputs, width, (2, 1) if transposed else (1, 2))
        nn.init.normal_(self.predict.weight, std=0.01)
        nn.init.zeros_(self.predict.bias)
        nn.init.constant_(self.predict.bias[anchors.SCORE], -5.5)  # few cells hold text

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(self.window(features).permute(self.order))


class Ctpn(TorchModel):
    """(B, 3, H, W) to rows (B, H/8, W/16, CHANNELS) and columns (B, W/8, H/16, CHANNELS).

    H and W are multiples of 32.
    """

    design = "ctpn"

    def __init__(self, config: CtpnConfig) -> None:
        super().__init__(config)
        at2, at4, at8, at16, at32 = config.channels
        self.stem = conv(3, at2, 2)
        self.stage4 = stage(at2, at4, 2, residuals=0)
        self.stage8 = stage(at4, at8, 2, residuals=1)
        self.stage16 = stage(at8, at16, 2, residuals=2)
        self.stage32 = stage(at16, at32, 2, residuals=2)
        self.from32 = conv(at32, at16, kernel=1)
        self.from16 = conv(at16, at8)
        self.fuse = conv(at8, config.fused)
        self.rows = Head(config.fused, config.fused, config.row_state, transposed=False)
        self.columns = Head(config.fused, config.fused // 2, config.column_state, transposed=True)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        at8 = self.stage8(self.stage4(self.stem(normalize(images))))
        at16 = self.stage16(at8)
        at16 = at16 + _double(self.from32(self.stage32(at16)))
        features = self.fuse(at8 + _double(self.from16(at16)))
        return self.rows(features), self.columns(features)


def _double(maps: Tensor) -> Tensor:
    with no_autocast(maps):  # autocast would convert it to float32
        return functional.interpolate(maps, scale_factor=2.0, mode="nearest")


class CtpnTask(DetectorTask):
    def __init__(self, inputs: TaskInputs) -> None:
        super().__init__(inputs)
        self._heights = torch.tensor(anchors.HEIGHTS, device=inputs.group.device)

    def sampling(self) -> PageSampling:
        side, echo = self.settings.data.tile, self.settings.data.echo
        return PageSampling((side, side), partial(_tile, side), targets, TILES_PER_PAGE, echo)

    def forward(self, batch: Tensors) -> Tensors:
        return {"cells": torch.stack(self.network(batch["images"]), 1)}

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        return losses(outputs["cells"], batch["target"], self._heights)


def _tile(side: int, page: Drawing, augment: bool, resources: Resources | None) -> Drawing:
    tile = random_tile(page, side, augment)
    return add_signs(resources, tile) if resources and augment and chance(SIGNS) else tile


def targets(tile: Drawing) -> Array:
    """(heads, rows, slices, FIELDS) for a square tile."""
    side = len(tile.rgb)
    both = np.zeros((2, side // ROW, side // SLICE, FIELDS), np.float32)
    both[..., SCORE_WEIGHT], both[..., HEIGHT] = 1, 16
    seen = [b for b, _ in tile.lines if b.edges.max() > 0 and b.edges.min((0, 1)).max() < side]
    edges = np.array([resampled(band) for band in seen]).reshape(-1, 2, NODES, 2)
    for transposed, target in enumerate(both):
        axes = slice(None, None, -1 if transposed else 1)
        centres, heights = _from_the_left(edges[..., axes])
        positive, unsure = _lines_for_head(centres, heights.mean(1), side, for_rows=not transposed)
        outlines = (seen[index].outline for index in np.flatnonzero(unsure & ~positive))
        polygons = [each[:, axes] for each in (*tile.ignored, *outlines)]
        target[touched(polygons, target.shape[:2], (ROW, SLICE)), SCORE_WEIGHT] = 0
        if positive.any():
            heights = heights[positive].clip(min=4)
            _assign(target, _slices(centres[positive], heights, target.shape[1]))
    return both


def _from_the_left(edges: Array) -> tuple[Array, Array]:
    """Each line's centre points from left to right, and its thickness at each."""
    backwards = edges[:, :, 0, 0].sum(1) > edges[:, :, -1, 0].sum(1)
    edges = np.where(backwards[:, None, None, None], edges[:, :, ::-1], edges)
    centres, across = edges.mean(1), edges[:, 1] - edges[:, 0]
    tangent = np.gradient(centres, axis=1)
    cross = tangent[..., 0] * across[..., 1] - tangent[..., 1] * across[..., 0]
    return centres, np.abs(cross) / (np.hypot(tangent[..., 0], tangent[..., 1]) + 1e-9)


def _lines_for_head(centres: Array, size: Array, side: int, for_rows: bool) -> tuple[Array, Array]:
    """Masks of the lines that a head must find, and may find. The heads overlap around 45°."""
    chord, steps = centres[:, -1] - centres[:, 0], np.diff(centres, axis=1)
    tilt = np.degrees(np.arctan2(np.abs(chord[:, 1]), chord[:, 0]))
    steepest = np.degrees(np.arctan2(np.abs(steps[..., 1]), steps[..., 0])).max(1)
    visible = np.minimum(centres[:, -1, 0], side) - np.maximum(centres[:, 0, 0], 0)
    positive = (tilt <= 50) & (steepest <= 73) & (size >= MIN_HEIGHT) & (size <= MAX_HEIGHT)
    positive &= visible > np.maximum(np.minimum(0.5 * size, 0.8 * chord[:, 0]), 0.5)
    lone_character = np.hypot(*chord.T) < 1.3 * size  # a rotated one can look like a row
    return positive, (tilt <= 57) | (lone_character & for_rows)


class _Slices(NamedTuple):
    line: Array
    column: Array
    y: Array
    height: Array
    slope: Array
    ends: Array  # (slices, 2): distances to the line's left and right end


def _slices(centres: Array, heights: Array, columns: int) -> _Slices:
    x0, x1 = np.maximum(centres[:, 0, 0], 0), np.minimum(centres[:, -1, 0], columns * SLICE)
    first, last = (np.clip(x // SLICE, 0, columns - 1).astype(int) for x in (x0 - 6, x1 + 6))
    line, rank = _ranked(last - first + 1)
    column = first[line] + rank
    x = (column + 0.5) * SLICE
    inside = np.clip(x, centres[line, 0, 0], centres[line, -1, 0])
    keys = (centres[..., 0] + 1e6 * np.arange(len(centres))[:, None]).ravel()  # lines end to end
    slopes = np.gradient(centres[..., 1], axis=1) / np.gradient(centres[..., 0], axis=1)
    y, height, slope = (
        np.interp(inside + 1e6 * line, keys, values.ravel())
        for values in (centres[..., 1], heights, slopes)
    )
    ends = np.column_stack([x - x0[line], x1[line] - x])
    return _Slices(line, column, y + slope * (x - inside), height, slope, ends)


def _assign(target: Array, slices: _Slices) -> None:
    rows, columns = target.shape[:2]
    line, column, y, height, slope, ends = slices
    # Quality fades across a line's ends, but the slice at its middle counts however short it is.
    along = 0.5 + ends.min(1) / (2 * np.clip(0.15 * height, 4, 12))
    along = np.maximum(along, (13 - np.ptp(ends, axis=1) / 2) / 4).clip(0, 1)
    # It is 1 within `core` of the centre line and fades to 0 at `reach`.
    extent = height * np.hypot(1, slope)
    core, reach = np.maximum(ROW / 2, 0.14 * extent), np.maximum(7.5, 0.36 * extent)
    top = np.maximum(np.ceil((y - reach) / ROW - 0.5), 0).astype(int)
    bottom = np.minimum(np.floor((y + reach) / ROW - 0.5), rows - 1).astype(int)
    owner, rank = _ranked(np.maximum(bottom - top + 1, 0) * (along > 0))
    if not len(owner):
        return
    row = top[owner] + rank
    offset = y[owner] - (row + 0.5) * ROW
    quality = along[owner] * ((reach[owner] - np.abs(offset)) / (reach - core)[owner]).clip(0, 1)
    # A line's share of the loss grows only with the square root of its area.
    weight = np.sqrt(20 / (np.bincount(line[owner], quality) + 1e-6)).clip(0.35, 2.5)[line[owner]]

    # A cell belongs to the best line. Its quality is lowered if another line also covers it.
    cell = row * columns + column[owner]
    order = np.lexsort((np.abs(offset), -quality, cell))
    owner, cell, offset, quality, weight = (
        x[order] for x in (owner, cell, offset, quality, weight)
    )
    shared = cell[1:] == cell[:-1]
    quality = quality - 0.4 * np.append(quality[1:] * shared, 0)
    weights = 1 + (weight - 1) * quality, weight * np.sqrt(quality)
    box = offset, height[owner], np.arctan(slope[owner])
    sides = (ends[owner] / SLICE).clip(-1, FARTHEST_SIDE)
    fields = np.column_stack([quality, *weights, *box, sides])
    wins = np.append(True, ~shared)
    target.reshape(-1, FIELDS)[cell[wins]] = fields[wins]


def _ranked(counts: Array) -> tuple[Array, Array]:
    """For counts (2, 3): owners (0, 0, 1, 1, 1) and ranks (0, 1, 0, 1, 2)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def losses(cells: Tensor, target: Tensor, heights: Tensor) -> dict[str, Mean]:
    """`cells` and `target` are (tiles, heads, rows, slices, values); `heights` the anchors'."""
    quality, weight = target[..., QUALITY], target[..., BOX_WEIGHT]
    height = target[..., HEIGHT, None]
    entropy, logits = functional.binary_cross_entropy_with_logits, cells[..., anchors.SCORE]

    # Quality focal loss on the sum of the anchors' odds.
    text = logits.logsumexp(-1)
    focal = entropy(text, quality, reduction="none") * (text.sigmoid() - quality).square()

    # The two anchors around the true height share the label; all within 1.7 steps learn the box.
    lowest, second, *_, highest = anchors.HEIGHTS.tolist()
    steps = (height.clamp(lowest, highest) / heights).log().abs() / math.log(second / lowest)
    near = (1.7 - steps).clamp(min=0)
    off_centre = (cells[..., anchors.V_C] * heights - target[..., OFFSET, None]) / height
    off_height = cells[..., anchors.V_H] - (height / heights).log()
    vertical = 1.5 * _smooth(off_centre, 0.04) + _smooth(off_height, 0.04)

    # Ends are rare, so they weigh more; a pixel matters more to small text.
    sides = target[..., LEFT : RIGHT + 1]
    continues = (0.5 + (sides - 1) * SLICE / (2 * (0.15 * height).clamp(4, 12))).clamp(0, 1)
    side = _smooth(cells[..., anchors.SIDES] - sides, 0.1) * (0.3 + 1.7 * (sides < 1.5))
    boxes = {
        "anchor": -(1 - steps).clamp(min=0) * logits.log_softmax(-1),
        "vertical": vertical * near / near.sum(-1, keepdim=True),
        "side": side * (20 / height).clamp(0.3, 1.3),
        "link": entropy(cells[..., anchors.LINKS], continues, reduction="none") * (2 - continues),
        "slope": _smooth(cells[..., anchors.ANGLE] - target[..., TILT, None], 0.03),
    }
    count = weight.flatten(1).sum(1).clamp(min=MIN_WEIGHT).sum()
    means = {name: Mean((each.sum(-1) * weight).sum(), count) for name, each in boxes.items()}
    return {"text": Mean((focal * target[..., SCORE_WEIGHT]).sum(), count)} | means


def _smooth(error: Tensor, beta: float) -> Tensor:
    return functional.smooth_l1_loss(error, torch.zeros_like(error), reduction="none", beta=beta)


def _graphs(model: Ctpn) -> Graphs:
    def detect(images: Tensor) -> Outputs:
        rows, columns = model(channels_first(images))
        return rows, _text_score(rows), columns, _text_score(columns)

    outputs = ["rows", "row_scores", "columns", "column_scores"]
    return {"detector": Graph(model, detect, IMAGE, outputs, resized(768, 768))}


def _text_score(cells: Tensor) -> Tensor:
    odds = cells[..., anchors.SCORE].clamp(max=30).exp().sum(-1)
    return odds / (1 + odds)


DESIGN = TrainingDesign(Ctpn, CtpnConfig, CtpnTask, _graphs)
