"""The outline network: a small U-Net that bends, cuts and fills what lies around a frontal face."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, down_and_up, head, resize, stage, warp
from enface.portrait.maps import WIDE, WIDE_SPAN, wide_frame
from enface.portrait.outline import CHANNELS

_MOST_SHIFT = 3.0
"""Centimetres."""


class Plan(NamedTuple):
    """Maps of N x C x 128 x 128. Lengths are centimetres, and colours are in -1..1."""

    flow: Tensor
    cut: Tensor
    """What is added to the distance beyond the bent draft's outline."""
    outside: Tensor
    """The distance beyond the finished outline."""
    colours: Tensor
    """Those of the bent draft."""
    paint: Tensor
    lacking: Tensor
    """In 0..1: where the bent draft has no colours of its own, so that the paint shows."""


class OutlineNet(Net):
    """Decides at 128 px; `portrait.outline.Outline` applies that at any size."""

    kind = "outline"
    outputs = ("flow", "outside", "paint", "lacking")
    ears: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(CHANNELS + 5 + 1, 16, 2, 2)
        self.down = conv(16, 40, 3, 2)
        self.place = nn.Parameter(torch.zeros(1, 40, WIDE // 4, WIDE // 4))
        self.stages = nn.ModuleList(
            [conv(40, 40), stage(40, 64, 1, 3), stage(64, 96, 1, 3), stage(96, 128, 1, 3)]
        )
        self.rises = nn.ModuleList([Rise(128, 96), Rise(96, 64), Rise(64, 40), Rise(40, 16)])
        self.coarse_head = head(40, 7, 3)
        self.fine_head = head(16, 4)
        y = torch.tensor(wide_frame()[1])
        self.register_buffer("ears", 2 * torch.exp(-((y / 5.5) ** 2)), persistent=False)

    def plan(self, draft: Tensor) -> Plan:
        """For drafts as `forward` takes them."""
        draft = draft.permute(0, 3, 1, 2)
        colours, outside, beyond_face, missing, turn = draft.split([3, 1, 1, 1, 1], 1)
        own = torch.cat([colours, outside / 2, missing], 1)
        x = torch.cat([own, own.flip(3), torch.tanh(3 * outside), beyond_face / 2, 2 * turn], 1)
        stem = self.stem(x.contiguous(memory_format=torch.channels_last))
        x = self.down(stem)
        middle, x = down_and_up(stem, x + self.place.to(x.dtype), self.stages, self.rises)
        coarse = resize(self.coarse_head(middle).float().contiguous(), draft)
        fine = F.pixel_shuffle(self.fine_head(x).float().contiguous(), 2)

        # The face and the ears stay where they are, and so does all of a frontal photo.
        free = ((beyond_face + 0.5 - self.ears) / 2.5).clamp(0, 1) * (
            turn[..., :1, :1] / 0.35
        ).clamp(max=1)
        flow = free * _MOST_SHIFT * torch.tanh(0.3 * coarse[:, :2])
        bent = warp(torch.cat([colours, outside, missing], 1).contiguous(), flow * 2 / WIDE_SPAN)
        colours, outside, missing = bent.split([3, 1, 1], 1)
        smooth = F.avg_pool2d(F.avg_pool2d(outside, 4, 2, 1, count_include_pad=False), 3, 1, 1)
        ripples = outside - resize(smooth, outside)
        cut = coarse[:, 2:3] + 0.5 * fine - torch.sigmoid(2 * coarse[:, 6:] - 1) * ripples
        lacking = torch.maximum(missing, (2.5 * outside).clamp(0, 1))
        return Plan(flow, cut, outside + cut, colours, colours + 0.3 * coarse[:, 3:6], lacking)

    def forward(self, draft: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For `Draft.maps`, N x 128 x 128 x 7: the parts of `Plan` that `outputs` names."""
        plan = self.plan(draft)
        return plan.flow, plan.outside, plan.paint, plan.lacking

    def example(self) -> Inputs:
        return {"draft": (torch.zeros(1, WIDE, WIDE, CHANNELS), {})}
