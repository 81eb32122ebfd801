"""The light network: the gains that soften a hard light on a face."""

import torch
from torch import Tensor, nn

from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, down_and_up, head, resize, stage
from enface.portrait.softening import SIDE, face_share

DARK = 8.0
"""Levels added before a logarithm, so that noise in a shadow makes no large ratio."""


class LightNet(Net):
    """A U-Net on the logarithms of a view's colours, so that it is blind to their exposure."""

    kind = "light"
    outputs = ("gains",)
    face: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(5, 16, 4, 2)
        self.down = conv(16, 24, 3, 2)
        self.place = nn.Parameter(torch.zeros(1, 24, SIDE // 4, SIDE // 4))
        self.stages = nn.ModuleList([conv(24, 32), stage(32, 48, 1, 3), stage(48, 56, 1, 3)])
        self.rises = nn.ModuleList([Rise(56, 48), Rise(48, 32), Rise(32, 16)])
        self.head = head(16, 3, 3)
        self.register_buffer("face", torch.tensor(face_share()[..., 0]), persistent=False)

    def forward(self, view: Tensor, yaw: Tensor) -> Tensor:
        """The logarithms of RGB gains, N x 3 x 96 x 96.

        `view` is N x 96 x 96 x 4, uint8: RGB, and where that shows the person. `yaw` is in radians.
        """
        view = view.permute(0, 3, 1, 2).float()
        logs, shown = (view[:, :3] + DARK).log(), view[:, 3:] / 255
        weight = shown * self.face
        mean = (logs * weight).mean((2, 3), True) / (weight.mean((2, 3), True) + 1e-4)
        stem = self.stem(
            torch.cat([shown * (logs - mean), shown, shown * yaw.view(-1, 1, 1, 1)], 1)
        )
        x = self.down(stem)
        _, x = down_and_up(stem, x + self.place.to(x.dtype), self.stages, self.rises)
        return resize(0.3 * self.head(x).float(), view)

    def example(self) -> Inputs:
        view = torch.zeros(1, SIDE, SIDE, 4, dtype=torch.uint8)
        return {"view": (view, {}), "yaw": (torch.zeros(1), {})}
