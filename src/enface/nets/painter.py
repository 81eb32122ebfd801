"""What the papers' two generators share: aligned views in, one aligned portrait out."""

from abc import abstractmethod

import torch
from torch import Tensor
from torch.export import Dim

from enface.faces.align import PAPER
from enface.nets.base import Inputs, Net
from enface.nets.layers import from_bytes, to_bytes


class PainterNet(Net):
    """A generator that paints every pixel of a 128 px aligned face."""

    outputs = ("portrait", "weights")

    @abstractmethod
    def paint(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """For sets x views x 3 x 128 x 128 in -1..1: each set's portrait and view weights."""

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one set, in channels-last bytes."""
        portrait, weights = self.paint(from_bytes(views)[None])
        return to_bytes(portrait)[0], weights[0]

    def example(self) -> Inputs:
        views = torch.zeros(2, PAPER.side, PAPER.side, 3, dtype=torch.uint8)
        return {"views": (views, {0: Dim("views")})}
