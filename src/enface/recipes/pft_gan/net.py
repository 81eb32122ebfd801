"""The generator of PFT-GAN (Choi et al.), with the paper's equation numbers."""

import json
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.nets.frozen import MAP_SIDES, Frozen
from enface.nets.layers import ResBlock, layer_norm, scaled
from enface.nets.painter import PainterNet
from enface.zoo.models import LINEAGES_KEY, VIEWS_KEY

_BLOCKS = 6
_WIDTHS = {8: 512, 16: 512, 32: 256, 64: 128, 128: 64}
_HEAD = 64


class Attention(nn.Module):
    """Attention from each place of one map to all places of another of that size."""

    def __init__(self, queries: int, sources: int, width: int, side: int) -> None:
        super().__init__()
        self.heads = next(n for n in range(max(1, width // _HEAD), 0, -1) if width % n == 0)
        self.query = nn.Conv2d(queries, width, 1)
        self.key = nn.Conv2d(sources, width, 1, bias=False)
        self.value = nn.Conv2d(sources, width, 1)
        self.place = nn.Parameter(_waves(width, side))

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        """Both are N x C x side x side. The result has `width` channels."""
        value = self.value(source)
        place = self.place.to(value.dtype)
        parts = (self.query(x) + place, self.key(source) + place, value)
        q, k, v = (
            part.permute(0, 2, 3, 1).flatten(1, 2).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in parts
        )
        mixed = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        return mixed.unflatten(1, value.shape[2:]).permute(0, 3, 1, 2)


def _normalised(x: Tensor) -> Tensor:
    """One mean and spread for all of a map, so that its channels still tell the face's colour."""
    return F.group_norm(x, 1)


def _waves(width: int, side: int) -> Tensor:
    """A first positional code, under which nearby places attend to each other."""
    pixels = torch.stack(torch.meshgrid(*2 * [torch.arange(side) / side], indexing="ij"), 2)
    phases = pixels @ (12 * torch.randn(2, (width + 1) // 2))
    return 2 * torch.cat([phases.cos(), phases.sin()], 2)[None, ..., :width].permute(0, 3, 1, 2)


class SelfTransformation(nn.Module):
    """Eq. 1: self-attention over the seed joined to its mirror image."""

    def __init__(self, inputs: int, width: int, side: int) -> None:
        super().__init__()
        self.skip = nn.Conv2d(2 * inputs, width, 1)
        self.attention = Attention(2 * inputs, 2 * inputs, width, side)

    def forward(self, seed: Tensor) -> Tensor:
        joined = torch.cat([seed, seed.flip(3)], 1)
        return self.skip(joined) + self.attention(joined, joined)


class CrossTransformation(nn.Module):
    """Eq. 2: the decoder asks, and each encoder's map answers. The answers are summed (Fig. 3).

    Without FAT, the maps are only brought to the decoder's width and added (Table 6).
    """

    def __init__(self, sources: Sequence[int], width: int, side: int, fat: bool) -> None:
        super().__init__()
        self.fat = fat
        self.query_norm = layer_norm(width) if fat else nn.Identity()
        self.readers = nn.ModuleList(
            Attention(width, source, width, side) if fat else nn.Conv2d(source, width, 1)
            for source in sources
        )

    def forward(self, x: Tensor, maps: Sequence[Tensor]) -> Tensor:
        query = self.query_norm(x)
        for read, source in zip(self.readers, maps, strict=True):
            x = x + (read(query, source) if self.fat else read(source))
        return x


class PftGan(PainterNet):
    """Frozen recognisers encode each view; the views' portraits are combined by their mean."""

    kind = "pft-gan"

    def __init__(
        self,
        encoders: Sequence[Frozen],
        width: float,
        fat: bool,
        seed_side: int,
        lineages: Sequence[str] = (),
    ) -> None:
        """`lineages` are those of any other recognisers that it is trained with."""
        super().__init__()
        self.recognisers = list(encoders)
        self.lineages = [*(encoder.choice.lineage for encoder in encoders), *lineages]
        self.encoders = nn.ModuleList(encoders)
        self.depth = MAP_SIDES.index(seed_side) + 1
        widths = {side: scaled(channels, width) for side, channels in _WIDTHS.items()}
        sources = {side: [e.widths[at] for e in encoders] for at, side in enumerate(MAP_SIDES)}
        seed = sum(sources[seed_side]), widths[seed_side]
        self.seed = SelfTransformation(*seed, seed_side) if fat else nn.Conv2d(*seed, 1)
        sides = MAP_SIDES[: self.depth][::-1]
        self.stages = nn.ModuleList(
            nn.Sequential(
                *(ResBlock(widths[side], widths[side]) for _ in range(_BLOCKS)),
                ResBlock(widths[side], widths[2 * side], zoom=2),
            )
            for side in sides
        )
        self.crosses = nn.ModuleList(
            CrossTransformation(sources[side], widths[side], side, fat) for side in sides[1:]
        )
        self.head = nn.Sequential(nn.LeakyReLU(0.2), nn.Conv2d(widths[128], 3, 3, padding=1))

    def paint(self, views: Tensor) -> tuple[Tensor, Tensor]:
        faces = views.flatten(0, 1)
        with torch.no_grad():
            encoded = [encoder.encode(faces, self.depth) for encoder in self.recognisers]
            maps = [[_normalised(x) for x in level] for level in zip(*encoded, strict=True)]
        x = self.stages[0](self.seed(torch.cat(maps.pop(), 1)))
        for cross, stage in zip(self.crosses, [*self.stages][1:], strict=True):
            x = stage(cross(x, maps.pop()))
        portraits = self.head(x).float().unflatten(0, views.shape[:2])
        return portraits.mean(1), views.new_zeros(views.shape[:2]).softmax(1)

    def notes(self) -> dict[str, str]:
        return {LINEAGES_KEY: json.dumps(self.lineages), VIEWS_KEY: "1"}
