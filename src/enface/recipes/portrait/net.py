"""The portrait network. It sees only the frontal frame, so it cannot copy the photo's pose."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.surface import frame
from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, from_bytes, head, resize, stage, to_bytes, warp
from enface.portrait import drawing
from enface.portrait.projection import CUES, WORK
from enface.portrait.regions import NEAR_CHEEK, NEAR_TEMPLE

BACKDROP = drawing.BACKDROP / 127.5 - 1


class Plan(NamedTuple):
    """How to make the portrait from a view: maps of N x C x H x W, at the network's own sizes."""

    flow: Tensor
    """Shifts of the view and of its mirror image."""
    direct: Tensor
    """The view's share against its mirror image."""
    keep: Tensor
    """The share of sampled pixels against painted ones."""
    paint: Tensor
    """What is added to the kept pixels: the fill's share, and a change of light."""
    fill: Tensor
    """The network's own guess at the whole portrait."""
    matte_logit: Tensor


class PortraitNet(Net):
    """A U-Net that moves and blends pixels, paints what is hidden, and mattes the head."""

    kind = "portrait"
    outputs = ("portrait", "matte", "origin")
    scalp: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(2 * 6 + CUES - 3 + 1, 32, 2, 2)
        self.place = nn.Parameter(torch.zeros(1, 32, WORK // 2, WORK // 2))
        self.stages = nn.ModuleList(
            [
                conv(32, 32),
                stage(32, 64, 1, 3),
                stage(64, 112, 1, 3),
                stage(112, 160, 1, 3),
                stage(160, 192, 1, 3),
            ]
        )
        self.rises = nn.ModuleList([Rise(192, 160), Rise(160, 112), Rise(112, 64), Rise(64, 32)])
        self.flow_head = head(64, 4, 3)
        self.coarse_head = head(64, 8, 3)
        self.fine_head = head(32, 4 * 6, 3)
        x, y = torch.tensor(frame(WORK)).permute(2, 0, 1)
        beyond_face = ((torch.hypot(x / 6.6, (y + 0.7) / 8) - 0.92) / 0.2).clamp(0, 1)
        above_ears = (-0.3 * y - 0.4).clamp(0, 1)
        self.register_buffer("scalp", beyond_face * above_ears, persistent=False)

    def plan(self, small: Tensor, cues: Tensor) -> Plan:
        """For a view in -1..1 and its cues, both N x C x 160 x 160."""
        local = torch.cat([small * cues[:, 2:3], cues[:, :3]], 1)
        direct = prior(cues)
        x = torch.cat([local, local.flip(3), cues[:, 3:], direct / 4], 1)
        x = self.stem(x.contiguous(memory_format=torch.channels_last))
        maps = [x + self.place.to(x.dtype)]
        for down in self.stages:
            maps.append(down(maps[-1]))
        x = maps.pop()
        for rise in self.rises:
            middle, x = x, rise(x, maps.pop())
        coarse = resize(self.coarse_head(middle).float().contiguous(), small)
        fine = F.pixel_shuffle(self.fine_head(x).float().contiguous(), 2)

        # A frontal photo passes untouched: even a guessed hairline changes who it looks like.
        # Beyond the edge of a turned photo, only hair is painted.
        turned = ((cues[:, 5:, :1, :1] - 0.1) / 0.3).clamp(0, 1)
        inside = _soften(cues[:, 2:3])
        freedom = turned * inside
        stretched = 1 - (cues[:, :1] / 0.4).clamp(0, 1)
        painted = freedom * torch.sigmoid(2 * fine[:, :1] + 3 * stretched - 2.5)
        painted = painted + (1 - inside) * turned * self.scalp
        skin = small[NEAR_CHEEK.at()].mean((2, 3), keepdim=True)
        hair = small[NEAR_TEMPLE.at()].mean((2, 3), keepdim=True)
        fill = skin + self.scalp * (hair - skin) + 0.4 * (coarse[:, 1:4] + fine[:, 1:4])
        paint = painted * fill + 0.15 * freedom * fine[:, 4:5]
        flow = 0.03 * turned * self.flow_head(middle).float().contiguous()

        # The mirror image takes the near side's repairs with it, so each is learnt only once.
        share = torch.sigmoid(direct + 2 * freedom * coarse[:, :1])
        painted, paint = (x.flip(3) + share * (x - x.flip(3)) for x in (painted, paint))
        # Where the head is mirrored, so is its outline, and a guessed outline is a smooth one.
        matte_logit = 2 * (coarse[:, 7:] + fine[:, 5:])
        guessed = torch.lerp(matte_logit.flip(3), matte_logit, torch.sigmoid(direct))
        guessed = resize(_blurred(F.avg_pool2d(guessed.clamp(-4, 4), 4)), small)
        side_on = ((cues[:, 5:, :1, :1] - 0.5) / 0.5).clamp(0, 1)
        near = flow[:, :2]
        return Plan(
            flow=torch.cat([near, near.flip(3) + 0.3 * flow[:, 2:]], 1),
            direct=share,
            keep=1 - painted,
            paint=paint + 0.15 * turned * coarse[:, 4:7],
            fill=fill,
            matte_logit=matte_logit + side_on * (1.5 * guessed - matte_logit),
        )

    def forward(self, view: Tensor, small: Tensor, cues: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A view at any size and at 160 px (uint8), and its cues, all channels-last.

        Returns the portrait on its backdrop and the matte, as uint8 at the view's size, and the
        shares that are seen and mirrored, N x 2 x 160 x 160. The rest is invented.
        """
        cues = cues.permute(0, 3, 1, 2)
        plan, inside = self.plan(from_bytes(small), cues), cues[:, 2:3]
        figure = render(from_bytes(view), plan)
        matte = crisp(resize(plan.matte_logit, figure))
        origin = torch.cat([plan.direct * inside, (1 - plan.direct) * inside.flip(3)], 1)
        portrait = to_bytes(on_backdrop(figure, matte))
        return portrait, (matte[:, 0] * 255 + 0.5).byte(), plan.keep * origin

    def example(self) -> Inputs:
        size = Dim("size")
        return {
            "view": (torch.zeros(1, 256, 256, 3, dtype=torch.uint8), {1: size, 2: size}),
            "small": (torch.zeros(1, WORK, WORK, 3, dtype=torch.uint8), {}),
            "cues": (torch.zeros(1, WORK, WORK, CUES), {}),
        }


def render(view: Tensor, plan: Plan) -> Tensor:
    """Carry out a plan on a view of any size."""
    direct, mirror = warp(view, plan.flow[:, :2]), warp(view, plan.flow[:, 2:], mirrored=True)
    blend = mirror + resize(plan.direct, view) * (direct - mirror)
    return resize(plan.keep, view) * blend + resize(plan.paint, view)


def crisp(matte_logit: Tensor) -> Tensor:
    """A matte with a clean edge, also where the network is unsure of the outline."""
    return torch.sigmoid(4 * matte_logit)


def on_backdrop(figure: Tensor, matte: Tensor) -> Tensor:
    """Colours in -1..1 over the plain grey, by a matte in 0..1."""
    return BACKDROP + matte * (figure - BACKDROP)


def prior(cues: Tensor) -> Tensor:
    """From geometry alone, the logit of preferring the view to its mirror image."""
    area, hidden, inside = cues[:, :1], cues[:, 1:2], cues[:, 2:3]
    quality = _soften(
        (area / 0.55).clamp(0, 1) * (1 - 4 * hidden).clamp(0, 1) * (0.25 + 0.75 * inside)
    )
    odds = 3 * torch.log((quality + 0.02) / (quality.flip(3) + 0.02))
    return (odds + 6 * quality**2).clamp(-5, 6)


def _soften(mask: Tensor) -> Tensor:
    """A mask shrunk and blurred by about a centimetre."""
    shrunk = -F.max_pool2d(-mask, 6, 4, 1)
    return resize(_blurred(shrunk), mask)


def _blurred(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
