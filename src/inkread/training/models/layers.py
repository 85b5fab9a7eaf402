"""Building blocks of all the networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Stride = int | tuple[int, int]


def no_autocast(like: Tensor) -> torch.autocast:
    """Suspends mixed precision."""
    return torch.autocast("cuda" if like.is_cuda else "cpu", enabled=False)


def normalize(images: Tensor) -> Tensor:
    return (images - 128.0) / 64.0


def grey(images: Tensor) -> Tensor:
    """RGB from 0 to 255 to one plane from -1 to 1, as the published recognizers take it."""
    red, green, blue = images.chunk(3, 1)
    return (0.299 * red + 0.587 * green + 0.114 * blue - 128.0) / 128.0


def conv(
    inputs: int, outputs: int, stride: Stride = 1, *, kernel: int = 3, relu: bool = True
) -> nn.Sequential:
    layers = [
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
    ]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)) if relu else nn.Sequential(*layers)


def he_initialize(*modules: nn.Module) -> None:
    """With torch's smaller defaults, the signal fades in a stack of LSTMs and learning stalls."""
    for weight in (weight for module in modules for weight in module.parameters()):
        if weight.ndim > 1:
            nn.init.kaiming_normal_(weight)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = conv(inputs, outputs), conv(outputs, outputs, relu=False)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.2)  # start near the shortcut
        same = inputs == outputs
        self.shortcut = nn.Identity() if same else conv(inputs, outputs, kernel=1, relu=False)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.shortcut(maps) + self.second(self.first(maps)), inplace=True)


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


def stage(inputs: int, outputs: int, stride: Stride, residuals: int) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, outputs, stride), *(Residual(outputs, outputs) for _ in range(residuals))
    )
