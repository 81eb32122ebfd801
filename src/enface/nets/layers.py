"""Layers that the networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def from_bytes(image: Tensor) -> Tensor:
    """N x H x W x C uint8 as N x C x H x W in -1..1."""
    return image.permute(0, 3, 1, 2).float() / 127.5 - 1


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU."""
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def head(inputs: int, outputs: int, kernel: int = 1) -> nn.Conv2d:
    """An output layer that starts at zero."""
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(width, width), conv(width, width)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.body(x))


def stage(
    inputs: int, outputs: int, blocks: int, kernel: int = 4, stride: int = 2
) -> nn.Sequential:
    """A step down in resolution, then residual blocks."""
    return nn.Sequential(
        conv(inputs, outputs, kernel, stride), *(Residual(outputs) for _ in range(blocks))
    )


class Rise(nn.Module):
    """A step up in resolution that joins the encoder's map of that size."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(inputs, outputs, 1)
        self.mix = conv(outputs, outputs)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.mix(skip + F.interpolate(self.narrow(x), scale_factor=2.0))
