"""A patch discriminator."""

from itertools import pairwise

from torch import Tensor, nn


class PatchDiscriminator(nn.Module):
    """Scores overlapping patches of an RGB image in -1..1."""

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
