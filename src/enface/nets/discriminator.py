"""The discriminators. Each scores RGB images in -1..1."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from enface.nets.layers import ResBlock, scaled


class PatchDiscriminator(nn.Module):
    """The portrait network's: small, and on overlapping patches."""

    def __init__(self, widths: tuple[int, ...] = (3, 32, 48, 96)) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(widths):
            layers += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        last = widths[-1]
        self.body = nn.Sequential(
            *layers, nn.Conv2d(last, last, 3, 1, 1), nn.LeakyReLU(0.2, inplace=True)
        )
        self.head = nn.Conv2d(last, 1, 3, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.body(image)).float()


class FeatureDiscriminator(nn.Module):
    """Judges patches of a frozen network's maps, as in Projected GAN. It needs no warming up."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.bodies = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, 48, 4, 2, 1),
                nn.LeakyReLU(0.2),
                nn.Conv2d(48, 48, 3),
                nn.LeakyReLU(0.2),
            )
            for width in widths
        )
        self.head = nn.Conv2d(48, 1, 1)

    def forward(self, *maps: Tensor) -> Tensor:
        """N x patches, for one map of each width."""
        scaled = (x * (x.square().mean(1, keepdim=True) + 1e-6).rsqrt() for x in maps)
        scores = (
            self.head(body(x)).flatten(1) for body, x in zip(self.bodies, scaled, strict=True)
        )
        return torch.cat([*scores], 1).float()


class StarGanDiscriminator(nn.Module):
    """StarGAN v2's, for one domain at 128 px: one logit an image."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = [scaled(channels, width) for channels in (128, 256, 512, 512, 512, 512)]
        self.body = nn.Sequential(
            nn.Conv2d(3, widths[0], 3, padding=1),
            *(ResBlock(*step, zoom=0.5, normalised=False) for step in pairwise(widths)),
            nn.LeakyReLU(0.2),
            nn.Conv2d(widths[-1], widths[-1], 4),
            nn.LeakyReLU(0.2),
        )
        self.head = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.body(image)).float()


class ConditionalPatchGan(nn.Module):
    """pix2pix's: 14 x 14 logits for a view and a frontal face, joined on their channels."""

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = [scaled(channels, width) for channels in (64, 128, 256, 512)]
        self.body = nn.Sequential(nn.Conv2d(6, widths[0], 4, 2, 1), nn.LeakyReLU(0.2))
        for (inputs, outputs), stride in zip(pairwise(widths), (2, 2, 1), strict=True):
            self.body.append(nn.Conv2d(inputs, outputs, 4, stride, 1, bias=False))
            self.body.extend(
                [nn.BatchNorm2d(outputs, track_running_stats=False), nn.LeakyReLU(0.2)]
            )
        self.head = nn.Conv2d(widths[-1], 1, 4, 1, 1)

    def forward(self, pair: Tensor) -> Tensor:
        return self.head(self.body(pair)).float()
