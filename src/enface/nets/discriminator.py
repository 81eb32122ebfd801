"""The discriminators. Each scores RGB images in -1..1."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.nets.layers import ResBlock, scaled
from enface.nets.makers.resnet import resnet_maps
from enface.nets.makers.weights import Weights


class ProjectedDiscriminator(nn.Module):
    """Judges patches of a frozen network's maps, as in Projected GAN. It needs no warming up."""

    def __init__(
        self,
        frozen: Path,
        width: int = 48,
        read: Callable[[Weights, Tensor], list[Tensor]] = resnet_maps,
    ) -> None:
        super().__init__()
        self.frozen, self._read = Weights(frozen), read
        maps = self.maps(torch.zeros(1, 3, 224, 224))
        self.bodies = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(x.shape[1], width, 3, 1 + (x.shape[2] > maps[-1].shape[2]), 1),
                nn.LeakyReLU(0.2),
                nn.Conv2d(width, width, 3, 1, 1),
                nn.LeakyReLU(0.2),
            )
            for x in maps
        )
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for _ in self.bodies)

    def maps(self, image: Tensor) -> list[Tensor]:
        """What `forward` takes: the frozen network's maps, with unit energy at each place."""
        maps = self._read(self.frozen, image.contiguous(memory_format=torch.channels_last))
        return [x * (x.square().mean(1, keepdim=True) + 1e-3).rsqrt() for x in maps]

    def forward(self, *maps: Tensor) -> Tensor:
        """N x 3 x H x W: each map's scores, at the size of the first one's."""
        layers = zip(self.bodies, self.heads, maps, strict=True)
        scores = [head(body(x)).float() for body, head, x in layers]
        return torch.cat([F.interpolate(x, scores[0].shape[2:]) for x in scores], 1)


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
