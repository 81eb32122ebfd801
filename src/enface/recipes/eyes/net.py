"""The eye network: the points of one eye's lids and iris."""

import torch
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.eyes import EYE_POINTS, EYE_SIDE
from enface.nets.base import Inputs, Net
from enface.nets.layers import conv, from_bytes, head, stage


class EyeNet(Net):
    """Regresses the points of one eye's lids and iris from its crop."""

    kind = "eyes"
    outputs = ("points",)

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(3, 16, 4, 2), stage(16, 32, 1, 3), stage(32, 48, 1, 3), conv(48, 96, 5, 5)
        )
        self.head = head(96, 2 * EYE_POINTS)

    def forward(self, crop: Tensor) -> Tensor:
        """For N x 40 x 40 x 3 crops in uint8: N x 21 x 2, in their pixels."""
        image = from_bytes(crop)
        image = image - image.mean((2, 3), keepdim=True)
        image = image / (image.abs().mean((1, 2, 3), keepdim=True) + 0.03)
        points = self.head(self.body(image)).float().reshape(-1, EYE_POINTS, 2)
        return EYE_SIDE / 2 + 4 * points

    def example(self) -> Inputs:
        crops = torch.zeros(2, EYE_SIDE, EYE_SIDE, 3, dtype=torch.uint8)
        return {"crop": (crops, {0: Dim("eyes")})}
