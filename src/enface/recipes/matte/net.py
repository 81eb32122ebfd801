"""The matte network: a small U-Net that sorts a crop's pixels into one person's parts."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.matting.network import MATTE_SIDE
from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, down_and_up, from_bytes, head, stage


class MatteNet(Net):
    """A U-Net that sorts a crop into one person's hair, skin and clothes, and the background."""

    kind = "matte"
    outputs = ("parts",)

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(5, 16, 4, 2)
        self.down = conv(16, 32, 3, 2)
        self.place = nn.Parameter(torch.zeros(1, 32, MATTE_SIDE // 4, MATTE_SIDE // 4))
        self.stages = nn.ModuleList(
            [conv(32, 32), stage(32, 64, 1, 3), stage(64, 96, 1, 3), stage(96, 128, 1, 3)]
        )
        self.rises = nn.ModuleList([Rise(128, 96), Rise(96, 64), Rise(64, 32), Rise(32, 16)])
        self.coarse_head = head(32, 4)
        self.fine_head = head(16, 4 * 4)

    def logits(self, crop: Tensor) -> Tensor:
        """N x 4 x 160 x 160, for crops as `forward` takes them."""
        stem = self.stem(from_bytes(crop))
        x = self.down(stem)
        middle, x = down_and_up(stem, x + self.place.to(x.dtype), self.stages, self.rises)
        coarse = F.interpolate(self.coarse_head(middle), scale_factor=4.0, mode="bilinear")
        return (coarse + F.pixel_shuffle(self.fine_head(x), 2)).float()

    def forward(self, crop: Tensor) -> Tensor:
        """The shares of background, hair, skin and clothes, N x 4 x 160 x 160.

        `crop` is N x 160 x 160 x 5, uint8: RGB, where the photo reaches, and the person's face.
        """
        return self.logits(crop).softmax(1)

    def example(self) -> Inputs:
        return {"crop": (torch.zeros(1, MATTE_SIDE, MATTE_SIDE, 5, dtype=torch.uint8), {})}
