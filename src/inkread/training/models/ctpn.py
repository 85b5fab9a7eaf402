"""CTPN (Tian et al., arXiv 1609.03605): a backbone, then a BiLSTM along each row of cells.

Departures from the paper: a small ResNet with a top-down path replaces VGG16, cells are 8 px high
and also predict slope and links (see `models.anchors`), and a second head finds vertical lines.
"""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from inkread.models import anchors
from inkread.training.models import TorchModel
from inkread.training.models.layers import conv, no_autocast, normalize, stage

StageChannels = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt, PositiveInt]


@dataclass(frozen=True)
class CtpnConfig:
    """The defaults are the `fast` size."""

    channels: StageChannels = (16, 32, 64, 96, 160)  # at strides 2 to 32
    fused: Annotated[int, Field(ge=2)] = 80
    row_state: NonNegativeInt = 24
    column_state: NonNegativeInt = 8


class RowHead(nn.Module):
    """A BiLSTM along each row of windows, an FC layer, then the outputs of each cell.

    If `direct`, the FC layer also sees the window itself. With a `state` of 0 it sees only that.
    """

    def __init__(self, window: int, state: int, width: int, outputs: int, *, direct: bool) -> None:
        super().__init__()
        self.direct = direct or not state
        self.lstm = nn.LSTM(window, state, batch_first=True, bidirectional=True) if state else None
        self.fc = nn.Linear(window * self.direct + 2 * state, width)
        self.predict = nn.Linear(width, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        """(B, rows, columns, window) to (B, rows, columns, outputs)."""
        batch, rows, columns, size = windows.shape
        with no_autocast(windows):  # geometry needs float32
            cells = windows.float().reshape(batch * rows, columns, size)
            inputs = [cells] * self.direct + ([self.lstm(cells)[0]] if self.lstm else [])
            predicted: Tensor = self.predict(functional.relu(self.fc(torch.cat(inputs, dim=2))))
        return predicted.reshape(batch, rows, columns, self.predict.out_features)


class Head(RowHead):
    """Its window is a convolution, which also halves the cells along the reading direction."""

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
    config: CtpnConfig

    def __init__(self, config: CtpnConfig) -> None:
        super().__init__()
        self.config = config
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
    with no_autocast(maps):  # autocast would widen it to float32
        return functional.interpolate(maps, scale_factor=2.0, mode="nearest")
