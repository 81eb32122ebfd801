"""The retouch network: a U-Net that shifts, relights, repaints and trims a finished portrait."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.nets.base import Inputs, Net
from enface.nets.layers import Residual, Rise, conv, head, resize, stage, warp
from enface.portrait.retouch import CANVAS, CUE_REACH, CUE_SIDE, SIDE

_MOST_SHIFT = 2.5
"""Centimetres."""
_KEPT = 2
"""The logit that an untrained network gives."""
_REPAINTED = 0.025, 0.1
"""Changes of colour: from where a pixel counts as partly painted, to where it is all paint."""


class Plan(NamedTuple):
    """Maps of N x C x H x W, with colours in 0..1."""

    flow: Tensor
    """In centimetres."""
    moved: Tensor
    """The rough portrait along the flow, as RGBA."""
    light: Tensor
    """What its colours are multiplied by."""
    colours: Tensor
    """The retouched portrait's."""
    kept: Tensor
    """The logit that a place is the person's, and no scrap of background."""


class RetouchNet(Net):
    """Decides at 224 px; `portrait.retouch.Retouch` applies that at any size."""

    kind = "retouch"
    outputs = ("flow", "gain", "paint", "painted", "kept")
    later = ("cutter", "cut_head")

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(8, 32, 4, 2)
        self.down, self.cued = conv(32, 64, 3, 2), conv(8, 64)
        self.place = nn.Parameter(torch.zeros(1, 64, CUE_SIDE, CUE_SIDE))
        self.stages = nn.ModuleList(
            [Residual(64), stage(64, 112, 1, 3), stage(112, 160, 1, 3), stage(160, 192, 1, 3)]
        )
        self.rises = nn.ModuleList([Rise(192, 160), Rise(160, 112), Rise(112, 64), Rise(64, 32)])
        self.painters = nn.ModuleList([Residual(160), Residual(112), Residual(64), conv(32, 32)])
        self.coarse_head = head(112, 3, 3)
        self.fine_head = head(32, 4 * 4, 3)
        self.cutter = nn.ModuleList([conv(112, 48), Rise(48, 32), conv(64, 32, 1)])
        self.cut_head = head(32, 1, 3)

    def plan(self, figure: Tensor, cues: Tensor, turn: Tensor) -> Plan:
        """For the inputs of `forward`."""
        figure, cues = (x.permute(0, 3, 1, 2).float() / 255 for x in (figure, cues))
        alpha = figure[:, 3:] * resize(cues[:, 2:3], figure)
        own = torch.cat([alpha * (4 * figure[:, :3] - 2), alpha], 1)
        turns = turn[:, None, None, None].expand_as(cues[:, :1])
        told = torch.cat([cues, cues[:, :3].flip(3), turns], 1)
        stem = self.stem(_last(torch.cat([own, own.flip(3)], 1)))
        x = self.down(stem) + self.cued(_last(told))
        x, maps = x + self.place.to(x.dtype), [stem]
        for down in self.stages:
            maps.append(x := down(x))
        risen = [maps.pop()]
        for rise, painter in zip(self.rises, self.painters, strict=True):
            risen.append(painter(rise(risen[-1], maps.pop())))
        coarse = resize(self.coarse_head(risen[2]).float().contiguous(), cues)
        fine = F.pixel_shuffle(self.fine_head(risen[4]).float().contiguous(), 2)

        # The face stays where its landmarks say that it is.
        free = ((CUE_REACH * (2 * cues[:, 3:] - 1) + 0.5) / 2.5).clamp(0, 1)
        flow = free * _MOST_SHIFT * torch.tanh(0.1 * coarse[:, :2])
        moved = warp(figure.contiguous(), flow * 2 / CANVAS.span)
        light = resize(torch.exp(0.4 * torch.tanh(0.1 * coarse[:, 2:])), figure)
        # Paint behind a gate would never be learnt: the gate would close first.
        erased = torch.lerp(moved[:, :3], _smooth(moved).detach(), torch.sigmoid(fine[:, 3:] - 3))
        wide, rise, near = self.cutter
        cut = self.cut_head(rise(wide(risen[2]), near(risen[3])))
        kept = resize(0.5 * cut.float() + _KEPT + 8 * (1 - free), figure)
        return Plan(flow, moved, light, light * erased + 0.06 * fine[:, :3], kept)

    def forward(self, figure: Tensor, cues: Tensor, turn: Tensor) -> tuple[Tensor, ...]:
        """For a batch of `Rough` portraits, with turns in radians: the maps of `Retouch`.

        They give the plan's colours, and keep a larger photo's detail where little has changed.
        """
        flow, moved, light, colours, kept = self.plan(figure, cues, turn)
        lit = light * moved[:, :3]
        change = F.avg_pool2d((colours - lit).abs().mean(1, keepdim=True), 4)
        least, most = _REPAINTED
        painted = resize(((change - least) / (most - least)).clamp(0, 1), lit)
        return flow, light * (1 - painted), colours - lit * (1 - painted), painted, kept

    def example(self) -> Inputs:
        return {
            "figure": (torch.zeros(1, SIDE, SIDE, 4, dtype=torch.uint8), {}),
            "cues": (torch.zeros(1, CUE_SIDE, CUE_SIDE, 4, dtype=torch.uint8), {}),
            "turn": (torch.zeros(1), {}),
        }


def _last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _smooth(figure: Tensor) -> Tensor:
    """An RGBA figure's colours, blurred by about a centimetre."""
    weight = figure[:, 3:] + 0.01
    sums = F.avg_pool2d(torch.cat([figure[:, :3] * weight, weight], 1), 4)
    sums = F.avg_pool2d(sums, 3, 1, 1)
    return resize(sums[:, :3] / sums[:, 3:], figure)
