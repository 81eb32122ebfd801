"""The iris network: a natural eye from a garbled one."""

import torch
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.eyes import EYE_SIDE
from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, down_and_up, from_bytes, head, stage


def tone(image: Tensor) -> tuple[Tensor, Tensor]:
    """Each crop's mean colour and its contrast, so that dark and pale faces count alike."""
    mean = image.mean((2, 3), keepdim=True)
    return mean, 2 * (image - mean).abs().mean((1, 2, 3), keepdim=True) + 0.1


class IrisNet(Net):
    """A U-Net on one eye's crop, whose nose is on the right."""

    kind = "iris"
    outputs = ("change",)

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(6, 32, 4, 2)
        self.place = nn.Parameter(torch.zeros(1, 32, EYE_SIDE // 2, EYE_SIDE // 2))
        self.stages = nn.ModuleList([stage(32, 48, 1, 3), stage(48, 56, 1, 3)])
        self.rises = nn.ModuleList([Rise(56, 48), Rise(48, 32)])
        self.head = head(32, 3 * 4, 3)

    def forward(self, crop: Tensor) -> Tensor:
        """For N x 40 x 40 x 3 crops in uint8: what to add to them, N x 3 x 40 x 40."""
        image = from_bytes(crop)
        mean, contrast = tone(image)
        x = self.stem(torch.cat([(image - mean) / contrast, mean.expand_as(image)], 1))
        _, x = down_and_up(x, x + self.place.to(x.dtype), self.stages, self.rises)
        return 127.5 * contrast * torch.pixel_shuffle(self.head(x).float(), 2)

    def example(self) -> Inputs:
        crops = torch.zeros(2, EYE_SIDE, EYE_SIDE, 3, dtype=torch.uint8)
        return {"crop": (crops, {0: Dim("eyes")})}
