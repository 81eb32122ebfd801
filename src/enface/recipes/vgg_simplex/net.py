"""VGG-19, to be trained with the Deep Simplex loss as the set paper's loss network."""

import torch
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.align import PAPER
from enface.faces.recogniser_records import Record
from enface.nets.base import Inputs, Net
from enface.nets.layers import conv, scaled

_STAGES = ((64, 2), (128, 2), (256, 4), (512, 4), (512, 4))


class SimplexVgg(Net):
    """VGG-19 with batch normalisation, as the set paper's loss network."""

    kind = "vgg-simplex"
    outputs = ("embedding",)

    def __init__(self, width: float, features: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 3
        for channels, depth in _STAGES:
            for _ in range(depth):
                layers.append(conv(inputs, inputs := scaled(channels, width)))
            layers.append(nn.MaxPool2d(2))
        hidden = scaled(4096, width)
        self.body = nn.Sequential(*layers, conv(inputs, hidden, 4, 4), conv(hidden, hidden, 1))
        self.head = nn.Conv2d(hidden, features, 1)

    def forward(self, face: Tensor) -> Tensor:
        """Embeddings, N x `features`, of N x 3 x 128 x 128 RGB in -1..1."""
        return self.head(self.body(face)).flatten(1)

    def example(self) -> Inputs:
        return {"face": (torch.zeros(2, 3, PAPER.side, PAPER.side), {0: Dim("faces")})}

    def notes(self) -> dict[str, str]:
        return Record(PAPER, "RGB", 127.5, 127.5).as_note()
