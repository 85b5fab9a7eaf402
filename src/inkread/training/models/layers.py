"""Convolutional building blocks of both networks."""

from torch import Tensor, nn
from torch.nn import functional

Stride = int | tuple[int, int]


def normalize(images: Tensor) -> Tensor:
    return (images - 128.0) / 64.0


def conv(
    inputs: int, outputs: int, stride: Stride = 1, *, kernel: int = 3, relu: bool = True
) -> nn.Sequential:
    layers = [
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
    ]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)) if relu else nn.Sequential(*layers)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = conv(channels, channels), conv(channels, channels, relu=False)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.2)  # start near the identity

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(maps + self.second(self.first(maps)), inplace=True)


def stage(inputs: int, outputs: int, stride: Stride, residuals: int) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, outputs, stride), *(Residual(outputs) for _ in range(residuals))
    )
