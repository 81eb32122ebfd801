"""The geometry network: a head crop in, 3D landmarks and a face score out."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.export import Dim

from enface.faces.geometry import CROP
from enface.faces.landmarks import COUNT
from enface.faces.surface import DEPTH_SIDE
from enface.nets.base import Inputs, Net
from enface.nets.layers import Rise, conv, from_bytes, head, stage

_STRIDE = 4


class Reading(NamedTuple):
    """What the network reads from N crops."""

    points: Tensor
    """N x landmarks x 2, in the crop's pixels."""
    shape: Tensor
    rotation: Tensor
    logit: Tensor
    heat: Tensor
    """N x landmarks x cells: each landmark's log-probability over the crop."""


class GeometryNet(Net):
    """Heat maps place the landmarks in the image; a regressed pose and shape give their depth."""

    kind = "geometry"
    outputs = ("points", "score", "template_shape", "template_depth")
    template_shape: Tensor
    template_depth: Tensor
    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                stage(3, 48, 1, 6, _STRIDE),
                stage(48, 80, 1, 3),
                stage(80, 144, 2, 3),
                stage(144, 192, 1, 3),
            ]
        )
        self.rises = nn.ModuleList([Rise(192, 144), Rise(144, 80), Rise(80, 48)])
        self.heat_head = head(48, COUNT)
        self.summary = nn.Sequential(conv(192, 256, 4, 4), conv(256, 256, 1))
        self.summary_head = head(256, 7 + 3 * COUNT)
        self.register_buffer("template_shape", torch.zeros(COUNT, 3))
        self.register_buffer("template_depth", torch.zeros(DEPTH_SIDE, DEPTH_SIDE))
        line = (torch.arange(CROP // _STRIDE) + 0.5) * _STRIDE - 0.5
        self.register_buffer("cells", torch.cartesian_prod(line, line).flip(1), persistent=False)

    def read(self, crop: Tensor) -> Reading:
        """For N x 128 x 128 x 3 uint8."""
        maps = [from_bytes(crop)]
        for down in self.stages:
            maps.append(down(maps[-1]))
        x = maps.pop()
        summary = self.summary(x)
        for rise in self.rises:
            x = rise(x, maps.pop())
        heat = self.heat_head(x).flatten(2)
        with torch.autocast(crop.device.type, enabled=False):
            heat = heat.contiguous().float().log_softmax(2)
            values = self.summary_head(summary.float()).flatten(1)
            shape = self.template_shape + 0.2 * values[:, 7:].reshape(-1, COUNT, 3)
            return Reading(
                heat.exp() @ self.cells, shape, _rotation(values[:, :6]), values[:, 6], heat
            )

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For N x 128 x 128 x 3 uint8: points (N x landmarks x 3), scores, and the mean head."""
        reading = self.read(crop)
        model = reading.shape @ reading.rotation.transpose(1, 2)
        flat, seen = (x - x.mean(1, keepdim=True) for x in (model[..., :2], reading.points))
        scale = (flat * seen).sum((1, 2), keepdim=True) / (flat * flat).sum((1, 2), keepdim=True)
        points = torch.cat([reading.points, scale * model[..., 2:]], 2)
        return points, reading.logit.sigmoid(), self.template_shape, self.template_depth

    def example(self) -> Inputs:
        return {"crop": (torch.zeros(2, CROP, CROP, 3, dtype=torch.uint8), {0: Dim("crops")})}


def _rotation(values: Tensor) -> Tensor:
    """Six numbers as a rotation matrix, by Gram-Schmidt; zeros give the identity."""
    rows = 0.3 * values.reshape(-1, 2, 3) + torch.eye(3, device=values.device)[:2]
    down = F.normalize(rows[:, 1], dim=1)
    across = F.normalize(rows[:, 0] - (rows[:, 0] * down).sum(1, keepdim=True) * down, dim=1)
    return torch.stack([across, down, torch.linalg.cross(across, down)], 1)
