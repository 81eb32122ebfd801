"""The aggregation network of Cevikalp, Turgut and Topal: a U-Net with attention across a set."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.faces.align import PAPER
from enface.nets.layers import scaled
from enface.nets.painter import PainterNet
from enface.zoo.models import CUT_OUT_KEY, LINEAGES_KEY, VIEWS_KEY

_WIDTHS = (64, 128, 256, 512, 1024)
_CROSSED = 3


def _pair(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
    )


def _mix(weights: Tensor, vectors: Tensor) -> Tensor:
    """Sets x views, and sets x views x d: each set's weighted sum."""
    return (weights[..., None].to(vectors.dtype) * vectors).sum(1)


class SetAttention(nn.Module):
    """One map for a set of maps, whatever their number and order."""

    def __init__(self, width: int, side: int, crossed: bool) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.zeros(side * side * width))
        self.cross = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in range(3 * crossed))
        self.finish = nn.Conv2d(width, width, 3, padding=1) if crossed else nn.Identity()

    def forward(self, maps: Tensor, sets: int) -> tuple[Tensor, Tensor]:
        """For the maps of all the sets' views in one batch: each set's map, and its weights."""
        _, width, side, _ = maps.shape

        def vectors(x: Tensor) -> Tensor:
            return x.permute(0, 2, 3, 1).reshape(sets, -1, len(self.kernel))

        def as_map(x: Tensor) -> Tensor:
            return x.reshape(sets, side, side, width).permute(0, 3, 1, 2)

        def shares(keys: Tensor, query: Tensor) -> Tensor:
            scores = (keys * query.to(keys.dtype)).sum(2, dtype=torch.float32)
            return (scores / math.sqrt(len(self.kernel))).softmax(1)

        weights = shares(vectors(maps), self.kernel)  # Eq. 4 and 3.
        prototype = as_map(_mix(weights, vectors(maps)))  # Eq. 2.
        if not self.cross:
            return prototype, weights
        query, key, value = self.cross
        asked = shares(vectors(key(maps)), vectors(query(prototype)))
        attended = value(
            as_map(_mix(asked, vectors(maps)))
        )  # Eq. 5; W_V is linear, so it can wait.
        return self.finish(attended + prototype), weights  # Eq. 6 and 7.


class SetUNet(PainterNet):
    """Encodes each view, pools every level over the set, and decodes one face."""

    kind = "set-unet"

    def __init__(
        self, width: float, attention: bool, views: str, cut_out: bool, lineages: Sequence[str]
    ) -> None:
        """Without `attention`, the views' maps are averaged. `views` is `16`, or as `7-12`."""
        super().__init__()
        self.views, self.cut_out, self.lineages = views, cut_out, list(lineages)
        widths = [scaled(channels, width) for channels in _WIDTHS]
        self.downs = nn.ModuleList(_pair(*step) for step in pairwise([3, *widths]))
        self.attentions = nn.ModuleList(
            SetAttention(channels, PAPER.side >> level, level >= len(widths) - _CROSSED)
            for level, channels in enumerate(widths * attention)
        )
        steps = list(pairwise(widths[::-1]))
        self.up_convolutions = nn.ModuleList(nn.Conv2d(*step, 2) for step in steps)
        self.ups = nn.ModuleList(_pair(2 * narrow, narrow) for _, narrow in steps)
        self.head = nn.Conv2d(widths[0], 3, 1)
        for layer in (*self.downs.modules(), *self.ups.modules()):
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def paint(self, views: Tensor) -> tuple[Tensor, Tensor]:
        x = views.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        skips, weights = [], []
        for level, down in enumerate(self.downs):
            x = down(F.max_pool2d(x, 2) if level else x)
            if self.attentions:
                skip, shares = self.attentions[level](x, views.shape[0])
            else:
                skip = x.unflatten(0, views.shape[:2]).mean(1)
                shares = views.new_zeros(views.shape[:2]).softmax(1)
            skips.append(skip.contiguous(memory_format=torch.channels_last))
            weights.append(shares)
        x = skips.pop()
        for narrow, up in zip(self.up_convolutions, self.ups, strict=True):
            x = narrow(F.pad(F.interpolate(x, scale_factor=2.0), (0, 1, 0, 1)))
            x = up(torch.cat([skips.pop(), x], 1))
        return self.head(x).float(), torch.stack(weights).mean(0)

    def notes(self) -> dict[str, str]:
        notes = {LINEAGES_KEY: json.dumps(self.lineages), VIEWS_KEY: self.views}
        return notes | {CUT_OUT_KEY: json.dumps(self.cut_out)}
