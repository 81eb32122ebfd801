"""Losses for the outline network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.recipes.outline.net import OutlineNet, Plan
from enface.recipes.outline.samples import OutlineSamples
from enface.training.losses import weighted
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_NEAR = 2.0
"""Centimetres. Further than this from an outline, only its side counts."""


class OutlineTask(Task):
    """Give a draft its frontal photo's outline."""

    net: OutlineNet

    def __init__(self, net: OutlineNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, OutlineSamples(data, settings.shares)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        plan = self.net.plan(batch["draft"])
        colours, outside, known = batch["truth"].split([3, 1, 1], 1)
        # Rounded, not clamped, so that an outline that is far off is still drawn nearer.
        error = _levelled(plan.outside) - _levelled(outside)
        person, by_edge = _inside(outside), known * (outside.abs() < 1.5)
        curve = error.diff(dim=2)[..., 1:].abs() + error.diff(dim=3)[..., 1:, :].abs()
        beside_face = batch["draft"][:, None, ..., 4] > -0.5
        solid, lacking = known * person * beside_face, plan.lacking.detach()
        drawn = torch.lerp(plan.colours, plan.paint, lacking)
        return {
            "distance": weighted(error.abs(), known),
            "matte": weighted((_inside(plan.outside) - person).abs(), known),
            "curve": weighted(curve, known[..., 1:, 1:]),
            "colour": F.avg_pool2d(solid * (drawn - colours), 2).abs().mean() / solid.mean(),
            # Without this, a ponytail or a scrap would be squeezed into the outline, not cut off.
            "rim": weighted((drawn - colours).square().sum(1, True), solid * (outside > -1.1)),
            "paint": weighted((plan.paint - colours).abs(), solid * (lacking + 0.02)),
            "filled": weighted((-plan.cut).relu(), by_edge + 0.05),
            "flow": sum(plan.flow.diff(dim=axis).square().mean() for axis in (2, 3)),
        }

    def pictures(self, net: OutlineNet, batch: Batch) -> list[Tensor]:
        plan: Plan = net.plan(batch["draft"])
        finished = torch.cat([torch.lerp(plan.colours, plan.paint, plan.lacking), plan.outside], 1)
        rows = (batch["draft"].permute(0, 3, 1, 2), finished, batch["truth"])
        return [1 + (row[:, :3] - 1) * _inside(row[:, 3:4]) for row in rows]


def _levelled(outside: Tensor) -> Tensor:
    return _NEAR * F.softsign(outside / _NEAR)


def _inside(outside: Tensor) -> Tensor:
    return torch.sigmoid(-8 * outside)
