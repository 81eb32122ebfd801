"""MTCNN's three networks, from facenet-pytorch's `pnet.pt`, `rnet.pt` and `onet.pt`."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.export import Dim

from enface.faces.mtcnn import SIDES
from enface.nets.base import Inputs, Net
from enface.nets.makers.weights import Weights

_POOLS = {"pnet": (2, 0, 0), "rnet": (3, 3, 0), "onet": (3, 3, 2, 0)}
"""For each convolution, the size of the pooling after it."""


class MtcnnStage(Net):
    """One of `pnet`, `rnet` and `onet`, from facenet-pytorch's checkpoint."""

    outputs = ("reading",)

    def __init__(self, folder: Path, stage: str) -> None:
        super().__init__()
        self.kind = stage
        self.weights = Weights(folder / f"{stage}.pt")

    def forward(self, x: Tensor) -> Tensor:
        """On axis 1: the face's probability, and the shifts of the box's four edges."""
        w, last = self.weights, len(_POOLS[self.kind]) + 1
        for number, pool in enumerate(_POOLS[self.kind], 1):
            x = w.prelu(f"prelu{number}", w.conv(f"conv{number}", x, padded=False))
            x = F.max_pool2d(x, pool, 2, ceil_mode=self.kind != "pnet") if pool else x
        if self.kind == "pnet":
            logits, shifts = (w.conv(f"conv4_{number}", x) for number in (1, 2))
        else:
            x = w.prelu(f"prelu{last}", w.linear(f"dense{last}", x.permute(0, 3, 2, 1)))
            logits, shifts = (w.linear(f"dense{last + 1}_{number}", x) for number in (1, 2))
        return torch.cat([logits.softmax(1)[:, 1:], shifts], 1)

    def example(self) -> Inputs:
        if self.kind == "pnet":
            return {"image": (torch.zeros(1, 3, 48, 64), {2: Dim.DYNAMIC, 3: Dim.DYNAMIC})}
        side = SIDES[self.kind]
        return {"crops": (torch.zeros(2, 3, side, side), {0: Dim("crops")})}
