"""Losses for the detector."""

import torch.nn.functional as F
from torch import Tensor

from enface.data.teacher_labels.prepared import Prepared
from enface.recipes.detector.net import DetectorNet
from enface.recipes.detector.samples import DetectorSamples
from enface.training.settings import Settings
from enface.training.task import Batch, Task


class DetectorTask(Task):
    """Find faces' centres, and read their scale and roll."""

    net: DetectorNet

    def __init__(self, net: DetectorNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net = net
        self.samples = DetectorSamples(data)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, placements = self.net.read(batch["image"])
        heat = batch["heat"]
        entropy = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal = entropy * (logits.sigmoid() - heat) ** 2
        near = heat * (heat > 0.3)
        miss = ((placements - batch["target"]).abs() * near[..., None]).sum((0, 1, 2)) / (
            near.sum() + 1
        )
        return {
            "score": focal.sum() / (heat.sum() + 1),
            "centre": miss[:2].sum(),
            "scale": miss[2],
            "roll": miss[3:].sum(),
        }
