"""The face detector: one fully convolutional pass over one level of an image pyramid."""

import torch
from torch import Tensor, nn
from torch.export import Dim

from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, from_bytes, head, stage


class DetectorNet(Net):
    """For each 8 px cell: a face score, the offset to its centre, its log scale and its roll."""

    kind = "detector"
    outputs = ("score", "placement")

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(3, 32, 6, 4), conv(32, 32), stage(32, 48, 1, 3))
        self.coarse = stage(48, 96, 2, 3)
        self.rise = Rise(96, 48)
        self.head = head(48, 6)

    def read(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Score logits (N x rows x columns) and placements (N x rows x columns x 5)."""
        fine = self.fine(from_bytes(image))
        cells = self.head(self.rise(self.coarse(fine), fine)).permute(0, 2, 3, 1).float()
        return cells[..., 0] - 4, cells[..., 1:]

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """For N x H x W x 3 uint8, with H and W multiples of 16."""
        logits, placements = self.read(image)
        return torch.sigmoid(logits), placements

    def example(self) -> Inputs:
        axes = {1: 16 * Dim("rows"), 2: 16 * Dim("columns")}
        return {"image": (torch.zeros(1, 96, 128, 3, dtype=torch.uint8), axes)}
