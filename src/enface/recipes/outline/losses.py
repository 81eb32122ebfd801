"""Losses for the outline network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.recipes.outline.net import OutlineNet
from enface.recipes.outline.samples import OutlineSamples
from enface.training.losses import Realism, jittered, weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_NEAR = 2.0
"""Centimetres. Further than this from an outline, only its side counts."""
_BUST, _ZOOM = (..., slice(16, 104), slice(20, 108)), 128 / 88
"""The part of a wide map that the discriminator sees, 33 cm wide, and how much it is enlarged."""


class OutlineTask(Task):
    """Give a draft its frontal photo's outline, or where there is none, a plausible one."""

    net: OutlineNet

    def __init__(self, net: OutlineNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, OutlineSamples(data, settings.shares)
        self.realism = Realism(data.resnet() if settings.loss_weights["adversarial"] else None)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        plan = self.net.plan(batch["draft"])
        colours, outside, trust, true_face = batch["truth"].split([3, 1, 1, 1], 1)
        paired, beyond_face = batch["paired"][:, None, None, None], batch["draft"][:, None, ..., 4]
        known, drawn, person = paired * trust, plan.drawn(), _inside(outside)
        # Rounded, not clamped, so that an outline that is far off is still drawn nearer.
        error = _levelled(plan.outside) - _levelled(outside)
        curve = error.diff(dim=2)[..., 1:].abs() + error.diff(dim=3)[..., 1:, :].abs()
        solid, by_edge = known * person * (beyond_face > -0.5), known * (outside.abs() < 1.5)
        drafted = _inside(plan.outside - plan.cut).detach()
        lone_edge = (1 - paired) * (plan.outside.abs() < 1)
        busts = (drawn, plan.outside, beyond_face), (colours, outside, true_face)
        return {
            "distance": weighted(error.abs(), known),
            "matte": weighted((_inside(plan.outside) - person).abs(), known),
            "curve": weighted(curve, known[..., 1:, 1:]),
            "colour": F.avg_pool2d(solid * (drawn - colours), 2).abs().mean()
            / (solid.mean() + 1e-3),
            # Without this, a ponytail or a scrap would be squeezed into the outline, not cut off.
            "rim": weighted((drawn - colours).square().sum(1, True), solid * (outside > -1.1)),
            "paint": weighted((plan.paint - colours).abs(), solid * (plan.lacking.detach() + 0.02)),
            "filled": weighted((-plan.cut).relu(), by_edge + 0.05),
            "lost": weighted(drafted * (1 - _inside(plan.outside)), 1 - paired),
            "ripples": weighted((plan.outside - _smoothed(plan.outside)).abs(), lone_edge),
            "shift": weighted(plan.flow.square(), (1 - paired) * drafted),
            "shade": (plan.gain - 1).square().mean() + _roughness(plan.gain),
            "flow": _roughness(plan.flow),
            **self.realism(
                *(_judged(*bust, trust > 0.9, batch, at) for at, bust in enumerate(busts))
            ),
        }

    def pictures(self, net: OutlineNet, batch: Batch) -> list[Tensor]:
        plan = net.plan(batch["draft"])
        finished = torch.cat([plan.drawn(), plan.outside], 1)
        rows = (batch["draft"].permute(0, 3, 1, 2), finished, batch["truth"])
        return [1 + (row[:, :3] - 1) * _inside(row[:, 3:4]) for row in rows]


def _judged(
    colours: Tensor, outside: Tensor, beyond_face: Tensor, shown: Tensor, batch: Batch, at: int
) -> Tensor:
    """A bust for the discriminator, with no sign of its origin that the network cannot change.

    The face is one flat colour, the blur is random, and only what the real photo shows is kept. The
    outline is smoothed, or the network would copy the stair steps of a real photo's matte.
    """
    face = (0.5 - 2 * beyond_face).clamp(0, 1)
    skin = (colours * face).sum((2, 3), True) / (face.sum((2, 3), True) + 1)
    colours = torch.lerp(colours, skin.detach(), face)
    softness = batch["softness"][:, at, None, None, None]
    colours = torch.lerp(colours, _smoothed(colours), softness)
    maps = torch.cat([colours, _smoothed(_smoothed(outside)), shown], 1)[_BUST]
    colours, outside, shown = jittered(maps, batch["jitter"], _ZOOM).split([3, 1, 1], 1)
    return shown * torch.lerp(batch["backdrop"][..., None, None], colours, _inside(outside))


def _smoothed(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)


def _roughness(maps: Tensor) -> Tensor:
    return maps.diff(dim=2).square().mean() + maps.diff(dim=3).square().mean()


def _levelled(outside: Tensor) -> Tensor:
    return _NEAR * F.softsign(outside / _NEAR)


def _inside(outside: Tensor) -> Tensor:
    return torch.sigmoid(-8 * outside)
