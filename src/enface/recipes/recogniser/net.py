"""The built-in recogniser: a small residual network of dense convolutions."""

import torch
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.recogniser_records import BUILTIN, RECORDS
from enface.nets.base import Inputs, Net
from enface.nets.layers import conv, stage

WIDTHS = (24, 48, 96, 160)


class RecogniserNet(Net):
    """A small residual network that learns its teacher's embedding."""

    kind = "recogniser"
    outputs = ("embedding",)

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                conv(3, WIDTHS[0], 4, 2),
                stage(WIDTHS[0], WIDTHS[1], 1, 3),
                stage(WIDTHS[1], WIDTHS[2], 2, 3),
                stage(WIDTHS[2], WIDTHS[3], 3, 3),
            ]
        )
        self.widen = conv(WIDTHS[3], 512, 1)
        self.places = nn.Parameter(torch.randn(512, 8, 8) / 8)
        self.summary = nn.Sequential(nn.BatchNorm2d(512), nn.Conv2d(512, 256, 1))

    def read(self, face: Tensor) -> tuple[list[Tensor], Tensor]:
        """For N x 3 x 128 x 128 in -1..1: the maps at 64, 32, 16 and 8 px, and the embedding."""
        maps = [face]
        for down in self.stages:
            maps.append(down(maps[-1]))
        pooled = (self.widen(maps[-1]) * self.places).sum((2, 3), keepdim=True)
        return maps[1:], self.summary(pooled).flatten(1)

    def forward(self, face: Tensor) -> Tensor:
        """Embeddings, N x 256, of N x 3 x 128 x 128 RGB in -1..1."""
        return self.read(face)[1]

    def example(self) -> Inputs:
        return {"face": (torch.zeros(2, 3, 128, 128), {0: Dim("faces")})}

    def notes(self) -> dict[str, str]:
        return RECORDS[BUILTIN].as_note()
