"""Losses for the geometry network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.faces import landmarks
from enface.faces.geometry import CROP
from enface.recipes.geometry.net import GeometryNet
from enface.recipes.geometry.samples import GeometrySamples
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class GeometryTask(Task):
    """Read landmarks, rotation and shape, and tell faces from other crops."""

    net: GeometryNet
    importance: Tensor

    def __init__(self, net: GeometryNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net = net
        net.template_shape.copy_(torch.tensor(data.mean_head.shape))
        net.template_depth.copy_(torch.tensor(data.mean_head.depth))
        self.samples = GeometrySamples(data)
        importance = torch.full((landmarks.COUNT,), 0.6)
        importance[landmarks.FEATURES] = 1.4
        self.register_buffer("importance", importance, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        reading = self.net.read(batch["image"])
        face = batch["is_face"][:, None]
        away = batch["rotation"][:, 2, :1] * batch["shape"][..., 0]
        weight = face * self.importance * (1 - 0.6 * (away - 0.5).clamp(0, 1))
        miss = torch.linalg.vector_norm(reading.points - batch["points"], dim=2)
        cell = ((batch["points"] + 0.5) / CROP * 2 - 1).reshape(-1, 1, 1, 2)
        side = int(reading.heat.shape[2] ** 0.5)
        heat = F.grid_sample(
            reading.heat.reshape(-1, 1, side, side), cell, "bilinear", "border", False
        )
        return {
            "points": (weight * miss).mean(),
            "heat": -(weight * heat.reshape(weight.shape)).mean(),
            "rotation": (face * (reading.rotation - batch["rotation"]).flatten(1).abs()).mean(),
            "shape": (face * (reading.shape - batch["shape"]).flatten(1).abs()).mean(),
            "score": F.binary_cross_entropy_with_logits(reading.logit, batch["is_face"]),
        }
