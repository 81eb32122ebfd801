"""Layers that the networks share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def from_bytes(image: Tensor) -> Tensor:
    """N x H x W x C uint8 as N x C x H x W in -1..1."""
    return image.permute(0, 3, 1, 2).float() / 127.5 - 1


def to_bytes(image: Tensor) -> Tensor:
    """The inverse of `from_bytes`."""
    return (image * 127.5 + 128).clamp(0, 255).permute(0, 2, 3, 1).byte()


def resize(x: Tensor, like: Tensor) -> Tensor:
    """N x C x H x W, bilinearly at the height and width of `like`."""
    if not torch.compiler.is_exporting() and x.shape[2] == like.shape[2]:
        return x
    return F.interpolate(x, like.shape[2:], mode="bilinear")


def warp(image: Tensor, flow: Tensor, mirrored: bool = False) -> Tensor:
    """A square image, or its mirror image, sampled at shifts of any resolution, in half frames."""
    size = image.shape[2]
    line = (torch.arange(size, device=image.device) * 2 + 1) / size - 1
    x, y = line.expand(size, size), line[:, None].expand(size, size)
    grid = resize(flow, image) + torch.stack([-x if mirrored else x, y])
    # The same as padding with the border, which takes ONNX Runtime three times as long.
    grid = grid.clamp(line[0], line[-1]).permute(0, 2, 3, 1)
    return F.grid_sample(image, grid, "bilinear", "zeros", align_corners=False)


def scaled(channels: int, width: float) -> int:
    """A paper's number of channels at a share of its width, as a multiple of 8."""
    return max(8, round(channels * width / 8) * 8)


def layer_norm(channels: int) -> nn.Module:
    """Over a whole map. On a CPU it trains ten times as fast as instance normalisation."""
    return nn.GroupNorm(1, channels)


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
    """Two 3 x 3 convolutions, added to their input."""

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


def down_and_up(
    skip: Tensor, x: Tensor, stages: nn.ModuleList, rises: nn.ModuleList
) -> tuple[Tensor, Tensor]:
    """A U-Net's last two maps. `skip` has twice the size of `x`, as the last map has."""
    maps = [skip]
    for down in stages:
        maps.append(x := down(x))
    maps.pop()
    for rise in rises:
        middle, x = x, rise(x, maps.pop())
    return middle, x


class ResBlock(nn.Module):
    """StarGAN v2's residual block. `zoom` is 0.5, 1 or 2."""

    def __init__(self, inputs: int, outputs: int, zoom: float = 1, normalised: bool = True) -> None:
        super().__init__()
        resize = {0.5: nn.AvgPool2d(2), 1: nn.Identity(), 2: nn.Upsample(scale_factor=2)}[zoom]
        middle = outputs if zoom > 1 else inputs
        norm = layer_norm if normalised else nn.Identity
        first: list[nn.Module] = [nn.Conv2d(inputs, middle, 3, padding=1), resize]
        self.body = nn.Sequential(
            norm(inputs),
            nn.LeakyReLU(0.2),
            *(first[::-1] if zoom > 1 else first),
            norm(middle),
            nn.LeakyReLU(0.2),
            nn.Conv2d(middle, outputs, 3, padding=1),
        )
        project = nn.Conv2d(inputs, outputs, 1, bias=False) if inputs != outputs else nn.Identity()
        self.skip = nn.Sequential(project, resize)

    def forward(self, x: Tensor) -> Tensor:
        return (self.skip(x) + self.body(x)) / math.sqrt(2)
